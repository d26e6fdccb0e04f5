"""Counts of the four-qubit circuit on ibm_marrakesh, 2026-09-04, with 8,192 shots a job.

They were recorded by Peterson, not by qverdict, and are published under the MIT licence in
github.com/andypeterson2/quantum-machine-learning. Outcomes read first qubit first.
"""

CREDIT = "The counts were recorded by Peterson on ibm_marrakesh, on 2026-09-04."

_ALL = {
    "0000": (2079, 2017),
    "0001": (2056, 1996),
    "0010": (1926, 1924),
    "0011": (1928, 1916),
    "0100": (4, 13),
    "0101": (15, 13),
    "0110": (7, 9),
    "0111": (2, 11),
    "1000": (55, 71),
    "1001": (40, 76),
    "1010": (36, 74),
    "1011": (43, 71),
    "1100": (0, 1),
    "1111": (1, 0),
}
RAW = {outcome: counts[0] for outcome, counts in _ALL.items()}
"""Job dad49jdnj4cs73adbp90."""

SUPPRESSED = {outcome: counts[1] for outcome, counts in _ALL.items()}
"""Job dad49jlnj4cs73adbpa0, with error suppression."""
