"""Whole comparisons on images, with their reports and saved models."""

import io
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from qiskit.circuit.library import zz_feature_map
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from typer.testing import CliRunner

from qverdict import compare, load, load_results
from qverdict.cli import app
from qverdict.datasets.form import Form
from qverdict.kinds.images import Images

QUICK = {"n_jobs": 1, "timeout": None, "cv": 2}


@pytest.fixture(scope="module")
def folder(digits, tmp_path_factory):
    out = tmp_path_factory.mktemp("images")
    compare(digits[0], np.char.add("<b>$", digits[1].astype(str)), out=out, **QUICK)
    return out


def test_every_default_model_learns_and_the_control_runs(folder):
    summary = load_results(folder).summary
    scores = {model.name: model.score for model in summary.models if not model.is_baseline}
    assert {"quanvolution", "qsvm", "random-filters", "patch-filters", "pca-svm"} <= scores.keys()
    assert min(scores.values()) > 0.8
    assert summary.over_control is not None
    assert any("reduced to 16 principal components" in text for text in summary.departures)


def test_the_report_shows_images_that_each_side_got_wrong(folder, digits):
    summary, (X, y) = load_results(folder).summary, digits
    assert summary.wrong_images.keys() == {"quantum", "classical"}
    for image in [image for side in summary.wrong_images.values() for image in side]:
        assert b64decode(image.pixels) == X[image.row].tobytes()
        assert summary.classes[int(image.truth)] == f"<b>${y[image.row]}"
        assert image.truth != image.prediction
    page = (folder / "report.html").read_text("utf-8")
    assert f"index {summary.wrong_images['quantum'][0].row}<" in page
    assert "true: &lt;b&gt;$" in page


def test_copies_stay_on_one_side_of_a_split(rng):
    originals = rng.integers(256, size=(50, 8, 8), dtype=np.uint8)
    X = np.concatenate([originals, np.roll(originals, 1, axis=2), originals[:, ::-1]])
    y, order = np.tile(np.arange(50) % 2, 3), rng.permutation(150)
    options = {"n_jobs": 1, "timeout": None, "repeats": 1, "folds": 2, "refit": False}
    kept, split = (
        compare(X[order], y[order], ["patch-filters"], split_copies=flag, **options).summary
        for flag in (False, True)
    )
    assert [(s.kind, s.count) for s in kept.findings.leakage.safeguards] == [("near-copies", 100)]
    assert kept.models[0].score < split.models[0].score - 0.05


def test_a_bare_circuit_in_a_regression_on_pytorchs_layout(digits, tmp_path):
    X = digits[0][:, None] / 255
    y = X[:, 0, :4].mean(axis=(1, 2))
    models = [("mine", zz_feature_map(4, reps=1)), "patch-filters"]
    result = compare(X, y, models, out=tmp_path, **QUICK)
    assert "120 images of 8 x 8 pixels" in repr(result)
    assert "Its circuit ran as a quanvolution." in " ".join(result.summary.notes)
    errors = [abs(i.truth - i.prediction) for i in result.summary.wrong_images["quantum"]]
    assert errors == sorted(errors, reverse=True)
    for file in result.summary.saved.values():
        assert load(tmp_path / file).score(X, y) > 0.7


def test_a_pipeline_gets_the_images_as_they_were_given(digits):
    def second_colour(images):
        return images[:, 1].reshape(len(images), 64)

    own = make_pipeline(FunctionTransformer(second_colour), LogisticRegression())
    X = np.stack([0 * digits[0], digits[0], 0 * digits[0]], axis=1)
    assert compare(X, digits[1], [own], refit=False, **QUICK).table["score"][0] > 0.8


def test_the_command_predicts_a_folder_and_one_file(folder, digits, tmp_path):
    for k, image in enumerate(digits[0][:12]):
        Image.fromarray(image).convert("RGB").save(tmp_path / f"{k}.png")
    for file in load_results(folder).summary.saved.values():
        expected = load(folder / file).predict(digits[0][:12]).tolist()
        for data, rows in ((tmp_path, slice(None)), (tmp_path / "3.png", slice(3, 4))):
            done = CliRunner().invoke(app, ["predict", str(folder / file), str(data)])
            table = pd.read_csv(io.StringIO(done.stdout))
            assert table["prediction"].tolist() == expected[rows]
            assert table["file"].tolist() == [f"{k}.png" for k in range(12)][rows]


def test_the_methods_say_which_models_saw_shrunk_images():
    kind = Images(Form("images", (3, 50, 70)))
    models = [m for m in kind.models("regression") if m.name in ("qsvr", "rbf-svr", "knn")]
    assert [(r.kind, r.names, r.count) for r in kind.departures(models)] == [
        ("shrunk images", ["qsvr"], 32),
        ("reduced by pca", ["qsvr"], 16),
        ("shrunk images", ["rbf-svr"], 64),
    ]


def test_the_positive_control_runs_both_sides_on_colour_images(digits):
    X, y = np.stack([digits[0]] * 3, axis=3), digits[1] == 3
    found = compare(X, y, ["qsvm", "random-filters"], positive_control=True, refit=False, **QUICK)
    control = found.summary.positive_control
    assert (control.model, control.sides.keys()) == ("qsvm", {"quantum", "classical"})
