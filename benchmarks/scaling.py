"""Time and peak memory of the default command, as a table grows in rows, classes and columns."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.measure import command, format_seconds

SHAPES = ((3_000, 10, 2), (30_000, 10, 2), (100_000, 10, 2), (1_000, 10, 50), (1_000, 1_999, 2))


def measured(n_rows, n_features, n_classes):
    shape = {"n_classes": n_classes, "n_informative": 6 if n_classes == 2 else 8}
    X, y = make_classification(n_rows, n_features, **shape, flip_y=0.05, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(f"{folder}/t.csv", index=False)
        seconds, peak = command("compare", f"{folder}/t.csv", "--out", folder)
        shares = Counter()
        for trial in map(json.loads, Path(folder, "trials.jsonl").read_text().splitlines()):
            shares[trial.get("model")] += trial.get("seconds", 0)
    slowest = (f"`{name}` {part / shares.total():.0%}" for name, part in shares.most_common(3))
    return {
        "Rows": f"{n_rows:,}",
        "Features": f"{n_features:,}",
        "Classes": n_classes,
        "Time": format_seconds(seconds),
        "Peak memory": f"{peak / 1024:.1f} GiB",
        "Slowest models": ", ".join(slowest),
    }


def rows():
    for shape in SHAPES:
        yield measured(*shape)
