import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import qverdict as q
from qverdict.datasets.digits import digit_images, pixel_ratios
from qverdict.errors import InputError
from qverdict.export import exported
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.reproduce.recorded import RAW

IRIS = load_iris(as_frame=True)
FLOWERS = IRIS.data.iloc[:100, 1:3], IRIS.target_names[IRIS.target[:100]]


def classified(page, X):
    rows = json.loads(X.to_json(orient="records", double_precision=15))
    return page.evaluate("rows => rows.map(row => RULE.classes[classify(row)])", rows)


def test_the_json_alone_gives_the_predictions():
    model = q.LeastSquaresQSVM(counts=RAW).fit(*FLOWERS)
    document = json.loads(exported(model, "json"))
    (rule,), (f1, f2) = document["rules"], FLOWERS[0].to_numpy().T
    scores = rule["w1"] * (rule["a"] * f1 + rule["b"]) + rule["w2"] * (rule["c"] * f2 + rule["d"])
    codes = np.where(scores > 0, rule["positive"], rule["negative"])
    assert (np.take(document["classes"], codes) == model.predict(FLOWERS[0])).all()
    source = document["provenance"]
    assert (source["counts"], source["backend"], len(source["data_hash"])) == (RAW, "recorded", 64)


@pytest.mark.parametrize("n_prototypes", [1, 2])
def test_the_page_agrees_with_python_on_three_classes(page_of, n_prototypes):
    X, X_test, y, y_test = train_test_split(
        *load_wine(return_X_y=True, as_frame=True), random_state=0
    )
    model = q.LeastSquaresQSVM(n_prototypes).fit(X, y)
    page = page_of(model, (X_test, y_test))
    assert classified(page, X_test) == model.predict(X_test).tolist()
    assert (
        f"{model.score(X_test, y_test):.1%}" in page.locator("#evaluation small").first.inner_text()
    )


def test_sliders_and_the_map_classify_live(page_of):
    page = page_of(q.LeastSquaresQSVM().fit(*FLOWERS), width=360)
    answer, length = page.locator("#prediction"), page.locator("input[type=range]").nth(1)
    length.press("Home")
    assert answer.inner_text() == "setosa"
    page.locator("#map").click(position={"x": 20, "y": 20})
    assert answer.inner_text() == "versicolor"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_comparisons_model_brings_its_preparation_and_keeps_words_as_text(page_of, rng):
    script = "</script><script>window.hacked=1</script>"
    X = pd.DataFrame({script: rng.lognormal(0, 2, 120), "kind": rng.choice(["<b>", "b", "c"], 120)})
    y = np.where(np.log(X[script]) + 2 * (X["kind"] == "b") > 0.5, script, "=1+1")
    X.iloc[::9, 0] = np.nan
    model = q.compare(X, y, ["ls-qsvm", "logistic"], repeats=1, n_jobs=1, timeout=None).best(
        "quantum"
    )
    page = page_of(model)
    assert classified(page, X) == model.predict(X).tolist()
    assert page.evaluate("window.hacked") is None
    assert page.locator("#evaluation h3").count() == 2
    assert script in page.locator("#controls").inner_text()


@pytest.mark.needs_data
@pytest.mark.parametrize("touch", [False, True])
def test_digits_from_mnist_and_from_the_pad(page_of, touch):
    images, labels = digit_images()
    order = np.random.default_rng(0).permutation(len(labels))
    train, test = order[:400], order[400:1400]
    model = q.LeastSquaresQSVM(c_d=(0.5, -0.3), positive_class=6, counts=RAW)
    page = page_of(model.fit(pixel_ratios(images[train]), labels[train]), has_touch=touch)
    script = "text => JSON.parse(text).map(pixels => RULE.classes[classify(ratiosOf(pixels))])"
    found = page.evaluate(script, json.dumps(images[test].reshape(-1, 784).tolist()))
    assert found == model.predict(pixel_ratios(images[test])).tolist()

    turns = np.linspace(np.pi, 3 * np.pi, 16)
    loop = np.column_stack([0.5 + 0.18 * np.cos(turns), 0.66 - 0.17 * np.sin(turns)])
    six = np.vstack([[[0.62, 0.15], [0.45, 0.27], [0.35, 0.45]], loop])
    nine = np.vstack([loop - [0, 0.34], loop[1:9] - [0, 0.34], [[0.66, 0.6], [0.6, 0.87]]])
    box, device = page.locator("#pad").bounding_box(), page.context.new_cdp_session(page)
    for digit, path in ((6, six), (9, nine), (6, 0.5 * six + 0.05), (9, 0.6 * nine + 0.35)):
        page.click("#clear")
        for k, (x, y) in enumerate(path * box["width"] + [box["x"], box["y"]]):
            if touch:
                kind = "touchMove" if k else "touchStart"
                device.send(
                    "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
                )
            else:
                page.mouse.move(x, y)
                k or page.mouse.down()
        if touch:
            device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.mouse.up()
        assert page.locator("#prediction").inner_text() == str(digit)


