import pytest
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from qverdict import Precomputed, compare, load_results, run_study
from qverdict.errors import InputError

HERE = {"n_jobs": 1, "timeout": None, "refit": False, "repeats": 1}
X, y = make_moons(150, noise=0.2, random_state=0)


def test_each_size_trains_on_so_many_rows_and_tests_on_the_same(tmp_path):
    result = compare(X, y, "qsvm,logistic", sizes="100, 12", out=tmp_path, **HERE)
    small, large = result.summary.by_size
    assert (small.n_rows, large.n_rows, small.confidence) == (12, 100, 0.975)
    assert small.sides["quantum"].estimate < large.sides["quantum"].estimate
    assert result.difference == compare(X, y, "qsvm,logistic", **HERE).difference
    study = run_study(
        data=[(X, y)],
        models=["qsvm", "logistic"],
        protocol={"repeats": 1, "timeout": None, "sizes": [12, 100]},
        learning_curve={"rows": [12]},
        n_jobs=1,
    )
    assert study.summary.cells[0].by_size == result.summary.by_size
    assert load_results(tmp_path).summary.by_size == result.summary.by_size
    for page in (result.to_html(), study.to_html()):
        assert "Training sizes" in page
    assert "samples of 12 and 100 of each split" in result.to_html()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [20, 121]}, "asks for 121 training rows, and a split has only 120"),
        ({"sizes": [0.5]}, "whole number of at least 6"),
        ({"sizes": "20,many"}, "not 'many'"),
        ({"positive_control": True}, "Add qsvm"),
    ],
)
def test_a_mistake_is_refused_before_any_folder_is_made(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        compare(X, y, "vqc,logistic", out=tmp_path / "out", **options, **HERE)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("models", ["qsvm,rbf-svm,forest", "qsvr,rbf-svr,forest"])
def test_a_planted_win_is_found_and_leaves_the_real_verdict_alone(models, rng):
    table = rng.normal(size=(300, 3))
    target = table[:, 0] + rng.normal(size=300)
    target = target if "qsvr" in models else target > 0
    result = compare(table, target, models, positive_control=True, **HERE)
    plain = compare(table, target, models, **HERE)
    assert (result.verdict, result.difference) == (plain.verdict, plain.difference)
    assert result.sentence == plain.sentence
    assert result.summary.positive_control.verdict == "quantum_better" != result.verdict
    assert "planted" in str(result)


def test_a_kernel_that_is_really_gaussian_cannot_win_even_on_planted_labels():
    gaussian = Precomputed("device", kernel=rbf_kernel(scale(X), gamma=1.0))
    result = compare(X, y, [gaussian, "rbf-svm"], positive_control=True, **HERE)
    assert result.summary.positive_control.verdict != "quantum_better"
    assert "found no quantum win" in " ".join(result.summary.notes)
