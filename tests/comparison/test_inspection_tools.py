"""A comparison's model and figures, in scikit-learn's tools and in a notebook."""

import pickle
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score

import qverdict

compare = partial(qverdict.compare, cv=2, n_jobs=1, timeout=None)
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"noise": RNG.normal(size=80), "dose": RNG.normal(size=80)})
TABLE["ward"] = RNG.choice(["a", "b", "c"], 80)
VALUES = TABLE["dose"] + RNG.normal(0, 0.2, 80)
TABLE.loc[::9, "noise"] = np.nan


def test_a_loaded_classifier_in_scikit_learns_tools(tmp_path):
    y = np.where(VALUES > 0, "well", "ill")
    compare(TABLE, y, "logistic", out=tmp_path)
    model = pickle.loads(pickle.dumps(qverdict.load(tmp_path / "models/logistic.qv")))
    assert is_classifier(model)
    assert model.score(TABLE, y) == np.mean(model.predict(TABLE) == y)
    auc = roc_auc_score(y == "well", model.predict_proba(TABLE)[:, 1])
    assert get_scorer("roc_auc")(model, TABLE, y) == auc > 0.9
    for rows, scoring in ((TABLE, None), (TABLE.to_numpy(), "roc_auc")):
        found = permutation_importance(model, rows, y, scoring=scoring, n_repeats=1, random_state=0)
        assert (found.importances_mean > 0.2).tolist() == [False, True, False]
    assert (
        np.diff(partial_dependence(model, TABLE, ["dose"], grid_resolution=3).average) > 0
    ).all()
    with pytest.raises(ValueError, match="cannot be fitted again"):
        model.fit(TABLE, y)


def test_a_regressor_in_scikit_learns_tools():
    model = compare(TABLE, VALUES, "ridge").best("classical")
    found = permutation_importance(model, TABLE, VALUES, n_repeats=1, random_state=0)
    assert is_regressor(model)
    assert (found.importances_mean > 0.2).tolist() == [False, True, False]


@pytest.mark.parametrize(("shell", "shown"), [({"kernel": None}, True), ({}, False)])
def test_only_a_notebook_shows_a_progress_bar(shell, shown, monkeypatch):
    texts = []

    def record(bundle, raw):
        texts.append(bundle["text/plain"])

    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(**shell))
    display = SimpleNamespace(DisplayHandle=lambda: SimpleNamespace(display=record, update=record))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    compare(TABLE, VALUES, "ridge", refit=False)
    ends = [text.partition(",")[0] for text in texts[:1] + texts[-1:]]
    assert ends == (["Trials: 0 of 2", "Trials: 2 of 2"] if shown else [])


def test_a_figure_gives_a_notebook_its_picture():
    picture, _ = compare(TABLE, VALUES, "ridge", refit=False).figures["scores"]._repr_png_()
    assert picture.startswith(b"\x89PNG")
