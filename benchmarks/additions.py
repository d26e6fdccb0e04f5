"""What each model that is left out by default would add to the quantum side, and what it costs.

On the tables of `benchmarks.tables`, by one 5-fold cross-validation.
"""

from collections import defaultdict

import numpy as np

from qverdict import compare
from qverdict.comparison.intake import make_problem
from qverdict.datasets import read_table
from qverdict.files import data_folder
from qverdict.models.registry import BY_TASK

_ON_REQUEST = {model.name for models in BY_TASK.values() for model in models if model.on_request}


def side(result, names):
    """The mean test score of each fold's model with the best inner score."""
    inner = np.array([[o.chosen.merit for o in result.outcomes(name)] for name in names])
    return np.mean(
        [result.fold_scores[names[best]].iloc[k] for k, best in enumerate(inner.argmax(axis=0))]
    )


def results():
    for path in sorted((data_folder() / "tables").glob("*.csv")):
        data = read_table(path)
        offered = BY_TASK[make_problem(data).task]
        names = [model.name for model in offered if model.family == "quantum" and not model.caveat]
        yield compare(data, models=names, repeats=1, refit=False)


def rows():
    found = defaultdict(list)
    for result in results():
        scores = result.table.set_index("name").drop("quantum-ensemble")
        usual = [name for name in scores.index if name not in _ON_REQUEST]
        for name in scores.index:
            rest = [other for other in usual if other != name]
            gain = side(result, [*rest, name]) - side(result, rest)
            found[name].append((scores["score"][name], gain, scores["seconds"][name]))
    for name, values in found.items():
        score, gain, seconds = np.transpose(values)
        yield {
            "Model": f"`{name}`",
            "Default": "no" if name in _ON_REQUEST else "yes",
            "Tables": len(score),
            "Mean score": f"{score.mean():.3f}",
            "Adds to the quantum side": f"{gain.mean():+.3f}",
            "At most": f"{gain.max():+.3f}",
            "Time": f"{seconds.sum():.0f} s",
        }
