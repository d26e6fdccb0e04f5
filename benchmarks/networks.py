"""The Fock engine against Strawberry Fields, and the QBMLP against vectorised NumPy."""

import numpy as np

from benchmarks.gram import inputs
from benchmarks.measure import (
    ONE_THREAD,
    agreement,
    apart,
    format_seconds,
    peer,
    ratio,
    timed,
    warm,
)
from qverdict import QBMLPRegressor
from qverdict.fock.gates import GATES
from qverdict.fock.network import Network

BATCH, STEPS, RATE = 150, 15_000, 0.001
NETWORK = Network(3)
WEIGHTS = NETWORK.initial_weights(np.random.default_rng(0))


def forward():
    X = inputs(3, BATCH)
    seconds, (x, _) = warm(lambda: NETWORK.run(X, WEIGHTS, 10))
    return seconds, x.tolist()


def numpy_descent(weights, X, targets):
    """The 3-3-1 network, with every row and neuron of a layer in one operation."""
    layers = [weights[:15].reshape(3, 5).copy(), weights[15:].reshape(1, 5).copy()]
    first = np.exp(0.5j * np.pi * X)
    for _ in range(STEPS):
        z, kept = first, []
        for w in layers:
            phases, reversal = np.exp(1j * w[:, :4]), np.tanh(w[:, 4])
            u = z @ phases[:, :3].T - phases[:, 3]
            kept.append((z, u, phases, reversal))
            z = np.exp(0.5j * np.pi * reversal) * u.conj() / abs(u)
        slope = (z.imag**2 - targets[:, None]) * 2 * z.real * z.imag
        for w, (z, u, phases, reversal) in zip(layers[::-1], kept[::-1], strict=True):
            scaled = slope / u
            w[:, :3] += RATE * (phases[:, :3] * (scaled.T @ z)).real
            w[:, 3] -= RATE * (phases[:, 3] * scaled.sum(axis=0)).real
            w[:, 4] -= RATE * np.pi / 2 * (1 - reversal**2) * slope.sum(axis=0)
            if z is not first:
                slope = -(z * (scaled @ phases[:, :3])).real
    return np.concatenate([w.ravel() for w in layers])


def rows():
    values = iter(WEIGHTS.tolist())
    gates = [(g, modes, [next(values) for _ in GATES[g].parameters]) for g, modes in NETWORK.steps]
    ours, x = apart(forward, **ONE_THREAD)
    question = {"gates": gates, "inputs": inputs(3, BATCH).tolist()}
    answer = peer("strawberry.py", "QVERDICT_STRAWBERRY_PYTHON", question)
    yield {
        "Case": f"3 modes, cutoff 10, {BATCH} rows, one thread",
        "qverdict": format_seconds(ours),
        "Peer": f"Strawberry Fields: {ratio(answer['seconds'], ours) if answer else 'not set up'}",
        "Largest difference": agreement(x, answer["x"], 1e-9) if answer else "",
    }
    X = inputs(3, 154)
    X, y = ((a - a.min(axis=0)) / np.ptp(a, axis=0) for a in (X, (X**2).sum(axis=1)))
    model = QBMLPRegressor((3,), optimizer="gd", headroom=0, max_iter=1, learning_rate=1e-300)
    start = model.fit(X, y).weights_
    ours = warm(lambda: model.set_params(max_iter=STEPS, learning_rate=RATE).fit(X, y))[0]
    theirs, weights = timed(lambda: numpy_descent(start, X, y))
    yield {
        "Case": f"3-3-1 QBMLP, 154 rows, {STEPS:,} steps",
        "qverdict": format_seconds(ours),
        "Peer": f"NumPy: {ratio(theirs, ours)}",
        "Largest difference": agreement(model.weights_, weights, 1e-8),
    }
