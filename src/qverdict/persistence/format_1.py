"""Read format 1, which held module paths and ``vars()`` in the archive format of skops.

The schema is read as data, so none of the types that it names needs to exist any more.
"""

import json
from dataclasses import dataclass, replace
from typing import Any
from zipfile import ZipFile

import numpy as np

from qverdict.backends import resolve
from qverdict.errors import InputError
from qverdict.persistence.migrations import migrated
from qverdict.persistence.objects import foreign_object, own_object, read_circuit, storable_named
from qverdict.persistence.scikit_learn import is_kept, parameter_defaults
from qverdict.persistence.tree_ensemble import as_ensemble
from qverdict.persistence.trees import holds_trees, needs_real_trees
from qverdict.persistence.trust import Trust
from qverdict.persistence.values import CONTAINERS, object_array, read_array, read_sparse
from qverdict.storable import Storable

Node = dict[str, Any]


_NAMES = {
    "backends.cost.Cost": "cost",
    "backends.exact.Exact": "exact",
    "backends.noise.Noise": "noise",
    "backends.noisy.Noisy": "noisy",
    "backends.shots.Shots": "shots",
    "comparison.predictor.TablePredictor": "table-predictor",
    "fock.network.Network": "photonic-network",
    "models.amplitudes.Amplitudes": "displacement-encoding",
    "models.boosting.BoostedTrees": "boosted-trees",
    "models.calibration.Calibration": "pairwise-calibration",
    "models.cvqnn.CVQNNRegressor": "cvqnn-regressor",
    "models.heads.LinearHead": "linear-readout",
    "models.heads.ParityHead": "parity-readout",
    "models.kernels.QuantumKernel": "fidelity-kernel",
    "models.least_squares.LeastSquaresQSVM": "least-squares-qsvm",
    "models.projected.ProjectedKernel": "projected-kernel",
    "models.prototypes.PrototypeRule": "prototype-rule",
    "models.qbmlp.QBMLPRegressor": "qbmlp-regressor",
    "models.scaling.Scaler": "scaler",
    "models.six_numbers.SixNumbers": "two-mean-rule",
    "models.steps.ModularRandomiser": "modular-randomiser",
    "models.steps.NearBoundary": "near-boundary",
    "models.svc.QuantumSVC": "quantum-svc",
    "models.svm.Machine": "svm-solution",
    "models.svr.QuantumSVR": "quantum-svr",
    "models.table_encoder.TableEncoder": "table-encoder",
    "models.variational.VariationalClassifier": "variational-classifier",
}
"""Each class's name in format 2, by its path under ``qverdict.`` in format 1."""

_RENAMED_ATTRIBUTES = {
    ("cvqnn-regressor", "amplitudes_"): "encoding_",
    ("quantum-svc", "machine_"): "solution_",
    ("quantum-svr", "machine_"): "solution_",
    ("variational-classifier", "head_"): "readout_",
}

_MARK = "qverdict stored"
_OBJECTS = ("ObjectNode", "TreeNode", "LossNode", "ConstructorFromReduceNode")
_SEQUENCES = {"ListNode": list, "TupleNode": tuple, "SetNode": set}


