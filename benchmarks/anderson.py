"""One 14-cube against Kwant, on one thread each."""

import numpy as np

from benchmarks.measure import ONE_THREAD, agreement, apart, format_seconds, peer, ratio, warm
from qverdict.anderson import transmission

POTENTIAL, ENERGY = np.random.default_rng(0).uniform(-8, 8, (14, 14, 14)), 0.3


def ours():
    return warm(lambda: transmission(POTENTIAL, ENERGY))


def rows():
    seconds, value = apart(ours, **ONE_THREAD)
    question = {"potential": POTENTIAL.tolist(), "energy": ENERGY}
    answer = peer("kwant_cube.py", "QVERDICT_KWANT_PYTHON", question)
    yield {
        "Case": "14-cube, disorder 16, one thread",
        "qverdict": format_seconds(seconds),
        "Peer": f"Kwant: {ratio(answer['seconds'], seconds) if answer else 'not set up'}",
        "Relative difference": agreement(value / answer["transmission"], 1, 1e-6) if answer else "",
    }
