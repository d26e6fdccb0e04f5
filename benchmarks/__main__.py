"""python -m benchmarks [NAME ...] prints a Markdown table for each. Run it on an idle machine."""

import sys
import warnings
from importlib import import_module

NAMES = (
    "any_circuit",
    "gram",
    "wide",
    "gpu",
    "training",
    "hybrid",
    "field",
    "encoding_search",
    "images",
    "series",
    "states",
    "anomalies",
    "noise",
    "wide_noise",
    "networks",
    "anderson",
    "solver",
    "protocol",
    "scaling",
    "tables",
    "designs",
    "additions",
    "leaks",
    "calibration",
    "shuffled",
    "forecasting",
    "lineup",
)


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
    warnings.simplefilter("ignore")
    for name in names or NAMES:
        print(f"\n## {name}")
        heading = None
        for row in import_module(f"benchmarks.{name}").rows():
            if list(row) != heading:
                heading = list(row)
                print(f"\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