@dataclass(frozen=True)
class Format1Reader:
    archive: ZipFile
    skops: ZipFile
    trust: Trust
    objects: str = "converted"
    """How objects are read: "converted"; "real", in a model that needs its own trees; or "state",
    as dictionaries."""

    def model(self) -> Any:
        return self._read(json.loads(self.skops.read("schema.json")))

    def _read(self, node: Node) -> Any:
        loader, content = node["__loader__"], node.get("content", [])
        if loader in _SEQUENCES:
            return _SEQUENCES[loader](map(self._read, content))
        if loader in _OBJECTS:
            return self._object(node)
        match loader:
            case "JsonNode":
                return json.loads(content)
            case "DictNode":
                return self._dictionary(node)
            case "DefaultDictNode":
                return self._read(content["main"])
            case "SliceNode":
                return slice(content["start"], content["stop"], content["step"])
            case "BytesNode":
                return self.skops.read(node["file"])
            case "NdArrayNode" if "file" in node:
                array = read_array(self.skops.read(node["file"]))
                return array if node["__class__"] == "ndarray" else array[()]
            case "NdArrayNode":
                items, shape = list(map(self._read, content)), self._read(node["shape"])
                for _ in shape[1:]:
                    items = [item for row in items for item in row]
                return object_array(items, shape)
            case "MaskedArrayNode":
                return CONTAINERS["masked"]([self._read(content[k]) for k in ("data", "mask")])
            case "SparseMatrixNode":
                return read_sparse(self.skops.read(node["file"]))
            case "DTypeNode":
                return CONTAINERS["dtype"]([self._read(content)])
            case "RandomStateNode":
                return CONTAINERS["random-state"]([self._read(content)])
            case "RandomGeneratorNode":
                return CONTAINERS["generator"]([self._read(content["bit_generator"])])
            case "FunctionNode" | "TypeNode":
                return self.trust.find(_path(node))
            case "MethodNode":
                self.trust.vouched(f"{_path(content['obj'])}.{content['func']}")
                return getattr(self._read(content["obj"]), content["func"], None)
            case "PartialNode" | "OperatorFuncNode":
                make = self.trust.vouched(_path(node))
                if loader == "OperatorFuncNode":
                    return make and make(*self._read(node["attrs"]))
                function, args, keywords = (
                    self._read(content[k]) for k in ("func", "args", "kwds")
                )
                return make and make(function, *args, **keywords)
        raise ValueError(f"{loader} is not a part of format 1")

    def _dictionary(self, node: Node) -> Any:
        # JSON made text of every key.
        textual = [kind["__class__"] in ("str", "str_") for kind in node["key_types"]["content"]]
        found = {
            key if is_text else json.loads(key): self._read(value)
            for is_text, (key, value) in zip(textual, node["content"].items(), strict=True)
        }
        if found.get(_MARK) == "circuit":
            content = self.archive.read(f"circuits/{found['number']}.qpy")
            return read_circuit(content, found.get("roles"))
        if found.get(_MARK) == "backend":
            backend: Any = resolve(found["name"])
            return replace(backend, max_qubits=found.get("max_qubits", backend.max_qubits))
        return CONTAINERS["bunch"](list(found.items())) if node["__class__"] == "Bunch" else found

    def _object(self, node: Node) -> Any:
        parts = node.get("content", {}).get("content")
        if self.objects == "state":
            return self._read(node["content"]) if isinstance(parts, dict) else None
        own_name = _NAMES.get(_path(node).removeprefix("qverdict."))
        if node["__loader__"] != "ObjectNode":
            reduced = node["__loader__"] == "ConstructorFromReduceNode"
            arguments = self._read(node["content"] if reduced else node["__reduce__"]["args"])
            kind = self.trust.vouched(_path(node))
            state = None if reduced else self._read(node["content"])
            return kind and foreign_object(kind, state, arguments)
        kind = _storable(own_name).kind if own_name else self.trust.find(_path(node))
        if not isinstance(parts, dict):
            return kind and foreign_object(kind, "content" in node and self._read(node["content"]))
        if self.objects == "converted" and holds_trees(kind, parts):
            as_state, settings = replace(self, objects="state"), parameter_defaults(kind)
            state = {n: (self if n in settings else as_state)._read(p) for n, p in parts.items()}
            return as_ensemble(kind, state)
        inner = replace(self, objects="real") if needs_real_trees(kind) else self
        state = {n: inner._read(p) for n, p in parts.items() if is_kept(kind or object, n)}
        if self.trust.refused:
            return None
        return _migrated(own_name, state) if own_name else foreign_object(kind, state)


def _path(node: Node) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _storable(own_name: str) -> Storable:
    return storable_named(migrated(own_name, {})[0])


def _migrated(own_name: str, state: dict[str, Any]) -> Any:
    storable = _storable(own_name)
    state = {_RENAMED_ATTRIBUTES.get((own_name, name), name): part for name, part in state.items()}
    # Format 1 emptied whatever was called "callback", a column too.
    if state.get("categories_", {}).get("callback", ()) is None:
        raise InputError(
            "The release that saved this model lost the categories of its column 'callback'. "
            "Run the comparison again."
        )
    if state.get("fills_", {}).get("callback", 0) is None:
        state["fills_"]["callback"] = np.nan
    state = migrated(own_name, state)[1]
    extra = state.keys() - {*parameter_defaults(storable.kind), *storable.attributes}
    model = own_object(storable.name, {name: state[name] for name in state.keys() - extra})
    vars(model).update({name: state[name] for name in extra - {"_n_features_out"}})
    return model
