"""The default comparison on made-up tables with plain classical structure.

A quantum win on such a table is acceptable only if the verdict's sentence explains it by a
classical surrogate. Each design is run as a regression and, split at its median, as classes.
"""

from collections import Counter

import numpy as np

from qverdict import compare
from qverdict.datasets import load_builtin

N_ROWS = 200
TURN = 2 * np.pi


def uniform(width, low, high):
    return lambda rng: rng.uniform(low, high, (N_ROWS, width))


def normal(width):
    return lambda rng: rng.normal(size=(N_ROWS, width))


def of_any_length(width):
    return lambda rng: normal(width)(rng) * rng.lognormal(2, 1, (N_ROWS, 1))


def lognormal(width, spread):
    return lambda rng: rng.lognormal(0, spread, (N_ROWS, width))


def signs(width):
    return lambda rng: rng.choice([-1.0, 1.0], (N_ROWS, width)) + 0.1 * normal(width)(rng)


def student(width, freedom):
    return lambda rng: rng.standard_t(freedom, (N_ROWS, width))


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


DESIGNS = {
    "periodic: sum of sines, three turns": (uniform(3, 0, 3 * TURN), lambda X: np.sin(X).sum(1)),
    "periodic: product of cosines": (uniform(3, 0, TURN), lambda X: np.cos(X).prod(1)),
    "periodic: sine of a sum": (uniform(3, 0, TURN), lambda X: np.sin(X.sum(1))),
    "periodic: checkerboard": (uniform(2, 0, 2 * TURN), lambda X: np.sin(X).prod(1)),
    "periodic: hours and days": (
        uniform(3, 0, 100),
        lambda X: np.sin(TURN * X[:, 0] / 24) + np.cos(TURN * X[:, 1] / 7),
    ),
    "periodic: neighbours' differences": (
        uniform(4, 0, TURN),
        lambda X: np.cos(np.diff(X)).sum(1),
    ),
    "ratio: of two columns": (lognormal(4, 1), lambda X: np.log(X[:, 0] / X[:, 1])),
    "ratio: share of a total": (lognormal(5, 1), lambda X: X[:, :2].sum(1) / X.sum(1)),
    "ratio: of two sums": (uniform(4, 0.1, 1), lambda X: X[:, :2].sum(1) / X[:, 2:].sum(1)),
    "product: of two columns": (normal(5), lambda X: X[:, 0] * X[:, 1]),
    "product: of three columns": (uniform(4, -1, 1), lambda X: X[:, :3].prod(1)),
    "product: a chain of pairs": (normal(6), lambda X: (X[:, 1:] * X[:, :-1]).sum(1)),
    "direction: cosine of two vectors": (
        of_any_length(6),
        lambda X: (unit(X[:, :3]) * unit(X[:, 3:])).sum(1),
    ),
    "direction: a double cone": (of_any_length(4), lambda X: unit(X).sum(1) ** 2),
    "direction: petals": (of_any_length(2), lambda X: np.sin(3 * np.arctan2(*X.T))),
    "direction: a quadratic form": (normal(8), lambda X: (unit(X) ** 2) @ np.linspace(-1, 1, 8)),
    "parity: of three among five": (signs(5), lambda X: X[:, :3].prod(1)),
    "parity: of four among eight": (signs(8), lambda X: X[:, :4].prod(1)),
    "parity: of three signs": (normal(3), lambda X: np.sign(X).prod(1)),
    "heavy tails: a sum of signs": (student(4, 1), lambda X: np.tanh(X).sum(1)),
    "heavy tails: a product": (student(4, 2), lambda X: np.tanh(X[:, 0] * X[:, 1])),
    "heavy tails: a radius": (student(3, 2), lambda X: np.log(np.linalg.norm(X, axis=1))),
}


def table(name, classes, seed):
    rng, (features, signal) = np.random.default_rng(seed), DESIGNS[name]
    y = signal(X := features(rng))
    y = y + 0.1 * y.std() * rng.normal(size=N_ROWS)
    return X, y > np.median(y) if classes else y


def outcome(result):
    if result.verdict != "quantum_better":
        return f"`{result.verdict}`"
    lead = result.summary.over_surrogate
    explained = lead is not None and lead.low <= 0 and "surrogate" in result.sentence
    return f"a quantum win that {'a' if explained else 'no'} surrogate matches"


def rows():
    outcomes = Counter()
    for seed, name in enumerate(DESIGNS):
        row = {"Design": name}
        for task, classes in (("Regression", False), ("Classes", True)):
            result = compare(*table(name, classes, seed), refit=False)
            scores = (f"{side.estimate:.2f}" for side in result.summary.sides.values())
            row[task] = f"{outcome(result)} ({' against '.join(scores)})"
            outcomes[outcome(result)] += 1
        yield row
    yield dict(outcomes)
    yield {"`engineered`": outcome(compare(load_builtin("engineered"), refit=False))}
