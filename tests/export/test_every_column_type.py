"""The page reads what people type as `predict` does, and its picture agrees with its answer."""

from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import qverdict as q
from qverdict.datasets import read_table
from qverdict.datasets.tables import Table
from qverdict.datasets.tables.matching import match_columns
from qverdict.errors import InputError
from qverdict.export import exported
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder

pytestmark = pytest.mark.filterwarnings("ignore::qverdict.errors.NewRowsWarning")

N = 97
START = pd.Timestamp("2024-03-29")


def moment(level, hours):
    return START + pd.Timedelta(hours=round(level * hours))


# Each writes a level as a cell. Training rows have levels from 0 to 1.
CELLS = {
    "number": lambda t: f"{20 * t - 3:.2f}",
    "comma": lambda t: f"{20 * t:.1f}".replace(".", ","),
    "count": lambda t: f"{round(6 * t)}",
    "skewed": lambda t: f"{10 ** (4 * t):.4f}",
    "share": lambda t: f"{round(40 * t)}%",
    "price": lambda t: f"${5000 * t:,.2f}",
    "flag": lambda t: "TRUE" if t > 0.5 else "FALSE",
    "bit": lambda t: "1" if t > 0.5 else "0",
    "smoker": lambda t: "yes" if t > 0.5 else "no",
    "colour": lambda t: ["red", "green", "blue"][int(np.clip(3 * t, 0, 2))],
    "born": lambda t: f"{moment(t, 2400):%d/%m/%Y}",
    "hourly": lambda t: f"{moment(t, N - 1):%Y-%m-%d %H:%M}",  # from midnight to midnight
    "zoned": lambda t: moment(t, 7).tz_localize("UTC").tz_convert("Asia/Kolkata").isoformat(),
}
EVERY = tuple(CELLS)


def written(levels, names, gaps, rng):
    cells = pd.DataFrame({n: map(CELLS[n], t) for n, t in zip(names, levels.T, strict=True)})
    return cells.mask(rng.random(cells.shape) < gaps, "")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def trained(names, gaps=0.0, n_classes=2):
        """Return the rule that a comparison fits to a file with these columns."""
        rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("table") / "t.csv"
        levels = np.column_stack([rng.permutation(N) / (N - 1) for _ in names])
        y = pd.qcut(levels.sum(axis=1) + rng.normal(0, 0.1, N), n_classes, labels=False)
        written(levels, names, gaps, rng).assign(y=[f"c{k}" for k in y]).to_csv(path, index=False)
        data = read_table(path, target="y", missing=["-999"], keep=names)
        options = {"repeats": 1, "folds": 2, "n_jobs": 1, "timeout": None}
        return q.compare(data, models=["ls-qsvm", "logistic"], **options).best("quantum")

    return trained


ENTER = """row => {
  for (const box of document.querySelectorAll(".field")) {
    const control = box.querySelector("input, select"), text = row[box.dataset.column];
    if (control.type === "text") control.value = text;
    else control.selectedIndex = [...control.options].findIndex(
      option => text ? option.text === text.toLowerCase() : option.text.endsWith("missing)"));
  }
  element("controls").dispatchEvent(new Event("input"));
  return [element("prediction").textContent, element("logistic").textContent];
}"""
SHOWN = """() => Object.fromEntries([...document.querySelectorAll(".field")].map(box => [
  box.dataset.column, box.querySelector("input, select").value.replace(/.*missing\\)/, "")]))"""


def predicted(model, rows):
    """Return both models' answers for each row, when it is the only row of a table."""
    found = pd.concat([model.matched(pd.DataFrame([row])) for row in rows])
    rival = model.classes_[model.card["logistic"].predict(found)]
    return [list(both) for both in zip(model.predict_matched(found), rival, strict=True)]


@pytest.mark.parametrize(("gaps", "n_classes"), [(0.0, 2), (0.1, 3)])
def test_typed_rows_get_the_answers_of_predict(trained, page_of, rng, gaps, n_classes):
    model = trained(EVERY, gaps, n_classes)
    page = page_of(model, timezone_id="America/Los_Angeles", locale="de-DE")
    assert list(model.columns) == list(EVERY)
    inside, outside = rng.random((15, len(EVERY))), rng.uniform(-1, 2, (10, len(EVERY)))
    rows = written(np.vstack([inside, outside]), EVERY, 0.2, rng).to_dict("records")
    expected = predicted(model, rows)
    assert len({answer for answer, _ in expected}) == n_classes
    assert [page.evaluate(ENTER, row) for row in rows] == expected


