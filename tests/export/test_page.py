"""The exported page takes a user's own values, and says what its figures are."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import qverdict as q
from qverdict.cli import app
from qverdict.datasets import read_table
from qverdict.datasets.digits import pixel_ratios
from qverdict.export import exported


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng, n = tmp_path_factory.mktemp("customers"), np.random.default_rng(0), 200
    table = pd.DataFrame(
        {
            "income": np.round(rng.lognormal(10, 1.8, n)),
            "joined": rng.choice(pd.date_range("2023-01-01", periods=700), n),
            "discount": [f"{k}%" for k in rng.integers(0, 40, n)],
            "smoker": rng.choice(["yes", "no"], n),
            "insured": rng.choice([True, False], n),
            "hertz": np.round(1.4204e9 + rng.normal(0, 300, n)),
        }
    )
    risk = np.log(table["income"]) - 10 + (table["smoker"] == "yes") + rng.normal(0, 1, n)
    table.assign(churn=np.where(risk > 1.5, "left", "stayed")).to_csv(folder / "t.csv", index=False)
    options = "--target churn --models ls-qsvm,logistic --repeats 1 --jobs 1 --out"
    line = ["compare", str(folder / "t.csv"), *options.split(), str(folder / "out")]
    assert CliRunner().invoke(app, line).exit_code == 0
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return q.load(folder / "out/models/ls-qsvm.qv")


def answers(page):
    return page.locator("#prediction").inner_text(), page.locator("#logistic").inner_text()


def field(page, name):
    return page.locator("label", has_text=name).locator("input, select")


def test_typed_values_give_the_answers_of_both_saved_models(folder, model, page_of):
    page, typed = page_of(model), pd.read_csv(folder / "t.csv", dtype=str)[:25]
    rows = read_table(folder / "t.csv", target="churn").X[:25]
    rival = q.load(folder / "out/models/logistic.qv")
    expected = list(zip(model.predict(rows), rival.predict(rows), strict=True))
    assert len(set(expected)) > 1
    for row, both in zip(typed.to_dict("records"), expected, strict=True):
        for name in ("income", "joined", "discount", "hertz"):
            field(page, name).fill(row[name])
        field(page, "smoker").select_option(label=row["smoker"])
        field(page, "insured").select_option(label=row["insured"].lower())
        assert answers(page) == both


def test_fields_read_as_the_file_did_and_take_any_value(model, page_of):
    page = page_of(model)
    hints = page.locator(".field small").all_inner_texts()
    assert "The usual training range is about 0% to 39%." in hints
    assert any("about 2022-12-" in hint or "about 2023-01-" in hint for hint in hints)
    assert any("about 1420399" in hint and "to 1420400" in hint for hint in hints)
    for income, answer in (("2253", "stayed"), ("900000000", "left")):
        field(page, "income").fill(income)
        assert answers(page)[1] == answer
    assert "outside the usual training range" in page.locator(".outside").inner_text()
    assert page.get_by_role("slider", name="income").count() == 1


def test_after_back_the_answer_is_for_the_values_shown(model, page_of):
    page = page_of(model)
    field(page, "income").fill("900000000")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("() => document.getElementById('prediction').textContent")
    found, income = answers(page), field(page, "income").input_value()
    field(page, "income").fill("1")
    field(page, "income").fill(income)
    assert answers(page) == found


def test_the_figures_and_the_hash_are_those_of_the_comparison(folder, model, page_of):
    page, table = page_of(model), q.load_results(folder / "out").table
    for heading, score in zip(
        page.locator("#evaluation h3").all_inner_texts(), table["score"], strict=True
    ):
        assert f"balanced accuracy {score:.3f}" in heading
    digest = hashlib.sha256((folder / "t.csv").read_bytes()).hexdigest()
    assert f"t.csv has SHA-256 {digest}" in page.locator("body").inner_text()


def test_training_rows_are_not_called_held_out(folder, model, page_of):
    data = read_table(folder / "t.csv", target="churn")
    assert "Held-out" not in page_of(model, (data.X, data.y)).locator("body").inner_text()
    mixed = data.X.assign(income=data.X["income"] + (np.arange(200) < 30))
    evaluation = json.loads(exported(model, "json", (mixed, data.y)))["evaluation"]
    assert (evaluation["held_out"], np.sum(evaluation["rule"])) == (True, 30)


def test_the_pad_ignores_a_tap_and_a_second_finger_and_clears_at_once(page_of, rng):
    images = rng.uniform(0, 255, (40, 28, 28))
    images[:20, :14] /= 3
    page = page_of(
        q.LeastSquaresQSVM().fit(pixel_ratios(images), [6] * 20 + [9] * 20), has_touch=True
    )
    box, device = page.locator("#pad").bounding_box(), page.context.new_cdp_session(page)

    def touch(kind, *places):
        points = [
            {"id": k, "x": box["x"] + x * box["width"], "y": box["y"] + y * box["width"]}
            for k, (x, y) in enumerate(places)
        ]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    page.tap("#pad")
    assert answers(page)[0] == "…"
    for _ in range(5):
        page.evaluate("clearPad()")
        touch("touchStart", (0.2, 0.1))
        touch("touchStart", (0.2, 0.1), (0.9, 0.5))
        for down in (0.3, 0.6, 0.9):
            touch("touchMove", (0.2, down), (0.9, 1 - down))
        touch("touchEnd")
        page.wait_for_function("() => '69'.includes(element('prediction').textContent)")
        assert page.evaluate("Math.max(...strokes.flat().map(point => point[0]))") < 0.25
        page.tap("#clear")
        assert answers(page)[0] == "…"
