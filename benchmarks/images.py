"""Images: the quanvolution against PennyLane, MNIST, near-copies, and shuffled labels."""

import time
from collections import Counter

import numpy as np
import pennylane as qml
from joblib import Parallel, delayed
from scipy import ndimage
from sklearn.datasets import load_digits

from benchmarks.measure import ONE_THREAD, agreement, apart, format_seconds, ratio, warm
from qverdict import Quanvolution, compare
from qverdict.files import data_folder
from qverdict.leakage.image_copies import find_image_copies
from qverdict.stats.counts import wilson_interval

SETS = 100


def mnist():
    with np.load(data_folder() / "mnist_4000.npz") as file:
        return file["X"], file["y"]


def in_pennylane(circuit):
    """The same gates as a QNode, which takes one patch or a batch of them."""
    gates, inputs = {"ry": qml.RY, "cz": qml.CZ}, list(circuit.inputs)
    steps = [
        (gates[gate.name], gate.params, [circuit.circuit.find_bit(q).index for q in gate.qubits])
        for gate in circuit.circuit.data
    ]
    steps = [(gate, [inputs.index(a) if a in inputs else a for a in p], w) for gate, p, w in steps]

    @qml.qnode(qml.device("default.qubit", wires=4))
    def node(patch):
        for gate, angles, wires in steps:
            gate(*(patch[..., a] if isinstance(a, int) else a for a in angles), wires=wires)
        return [qml.expval(qml.Z(wire)) for wire in range(4)]

    return node


def speed():
    """Seconds a patch. PennyLane gets its patches ready cut, and its best size of batch."""
    images = mnist()[0][:1_000]
    model = Quanvolution(pooled_size=None).fit(images)
    node = in_pennylane(model.circuit_)
    patches = np.pi / 255 * images.reshape(-1, 14, 2, 14, 2).swapaxes(2, 3).reshape(-1, 4)
    ours, found = warm(lambda: model.transform(images).reshape(-1, 4))
    single, few = warm(lambda: [node(patch) for patch in patches[:196]])
    batches = {n: warm(lambda n=n: np.transpose(node(patches[:n]))) for n in (2_000, 8_000, 50_000)}
    ours, single = ours / len(patches), single / len(few)
    batched = min(seconds / n for n, (seconds, _) in batches.items())
    return {
        "qverdict, a patch": f"{1e6 * ours:.2f} µs",
        "A QNode for each patch": f"{format_seconds(single)}, {ratio(single, ours)}",
        "A batched QNode": f"{1e6 * batched:.2f} µs, {ratio(batched, ours)}",
        "Largest difference": agreement(found[:50_000], [*few, *batches[50_000][1][196:]], 1e-10),
    }


def default_comparison():
    start = time.perf_counter()
    summary = compare(*mnist(), n_jobs=2).summary
    scores = {model.name: model.score for model in summary.models if not model.is_baseline}
    return {
        "4,000 digits, 2 workers": format_seconds(time.perf_counter() - start),
        **{f"{side} side": f"{score.estimate:.3f}" for side, score in summary.sides.items()},
        **{f"`{name}`": f"{score:.3f}" for name, score in scores.items() if "ensemble" not in name},
    }


def near_copies(n):
    """`n` digits alone, and with a flipped, shifted and noisy copy of each."""
    images, rng = mnist()[0][:n], np.random.default_rng(0)
    copies = [ndimage.shift(image[:, ::-1], rng.integers(-3, 4, 2), order=0) for image in images]
    copies = (copies + rng.normal(0, 8, images.shape)).clip(0, 255)
    alone, start = find_image_copies(images), time.perf_counter()
    codes = find_image_copies(np.concatenate([images, copies]))
    return {
        "Originals": f"{n:,}",
        "Joined without a copy": 0 if alone is None else n - len(set(alone)),
        "Copies found": f"{np.mean(codes[:n] == codes[n:]):.1%}",
        "Largest group": np.bincount(codes).max(),
        "Search, with the copies": format_seconds(time.perf_counter() - start),
    }


def shuffled_verdict(seed, with_copies):
    """The default comparison on 80 small digits. A flipped copy has its original's random label."""
    rng, n = np.random.default_rng(seed), 40 if with_copies else 80
    X, y = rng.permutation(load_digits().images)[:n], rng.permutation(n) % 2
    if with_copies:
        X, y = np.concatenate([X, X[:, :, ::-1]]) + rng.normal(0, 0.3, (80, 8, 8)), np.tile(y, 2)
    options = {"n_jobs": 1, "timeout": None, "refit": False, "random_state": seed}
    return compare(X, y, kind="images", **options).verdict


def false_winners(with_copies, sets=SETS, n_jobs=-1):
    runs = (delayed(shuffled_verdict)(seed, with_copies) for seed in range(sets))
    verdicts = Counter(Parallel(n_jobs)(runs))
    winners = verdicts["quantum_better"] + verdicts["classical_better"]
    interval = wilson_interval(winners, sets)
    return {
        "Shuffled labels on": "40 digits and their copies" if with_copies else "80 digits",
        "Winners": f"{winners} of {sets}",
        "95% interval": f"{interval.low:.1%} to {interval.high:.1%}",
    }


def rows():
    yield apart(speed, **ONE_THREAD)
    yield default_comparison()
    yield from map(near_copies, (250, 1_000, 4_000))
    yield from map(false_winners, (False, True))