GAPS = ["", " ", "n/a", "NA", "?", "-", "NULL", "-999", "-999.0"]
NUMBERS = ["8,4", "8.4", " 8.4 ", "+8", "\u22128,4", ".5", "5.", "1e3", "(12)", "12-", "\uff18"]
NUMBERS += ["1,234.5", "1.234,5", "1 234,5", "1'234", "1,23,456", "1,234", "1.234", "0,123"]
DATES = ["2024-04-01", "2024/4/1", "13/04/2024", "4/13/24", "02/04/2024", "1.4.2024", "1 Apr 2024"]
DATES += ["April 1st, 2024", "Mon, 1 Apr 2024 14:30 UTC", "1-Apr-69", "2024-04-01 2:30 pm"]
DATES += [
    f"2024-03-31{clock}"
    for clock in (" 02:30", "T12:30:15.25Z", " 12:05 AM", "T01:30+05:30", " 23:59:59 -0800")
]
TYPED = {
    "number": NUMBERS + GAPS,
    "comma": NUMBERS,
    "price": ["$1,234.50", "1234.5", "-$5", "($5)", "5 $", "1,234"],
    "share": ["15%", "15 %", "15", "8,4%", "0.5%", "0", "-3%"],
    "born": DATES + GAPS,
    "zoned": DATES,
}
UNREADABLE = {
    "number": ["8,4,1", "abc", "1e999", "inf", "0x10", "--5", "8 4", "15%", "2024-04-01"],
    "price": ["€5", "5%"],
    "share": ["0.3", "4500", "$5"],
    "born": ["2024-02-30", "31/31/2024", "2024-04-01 25:00", "2024-04", "yesterday"],
}
READ = "([name, texts]) => texts.map(t => readCell(RULE.inputs.find(i => i.column === name), t))"


def value_in_python(model, name, text):
    table = Table.from_frame(pd.DataFrame({name: [text]}))
    return match_columns(table, {name: None}, model.notation, model.ranges).features.iat[0, 0]


def test_each_way_to_type_a_value_is_read_as_predict_reads_it(trained, page_of):
    page = page_of(model := trained(EVERY, 0.0, 2), timezone_id="Europe/Berlin")
    for name, texts in TYPED.items():
        for text, found in zip(texts, page.evaluate(READ, [name, texts]), strict=True):
            expected = pytest.approx(value_in_python(model, name, text), 1e-14, nan_ok=True)
            assert (np.nan if found["value"] is None else found["value"]) == expected, (name, text)
    for name, texts in UNREADABLE.items():
        assert all("problem" in found for found in page.evaluate(READ, [name, texts])), name

    field = page.get_by_role("textbox", name="number")
    field.fill("")
    field.press_sequentially("8,4")
    assert "This is read as 8.4." in page.locator("#controls").inner_text()
    field.press_sequentially(",1")
    assert page.locator("#prediction").inner_text() == "…"
    assert "not a number" in page.locator(".problem").inner_text()


def test_what_the_training_table_leaves_open_is_asked_and_not_guessed(trained, page_of):
    page = page_of(model := trained(("hourly", "count"), 0.0, 2))
    for name, text in (("count", "1,234"), ("hourly", "02/04/2024")):
        assert "This could be" in page.evaluate(READ, [name, [text]])[0]["problem"]
        with pytest.raises(InputError):
            value_in_python(model, name, text)


def test_every_arrow_key_moves_a_slider_to_a_value_that_predict_reads_alike(trained, page_of):
    page = page_of(model := trained(EVERY, 0.0, 2))
    for box in page.locator(".field:has([type=range])").all():
        name, slider, texts = box.get_attribute("data-column"), box.get_by_role("slider"), []
        for key in ("Home", "ArrowRight", "ArrowRight", "End", "ArrowLeft"):
            slider.press(key)
            texts.append(box.get_by_role("textbox").input_value())
        values = [value_in_python(model, name, text) for text in texts]
        assert values[0] < values[1] < values[2] < values[4] < values[3], texts
        found = [each["value"] for each in page.evaluate(READ, [name, texts])]
        assert found == pytest.approx(values, 1e-14)
        assert all(value % 1 == 0 for value in values) == (name in ("count", "born", "price"))


PICTURE = """() => {
  const {data} = map.getContext("2d").getImageData(0, 0, 400, 400), dot = [];
  for (let k = 0; k < data.length; k += 4) {
    if (data[k + 3] === 255 && Math.max(...data.slice(k, k + 3)) > 150) dot.push(k / 4);
  }
  const mean = (f) => Math.round(dot.reduce((sum, k) => sum + f(k), 0) / dot.length);
  const x = mean(k => k % 400), y = mean(k => Math.floor(k / 400));
  const classAt = (pixels, dx, dy) => LABELS[COLOURS.findIndex(colour => [0, 1, 2].every(c =>
    Math.abs(parseInt(colour.substr(1 + 2 * c, 2), 16) - pixels[4 * (400 * (y + dy) + x + dx) + c])
    < 5))];
  const near = [-4, 0, 4].flatMap(dx => [-4, 0, 4].map(dy => classAt(regions.data, dx, dy)));
  return {dot: classAt(data, 0, 0), near, place: [x / 400, y / 400]};
}"""


