import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

from qverdict import run_study
from qverdict.errors import InputError
from qverdict.records.study import Timing
from qverdict.study.run import design_of
from qverdict.study.timing import growth_laws

EVERYTHING = """
data = [{source = "early.csv", target = "label"}]
preprocessing = ["none", "randomise", "pca:1+reduce:0.6"]
models = ["qsvm", "linear-svm", {model = "qsvm", name = "raw", tune = false, scalings = ["none"], params = {bandwidth = 1.0, C = 1.0}}]
backends = ["exact", "shots:100"]
protocol = {folds = 3, repeats = 1}
learning_curve.rows = [10, 30, 5000]
volatility.splits = 5
drift.train = {source = "early.csv", target = "label"}
drift.test = [{source = "early.csv", name = "same"}, {source = "late.csv", name = "turned"}]
timing = {models = ["qsvm"], rows = [20, 40, 80]}
"""  # noqa: E501


@pytest.fixture
def write(tmp_path, rng):
    X = pd.DataFrame(rng.uniform(0, 50, (90, 2)).round(), columns=["a", "b"])
    X.assign(label=X["a"] > 25).to_csv(tmp_path / "early.csv", index=False)
    X.assign(label=X["a"] <= 25).to_csv(tmp_path / "late.csv", index=False)

    def write(text):
        (tmp_path / "study.toml").write_text(text)
        return tmp_path / "study.toml"

    return write


def test_a_study_with_every_part(write, tmp_path):
    design = design_of(path := write(EVERYTHING))
    result = run_study(path, out=tmp_path / "out", n_jobs=2)
    tables, summary = result.tables, result.to_dict()
    stored = (tmp_path / "out/trials.jsonl").read_text().splitlines()
    controls = ('"model":"unentangled', "surrogate", "-ensemble")
    keys = [json.loads(line)["key"] for line in stored if not any(c in line for c in controls)]
    assert sorted(keys) == sorted([*design.trials, *design.timed])

    scores = (
        tables["scores"].query("backend == 'exact'").set_index(["preprocessing", "name"])["score"]
    )
    assert scores["none", "qsvm"] > 0.9 > 0.75 > scores["none", "raw"]
    assert scores["randomise", "linear-svm"] < 0.75
    assert set(tables["learning-curve"]["rows"]) == {10, 30}
    assert tables["volatility"]["splits"].tolist() == [5]
    drift = tables["drift"].set_index(["model", "test"])["score"]
    assert drift["linear-svm", "same"] > 0.95 > 0.05 > drift["linear-svm", "turned"]
    assert tables["drift-verdicts"]["test"].tolist() == ["same", "turned"]
    assert len(summary["growth"]) == 1

    # Six comparisons widen each interval by the ratio of two quantiles.
    alone = design.cells[2][1].scoreboard(result._store.records, {})
    plain, corrected = alone.lead_over("classical"), summary["cells"][2]["difference"]
    ratio = t.ppf(1 - 0.025 / 6, 2) / t.ppf(0.975, 2)
    expected = min(1, plain.estimate + ratio * (plain.high - plain.estimate))
    assert corrected["high"] == pytest.approx(expected)


def test_each_table_has_its_own_split_and_positive_class(write):
    text = """
    data = [
        {source = "early.csv", test = "late.csv", positive = false, split_copies = true},
        {source = "early.csv", time = "b", name = "timed"},
        {source = "early.csv", name = "shuffled"},
        {source = "early.csv", name = "pairs", cv = [PAIR]},
    ]
    models = ["qsvm", "logistic"]
    protocol = {metric = "roc_auc", cv = {splitter = "ShuffleSplit", n_splits = 4, test_size = 0.3}}
    """.replace("PAIR", str([list(range(60)), list(range(60, 90))]))
    cells = run_study(write(text), n_jobs=1).summary.cells
    assert [(cell.split.kind, cell.split.folds) for cell in cells] == [
        ("holdout", 1),
        ("time", 5),
        ("custom", 4),
        ("holdout", 1),
    ]
    assert [round(cell.models[1].score, 1) for cell in cells] == [0, 1, 1, 1]


def test_the_reduction_never_drops_a_test_row(write):
    plain, reduced = (
        plan
        for _, plan in design_of(
            write('data = ["early.csv"]\npreprocessing = ["none", "reduce"]')
        ).cells
    )
    for whole, cut in zip(plain.splits, reduced.splits, strict=True):
        assert (whole.test == cut.test).all()
        assert set(cut.train) < set(whole.train)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('date = ["iris"]', "'date' is not a key. Did you mean 'data'"),
        ('data = ["iris"]\nprotocol.folds = "5"', r"protocol\.folds: Input should be a valid int"),
        ('data = ["iris", {source = "wine", targt = "x"}]', r"data\[2\]: 'targt' is not a key"),
        ('data = ["iris", "irys"]', r"data\[2\]: 'irys' is neither"),
        ('data = ["iris"]\nmodels = ["qsvm", "svm"]', r"models\[2\], on 'iris': .* 'svm'"),
        ('data = ["iris"]\nmodels = [{model = "linear-svm", params = {C = 1.0}}]', "tune = false"),
        ('data = ["iris"]\nmodels = [{model = "qsvm", params = {rep = 2}}]', "no parameter 'rep'"),
        ('data = ["iris"]\nbackends = ["shot"]', "at backends: backend cannot be"),
        ('data = ["iris"]\npreprocessing = ["reduce"]', "at preprocessing: reduce needs two"),
        ('data = ["iris"]\nseeds = [1, 1]', "seeds: 1 is listed twice"),
        ('data = ["iris"]\nprotocol.cv = {splitter = "GridSearchCV"}', "at cv: splitter cannot be"),
        ('data = ["iris"]\nprotocol.cv = {splitter = "KFold", n = 2}', "at cv: .*argument 'n'"),
        ('data = [{source = "early.csv", time = "b"}]\nvolatility = {}', "a split of its own"),
        ("data = [", "not valid TOML"),
        ("", "'data' is missing"),
    ],
)
def test_mistakes_are_named_by_key(write, text, message):
    with pytest.raises(InputError, match=message):
        run_study(write(text))


@pytest.mark.needs_data
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("examples/*.toml")), ids=lambda p: p.name
)
def test_the_examples_are_sound(path):
    design = design_of(path)
    assert design.trials or design.timed


def test_growth_laws_are_recovered():
    sizes = np.array([4, 6, 8, 10, 12])
    rows = [Timing("a", "rows", n, 4, 3 * n**2) for n in sizes]
    rows += [Timing("a", "qubits", 400, n, 16 + 2.0**n) for n in sizes]
    found = [(law.law, round(law.value, 2)) for law in growth_laws(rows)]
    assert found == [("power", 2), ("exponential", 2)]
