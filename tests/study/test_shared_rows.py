"""A study counts related tables once, and names the tables that differ from the typical one."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import geom
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from qverdict import Contender, run_study
from qverdict.comparison.intake import make_problem
from qverdict.study.shared_rows import sharing_rows

KINDS = {
    "normal": lambda rng, n: rng.normal(size=(n, 6)),
    "rounded": lambda rng, n: (rng.normal(size=(n, 6)) * np.arange(1, 7) + np.arange(6)).round(1),
    "survey": lambda rng, n: rng.binomial(np.arange(2, 8), np.linspace(0.3, 0.8, 6), (n, 6)),
    "yes or no": lambda rng, n: (rng.normal(size=(n, 6)) + rng.normal(size=(n, 1)) > 0) * 1,
    "one column": lambda rng, n: rng.normal(size=(n, 1)),
}
VARIANTS = {
    "one row less": lambda X, rng: X.iloc[1:],
    "a subset": lambda X, rng: X.sample(frac=0.4, random_state=rng),
    "shuffled": lambda X, rng: X.sample(frac=1, random_state=rng).iloc[:, ::-1],
    "fewer columns": lambda X, rng: X.iloc[5:, 1:5],
    "renamed and reordered": lambda X, rng: pd.DataFrame(X.to_numpy()[:4:-1, ::-1]),
    "standardised": lambda X, rng: ((X - X.mean()) / X.std()).iloc[3:],
    "jittered": lambda X, rng: X + rng.normal(0, 0.01, X.shape),
}


def groups(rng, *tables):
    """Group tables that each get a target of their own."""
    problems = [make_problem(X, rng.normal(size=len(X)), split_copies=True) for X in tables]
    return sharing_rows({str(k): problem for k, problem in enumerate(problems)})


@pytest.mark.parametrize("kind", ["normal", "rounded", "survey"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_shares_its_rows(kind, variant, rng):
    X, other = (pd.DataFrame(KINDS[kind](rng, 300), columns=list("abcdef")) for _ in range(2))
    assert groups(rng, X, other, VARIANTS[variant](X, rng)) == [["0", "2"], ["1"]]


@pytest.mark.parametrize("kind", KINDS)
def test_independent_samples_of_one_population_share_none(kind, rng):
    tables = [KINDS[kind](rng, n) for n in (40, 60, 100, 100, 150, 200, 300, 300)]
    assert len(groups(rng, *tables)) == len(tables)


def test_text_columns_and_partial_overlaps_are_followed_through_a_third_table(rng):
    X = pd.DataFrame({"size": rng.normal(size=300), "town": rng.choice(list("pqr"), 300)})
    assert groups(rng, X[:120], X[180:], X[80:220]) == [["0", "1", "2"]]


def test_other_columns_beside_the_same_irregular_target_are_the_same_rows(rng):
    for y, count in ((rng.integers(2, size=200), 1), (np.arange(200) % 2, 2)):
        problems = {name: make_problem(rng.normal(size=(200, 3)), y) for name in "ab"}
        assert len(sharing_rows(problems)) == count


def on_column(name, column, family):
    model = make_pipeline(
        FunctionTransformer(lambda X: np.asarray(X)[:, [column]]), LinearRegression()
    )
    return Contender(name, model, family, scalings=None, built_in=name != "mine")


def study(data, *more):
    models = [on_column("q", 0, "quantum"), on_column("c", 1, "classical"), *more]
    return run_study(data=data, models=models, protocol={"repeats": 1}, n_jobs=1)


def table(rng, *errors):
    y = rng.normal(size=400)
    return y[:, None] + rng.normal(size=(400, len(errors))) * errors, y


def test_near_copies_of_one_table_give_no_overall_verdict(rng):
    X, y = table(rng, 0.2, 1)
    result = study({f"copy {k}": (np.delete(X, k, 0), np.delete(y, k)) for k in range(6)})
    assert (result.summary.overall, result.summary.verdict) == ([], None)
    assert "share their rows, and count as one data set" in result.sentence


def test_the_overall_verdict_names_the_tables_that_differ_and_judges_each_model(rng):
    data = {f"usual {k}": table(rng, 0.1, 2, 9) for k in range(9)}
    result = study(data | {"odd": table(rng, 1.3, 0.1, 9)}, on_column("mine", 2, "quantum"))
    (overall,) = result.summary.overall
    assert (overall.verdict, overall.exceptions) == (
        "quantum_better",
        {"classical_better": ["odd"]},
    )
    assert "the classical side is better on odd" in result.sentence
    assert result.sentence.startswith("Your model mine predicts worse than c on the typical one")
    assert result.tables["overall-models"]["verdict"].tolist() == [
        "quantum_better",
        "classical_better",
        "quantum_better",  # their ensemble
    ]
    assert result.summary.cells[0].models[0].confidence == pytest.approx(1 - 0.05 / 30)


def test_a_column_of_small_counts_in_common_is_no_shared_row(rng):
    # Every count of the small table is also in the large one, as it nearly is by chance.
    small, large = (geom.ppf(np.linspace(0.01, 0.99, n)[:, None], 0.03) for n in (500, 1_000))
    assert len(groups(rng, small, large)) == 2