def test_the_picture_agrees_with_the_answer_and_with_predict(trained, page_of, rng):
    for names, gaps in (
        (("flag", "number"), 0.1),
        (("hourly", "count"), 0.0),
        (("skewed", "colour"), 0.1),
        (("smoker", "bit"), 0.0),
    ):
        check_picture(page_of(model := trained(names, gaps, 2)), model, names, rng)


def check_picture(page, model, names, rng):
    rows, answers = [], []

    def look():
        picture, answer = page.evaluate(PICTURE), page.locator("#prediction").inner_text()
        rows.append(page.evaluate(SHOWN))
        answers.append(answer)
        assert picture["dot"] == answer, rows[-1]
        assert answer in picture["near"], rows[-1]
        return picture["place"]

    levels = np.array([[0.4, 0.6], [-2, 2.5], [3, -1.5], [3, -4], [0.7, 0.2], [0.1, 0.1]])
    for row in [*written(levels, names, 0, rng).to_dict("records"), dict.fromkeys(names, "")]:
        page.evaluate(ENTER, row)
        look()
    side = page.locator("#map").bounding_box()["width"]
    for place in rng.random((5, 2)):
        page.locator("#map").click(position={"x": side * place[0], "y": side * place[1]})
        assert look() == pytest.approx(place, abs=0.18)  # half a band
    assert answers == [answer for answer, _ in predicted(model, rows)]
    assert len(set(answers)) == 2


def test_a_pipeline_offers_its_categories_and_labels_read_as_in_python(page_of, rng):
    X = pd.DataFrame({"x": rng.normal(size=60), "site": rng.choice(["u", "v"], 60)})
    model = make_pipeline(TableEncoder(), Scaler(), q.LeastSquaresQSVM()).fit(X, X["x"] > 0)
    assert page_of(model).evaluate(ENTER, {"x": "3", "site": "v"}) == ["True", "True"]
    model.set_params(scaler__scaling="unit").fit(X, X["x"] > 0)
    with pytest.raises(InputError, match="Scaler does more"):
        exported(model, "html")


def test_logistic_regression_keeps_the_scaling_that_it_was_tuned_to(trained, page_of, rng):
    for scaling in ("unit", "periodic"):
        model, names = deepcopy(trained(("hourly", "count"), 0.0, 2)), ("hourly", "count")
        X = pd.DataFrame(rng.uniform([45380, -3], [45384, 9], (300, 2)), columns=names)
        y = (X["hourly"] % 1 < 0.5 if scaling == "periodic" else X["count"] > 3).astype(int)
        rival = make_pipeline(TableEncoder(), Scaler(scaling), LogisticRegression()).fit(X, y)
        assert rival[1].periods_.any() == (scaling == "periodic")
        model.card["logistic"] = rival
        page, rows = page_of(model), written(rng.random((15, 2)), names, 0, rng).to_dict("records")
        assert [page.evaluate(ENTER, row) for row in rows] == predicted(model, rows)


def test_a_class_that_only_the_test_rows_have_shifts_no_label(page_of, rng):
    X = pd.DataFrame(rng.normal(size=(90, 2)), columns=["u", "v"])
    y = pd.Series(np.where(X["u"] > 0, "b", "c")).mask(X.index >= 85, "a")
    options = {"cv": [(np.arange(60), np.arange(60, 90))], "n_jobs": 1, "timeout": None}
    model = q.compare(X, y, ["ls-qsvm", "logistic"], **options).best("quantum")
    page, rows = page_of(model), [{"u": "2", "v": "0"}, {"u": "-2", "v": "0"}]
    assert [page.evaluate(ENTER, row) for row in rows] == [["b", "b"], ["c", "c"]]


def test_stored_rules_of_earlier_releases_get_working_pages(page_of):
    for release in ("format-1-scikit-learn-1.8", "format-2", "format-3"):
        model = q.load(
            Path(__file__).parents[1] / "stored" / release / "models/classification-ls-qsvm.qv"
        )
        page = page_of(model)
        answer = model.predict(pd.DataFrame([page.evaluate(SHOWN)]))[0]
        assert page.locator("#prediction").inner_text() == str(answer)
