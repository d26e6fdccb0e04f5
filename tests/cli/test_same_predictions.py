"""A random table gives the same predictions by every route to a saved model."""

import io

import numpy as np
import pandas as pd
import pytest

import qverdict as q
from qverdict.datasets import read_table


def random_table(rng, n=90):
    """Return a table of every column type, with gaps, as text in randomly chosen conventions."""
    mark, order = rng.choice([".", ","]), rng.choice(["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d"])
    columns = {
        "size": [f"{x:.3f}".replace(".", mark) for x in rng.normal(2, 1, n)],
        "count": rng.integers(0, 30, n),
        "rate": [f"{k}%" for k in rng.integers(0, 100, n)],
        "price": [f"{x:.2f} €".replace(".", mark) for x in rng.lognormal(3, 1, n)],
        "seen": rng.choice(pd.date_range("2021-01-01", periods=900).strftime(str(order)), n),
        "smokes": rng.choice(["TRUE", "FALSE"], n),
        "sex": rng.choice(["F", "M"], n),
        "gene": rng.choice(["AA", "Aa", "aa"], n),
        "zip": rng.choice(["02134", "10115", "00501"], n),
        "ticked": rng.choice(["x", ""], n),
    }
    table = pd.DataFrame(columns).astype(str)
    score = table["count"].astype(int) / 10 + (table["sex"] == "M") + (table["gene"] == "aa")
    for name in table.columns.drop("sex"):
        table.loc[rng.random(n) < 0.1, name] = rng.choice(["", "-999"])
    return table.assign(label=np.where(score + rng.normal(0, 0.3, n) > 2.3, "ill", "well"))


@pytest.mark.parametrize(("seed", "name"), list(enumerate(["logistic", "boosting", "ls-qsvm"])))
def test_saving_reordering_and_the_command_change_no_prediction(seed, name, run):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    table.to_csv("t.csv", sep=";", index=False)
    data = read_table("t.csv", missing=["-999"])
    assert list(data.X) == list(table.columns[:-1])
    result = q.compare(data, models=[name], folds=3, repeats=1, n_jobs=1, timeout=None)
    model = result.best("quantum" if name == "ls-qsvm" else "classical")
    # The pipeline is asked directly, so that these answers owe nothing to the matching of rows.
    expected = model.predict_proba_matched(data.X)
    labels = model.predict_matched(data.X)
    assert len(set(labels)) == 2

    q.save(model, "m.qv")
    loaded, shuffled = q.load("m.qv"), table[rng.permutation(table.columns)]
    for rows in (data.X, data.X.iloc[:, ::-1], shuffled):
        np.testing.assert_allclose(loaded.predict_proba(rows), expected, atol=1e-12)
    # A single row shows neither its decimal mark nor whether its day comes first.
    alone = [loaded.predict_proba(shuffled[k : k + 1])[0] for k in range(20)]
    np.testing.assert_allclose(alone, expected[:20], atol=1e-12)

    shuffled.to_csv("new.tsv", sep="\t", index=False)
    status, printed, _ = run("predict m.qv new.tsv --proba")
    answers = pd.read_csv(io.StringIO(printed))
    assert (status, answers["prediction"].tolist()) == (0, labels.tolist())
    np.testing.assert_allclose(answers.filter(like="probability"), expected, atol=1e-12)
