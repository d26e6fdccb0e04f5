"""Read what `writer` wrote."""

import json
from dataclasses import dataclass, replace
from types import MethodType
from typing import Any
from zipfile import ZipFile

from qverdict.backends import resolve
from qverdict.persistence.objects import foreign_object, own_object, read_circuit
from qverdict.persistence.trust import Trust
from qverdict.persistence.values import CONTAINERS, object_array, read_array, read_sparse


@dataclass(frozen=True)
class Reader:
    archive: ZipFile
    trust: Trust

    def model(self) -> Any:
        return self._read(json.loads(self.archive.read("model.json")))

    def _read(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self._read(item) for item in node]
        if not isinstance(node, dict):
            return node
        content = self.archive.read(node["file"]) if "file" in node else b""
        match node["type"]:
            case "array":
                return read_array(content)
            case "scalar":
                return read_array(content)[()]
            case "sparse":
                return read_sparse(content)
            case "bytes":
                return content
            case "object-array":
                return object_array(self._read(node["items"]), node["shape"])
            case "circuit":
                read = node.get("measured"), self._read(node.get("observables"))
                return read_circuit(content, node.get("roles"), *read)
            case "device":
                backend: Any = resolve(node["name"])
                return replace(backend, max_qubits=node["max_qubits"])
            case "definition":
                return self.trust.find(node["name"])
            case "method":
                owner, function = self._read(node["owner"]), self.trust.vouched(node["name"])
                return None if self.trust.refused else MethodType(function, owner)
            case "qverdict":
                return own_object(node["name"], self._state(node))
            case "object":
                arguments, state = self._read(node.get("arguments")), self._state(node)
                kind = (self.trust.find if arguments is None else self.trust.vouched)(node["name"])
                return None if self.trust.refused else foreign_object(kind, state, arguments)
        return CONTAINERS[node["type"]](self._read(node["items"]))

    def _state(self, node: dict[str, Any]) -> Any:
        if "raw_state" in node:
            return self._read(node["raw_state"])
        return {name: self._read(part) for name, part in node["state"].items()}
