import io
import json
import os
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit_aer.noise import NoiseModel, depolarizing_error
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import qverdict as q
from qverdict.backends import IBM, Noisy
from qverdict.errors import InputError, NewRowsWarning
from qverdict.estimators.low_rank_svm import LowRankSVM
from qverdict.models.registry import CLASSIFIERS, REGRESSORS
from qverdict.persistence.model_file import FORMAT, to_bytes
from qverdict.storable import STORABLE

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, y = load_iris().data[::3, 1:3], load_iris().target[::3]


def own_noise():
    model = NoiseModel()
    model.add_all_qubit_quantum_error(depolarizing_error(0.05, 2), "cx")
    return Noisy(model)


MODELS = [
    *(contender.estimator for contender in (*CLASSIFIERS, *REGRESSORS)),
    q.QuantumSVC(zz_feature_map(2), probability=True, backend="shots:100"),
    q.QuantumSVC(backend=Noisy("yorktown", 500, mitigation="readout"), bandwidth=0.2, C=1),
    q.QuantumSVC(backend=own_noise(), bandwidth=0.2, C=1),
    q.VariationalClassifier("zz", efficient_su2(2), max_iter=3, callback=lambda *_: None),
    q.LeastSquaresQSVM(3),
    q.QuantumSVC(n_landmarks=10),
    LowRankSVM(SVC()),
    make_pipeline(q.ModularRandomiser(), q.QuantumKernel(), SVC(kernel="precomputed")),
    SVC(kernel=q.ProjectedKernel()),
    GridSearchCV(q.QuantumSVC(bandwidth=0.1), {"C": [1, 2]}, cv=2),
]


def values(model):
    return getattr(model, "decision_function", model.predict)(X)


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


@pytest.fixture
def path(tmp_path):
    q.save(q.QuantumSVC(zz_feature_map(2)).fit(X, y), tmp_path / "m.qv")
    return tmp_path / "m.qv"


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.filterwarnings("ignore::qverdict.errors.ConcentrationWarning")
def test_a_loaded_model_gives_identical_values(model, tmp_path):
    model = clone(model).fit(X, y)
    q.save(model, tmp_path / "m.qv")
    assert (values(q.load(tmp_path / "m.qv")) == values(model)).all()


def test_a_quantum_model_that_loses_an_attribute_is_refused(monkeypatch, tmp_path):
    model = q.QuantumSVC(bandwidth=0.2, C=1).fit(X, y)
    kept = STORABLE["scaler"]
    monkeypatch.setitem(STORABLE, "scaler", replace(kept, attributes=kept.attributes[:2]))
    with pytest.raises(InputError, match=r"QuantumSVC\.predict fails"):
        q.save(model, tmp_path / "m.qv")


def test_it_loads_in_a_new_process(path):
    model = f"qverdict.load({str(path)!r})"
    code = f"import qverdict; print({model}.decision_function({X.tolist()}).tolist())"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert json.loads(printed) == values(q.load(path)).tolist()


def test_a_device_is_kept_without_its_service_or_budget(tmp_path):
    class Service:
        token = "very-secret"

    q.save(
        q.QuantumSVC(backend=IBM("ibm_x", 99, budget=10**6, service=Service())), tmp_path / "m.qv"
    )
    with zipfile.ZipFile(tmp_path / "m.qv") as archive:
        assert not any(b"very-secret" in archive.read(name) for name in archive.namelist())
    backend = q.load(tmp_path / "m.qv").backend
    assert (backend.name, backend.budget, backend.service) == ("ibm:ibm_x:99", 0, None)


class Mine(BaseEstimator):
    pass


@pytest.mark.parametrize(
    ("model", "name"),
    [(FunctionTransformer(os.getcwd), f"{os.name}.getcwd"), (Mine(), f"{__name__}.Mine")],
)
def test_save_and_load_both_refuse_foreign_code_unless_it_is_trusted(model, name, tmp_path):
    with pytest.raises(InputError, match=f"could run code.*{name}"):
        q.save(model, tmp_path / "m.qv")
    assert not list(tmp_path.iterdir())
    q.save(model, tmp_path / "m.qv", trusted=[name])
    with pytest.raises(InputError, match=f"could run code.*{name}"):
        q.load(tmp_path / "m.qv")
    assert type(q.load(tmp_path / "m.qv", trusted=[name])) is type(model)


