"""Images: the quanvolution against PennyLane, MNIST, and near-copies."""

import time

import numpy as np
import pennylane as qml
from scipy import ndimage

from benchmarks.measure import ONE_THREAD, agreement, apart, format_seconds, ratio, warm
from qverdict import Quanvolution, compare
from qverdict.files import data_folder
from qverdict.leakage.image_copies import find_image_copies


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


def rows():
    yield apart(speed, **ONE_THREAD)
    yield default_comparison()
    yield from map(near_copies, (250, 1_000, 4_000))