@pytest.mark.filterwarnings("ignore:There are gaps in .sex.")
def test_the_page_agrees_on_a_value_that_is_neither_of_two_categories(page_of, rng):
    X = pd.DataFrame({"x": rng.normal(size=120), "sex": rng.choice(["F", "M"], 120)})
    y = X["x"] + 2 * (X["sex"] == "M") > 1
    model = q.compare(X, y, ["ls-qsvm"], repeats=1, n_jobs=1, timeout=None).best("quantum")
    gaps = X.assign(sex=None)
    assert classified(page_of(model), gaps) == model.predict(gaps).tolist()
    assert X.assign(sex="F").pipe(model.predict).sum() < model.predict(gaps).sum()


def test_an_export_holds_nothing_of_an_outlier(rng):
    X, y = rng.normal(size=(120, 3)), np.arange(120) % 2
    X[0] = 40, -50, 60
    document = json.loads(exported(q.LeastSquaresQSVM(4, solver="exact").fit(X, y), "json"))
    (rule,) = document["rules"]
    points = np.array(rule["points"])
    centres = points[:, :-1] / points[:, -1:] * rule["scale"] + rule["centre"]
    ends = np.array([entry["range"] for entry in document["inputs"]]).T
    assert not np.isclose(np.vstack([centres, ends])[:, None], X, rtol=1e-7).any()
    assert abs(centres).max() < 25
    assert abs(ends).max() < 5


def test_a_prototype_that_is_a_row_is_not_exported():
    model = q.LeastSquaresQSVM(2, solver="exact").fit(
        [[0, 0], [1, 2], [7, 9], [9, 8]], [0, 0, 1, 1]
    )
    with pytest.raises(InputError, match="is a single training row"):
        exported(model, "html")
    model.smallest_group_ = None  # as in a file of format 2
    with pytest.raises(InputError, match="may be a single training row"):
        exported(model, "json")


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(InputError, match=r"models=\['ls-qsvm'"):
        exported(q.QuantumSVC().fit(*FLOWERS), "html")
    with pytest.raises(InputError, match="not fitted"):
        exported(q.LeastSquaresQSVM(), "json")
    with pytest.raises(InputError, match="no qubit circuit"):
        exported(q.QBMLPRegressor(), "qasm")


@pytest.mark.parametrize(
    "dose",
    [
        [73.21] + [0] * 119,
        [73.21, -4.5] + [5] * 118,
        [73.21] * 2 + [0] * 118,
        [73.21, 12.5] + [np.nan] * 118,
    ],
)
def test_a_column_whose_mean_gives_away_a_row_is_refused(rng, dose):
    X = pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "b"]).assign(dose=dose)
    steps = TableEncoder(), Scaler(), q.LeastSquaresQSVM()
    model = make_pipeline(*steps).fit(X.astype(float), X["a"] > 0)
    with pytest.raises(InputError, match="a training row's value of 'dose'"):
        exported(model, "json")


@pytest.mark.parametrize("n_prototypes", [1, 2])
def test_a_value_that_is_alone_in_its_class_is_refused(rng, n_prototypes, tmp_path):
    y = np.arange(120) >= 60
    X = pd.DataFrame({"a": rng.normal(size=120) + y, "dose": 0.0})
    X.loc[59:99, "dose"] = rng.uniform(1, 99, 41)
    q.save(q.LeastSquaresQSVM(n_prototypes, solver="exact").fit(X, y), tmp_path / "m.qv")
    with pytest.raises(InputError, match="value of 'dose'"):
        exported(q.load(tmp_path / "m.qv"), "html")


def test_rare_categories_flags_and_shared_values_are_exported(rng):
    X = pd.DataFrame({"a": rng.normal(size=120), "site": ["rare"] + ["u"] * 60 + ["v"] * 59})
    X = X.assign(flag=[1.0] + [0] * 119, dose=[7.5] * 3 + [0] * 117, constant=4.0)
    model = make_pipeline(TableEncoder(), Scaler(), q.LeastSquaresQSVM()).fit(X, X["a"] > 0)
    assert {entry["column"] for entry in json.loads(exported(model, "json"))["inputs"]} == set(X)