def test_what_no_file_can_name_is_refused_when_saving(tmp_path):
    with pytest.raises(InputError, match="lambda"):
        q.save(FunctionTransformer(lambda rows: rows), tmp_path / "m.qv")


@pytest.mark.parametrize(
    "node",
    [
        {"type": "object", "name": "pathlib.Path", "arguments": ["x"], "state": {}},
        {"type": "object", "name": "sklearn.svm.SVC", "arguments": [], "state": {}},
        {"type": "definition", "name": "sklearn.datasets.fetch_openml"},
        {"type": "definition", "name": "sklearn.pipeline.deepcopy"},
        {"type": "definition", "name": "numpy.load"},
        {"type": "object", "name": "sklearn.tree._tree.Tree", "state": {}},
    ],
    ids=lambda node: node["name"],
)
def test_a_file_cannot_reach_beyond_models(path, node):
    rewritten(path, "model.json", lambda _: json.dumps(node))
    with pytest.raises(InputError, match="could run code"):
        q.load(path)


def test_a_tree_that_points_outside_itself_is_refused(tmp_path):
    def spoil(content):
        changed = io.BytesIO()
        np.save(changed, np.load(io.BytesIO(content)) * 10**6)
        return changed.getvalue()

    q.save(HistGradientBoostingRegressor(max_iter=2).fit(X, y), path := tmp_path / "m.qv")
    with zipfile.ZipFile(path) as archive:
        trees = json.loads(archive.read("model.json"))["state"]["trees_"]["state"]
    rewritten(path, trees["left"]["file"], spoil)
    with pytest.raises(InputError, match="damaged"):
        q.load(path)


@pytest.mark.parametrize("column", ["callback", "type", "qverdict stored"])
@pytest.mark.parametrize("text", [False, True])
def test_a_columns_name_is_never_a_word_of_the_format(column, text):
    table = pd.DataFrame({column: np.array(["a", "b", "c"])[y] if text else y + X[:, 0] / 9})
    model = q.compare(table, y, ["logistic"], repeats=1, n_jobs=1, timeout=None).best("classical")
    assert (model.predict(table) == y).all()
    with pytest.warns(NewRowsWarning, match="Every feature is missing"):
        assert len(model.predict(table.assign(**{column: np.nan}))) == len(y)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.filterwarnings("ignore::qverdict.errors.ConcentrationWarning")
def test_a_file_names_no_module_of_ours_and_no_private_type(model):
    with zipfile.ZipFile(io.BytesIO(to_bytes(clone(model).fit(X, y)))) as archive:
        names = re.findall(r'"name": "([^"]*)"', archive.read("model.json").decode())
    assert names
    assert not [name for name in names if name.startswith("qverdict") or "._" in name]


@pytest.mark.parametrize("contender", [*CLASSIFIERS, *REGRESSORS], ids=lambda c: c.name)
def test_every_fitted_attribute_is_declared(contender, tmp_path):
    model = clone(contender.estimator).fit(X, y)
    q.save(model, tmp_path / "m.qv")
    if contender.family != "classical":
        assert vars(q.load(tmp_path / "m.qv")).keys() == vars(model).keys() - {"_resolved"}


def test_a_newer_file_is_refused(path):
    rewritten(path, "manifest.json", lambda _: json.dumps({"format": FORMAT + 1}))
    with pytest.raises(InputError, match="newer qverdict"):
        q.load(path)


def test_a_circuit_in_an_unsafe_version_is_refused(path):
    rewritten(path, "circuits/0.qpy", lambda content: content[:6] + bytes([10]) + content[7:])
    with pytest.raises(InputError, match="QPY that can run code"):
        q.load(path)


def test_damage_is_refused(path):
    whole, array = path.read_bytes(), io.BytesIO()
    np.savez(array, X)
    flipped = whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]
    for content in (b"", whole[: len(whole) // 2], flipped, array.getvalue()):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged, or is not a qverdict model"):
            q.load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        q.save(q.QuantumSVC(), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]
