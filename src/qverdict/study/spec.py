"""The study file. docs/studies.md describes each key."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from qverdict.comparison.compare import OPTIONS
from qverdict.datasets import Dataset
from qverdict.errors import InputError
from qverdict.options import READING, Options, in_study

T = TypeVar("T")
NonEmpty = Annotated[list[T], Field(min_length=1)]
ThreeOrMore = Annotated[list[T], Field(min_length=3)]
Splits = Any
"""A `cv` as `compare` takes it, a scikit-learn splitter's name, or a table with its arguments."""


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = "".join(
                    f" Did you mean '{k}'?" for k in get_close_matches(key, cls.model_fields, 1)
                )
                raise ValueError(
                    f"'{key}' is not a key.{close} Keys: {', '.join(cls.model_fields)}"
                )
        return given


def _keys_for(options: Options) -> Any:
    """Return a base class that has a key for each option."""
    fields: dict[str, Any] = {}
    for name, option in options.items():
        low, high = option.between or (None, None)
        fields[name] = option.type, Field(option.default, ge=low, le=high, gt=option.above)
    return create_model("Keys", __base__=_Keys, **fields)


_DataOptions: Any = _keys_for(in_study(OPTIONS, "data") | dict(READING))
_ProtocolOptions: Any = _keys_for(in_study(OPTIONS, "protocol"))


class Data(_DataOptions):
    source: Any
    """A file or a built-in name; from Python also a `Dataset`, or a pair (X, y)."""
    name: str | None = None
    target: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    cv: Splits | None = None
    kernel: Any = None
    features: Any = None
    predictions: Any = None
    """Results from elsewhere for this data set, as `Precomputed` takes them."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"source": given}

    @field_validator("source")
    @classmethod
    def _is_data(cls, given: Any) -> Any:
        if not (
            isinstance(given, str | os.PathLike | Dataset)
            or (isinstance(given, tuple) and len(given) == 2)
        ):
            raise ValueError("give a file, a built-in name, a Dataset or a pair (X, y)")
        return os.fspath(given) if isinstance(given, os.PathLike) else given

    @property
    def label(self) -> str:
        source = (
            "X" if isinstance(self.source, tuple) else getattr(self.source, "name", self.source)
        )
        return self.name or " ".join([source, *map(str, self.options.values())])

    @property
    def reading(self) -> dict[str, Any]:
        """The options for `read_table` that the entry gives."""
        return self.model_dump(include=set(READING), exclude_none=True)

    @property
    def problem_options(self) -> dict[str, Any]:
        """The options for `make_problem`."""
        return {name: getattr(self, name) for name in in_study(OPTIONS, "data")}


class Model(_Keys):
    model: Any = None
    """A built-in model's name or a scikit-learn class's; from Python, what `compare` takes."""
    circuit: Any = None
    circuit_as: str | None = None
    observables: Any = None
    name: str | None = None
    grid: dict[str, NonEmpty[Any]] | None = None
    params: dict[str, Any] = {}
    max_circuits: int | None = None
    tune: bool = True
    scalings: NonEmpty[Literal["standard", "log", "unit", "periodic", "none"]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        if isinstance(given, tuple) and len(given) == 2:
            return {"name": given[0], "model": given[1]}
        return given if isinstance(given, dict) else {"model": given}

    @model_validator(mode="after")
    def _is_one_model(self) -> Self:
        if (self.model is None) == (self.circuit is None):
            raise ValueError("give either 'model' or 'circuit', but not both")
        return self


class Protocol(_ProtocolOptions):
    preprocess: Any = None
    """From Python, what `compare` takes."""
    cv: Splits | None = None


class LearningCurve(_Keys):
    rows: NonEmpty[Annotated[int, Field(ge=6)]]


class Volatility(_Keys):
    splits: Annotated[int, Field(ge=3, le=300)] = 30


class Drift(_Keys):
    train: Data
    test: NonEmpty[Data]


class Timing(_Keys):
    models: list[Literal["qsvm", "projected-qsvm", "vqc"]] = ["qsvm", "vqc"]
    rows: ThreeOrMore[Annotated[int, Field(ge=10, le=10_000)]] | None = None
    qubits: ThreeOrMore[Annotated[int, Field(ge=1)]] | None = None

    @model_validator(mode="after")
    def _varies_something(self) -> Self:
        if not (self.rows or self.qubits):
            raise ValueError("give rows, qubits or both")
        return self


class Study(_Keys):
    name: str | None = None
    data: list[Data] = []
    preprocessing: NonEmpty[str] = ["none"]
    models: NonEmpty[Model] | None = None
    backends: NonEmpty[Any] = ["exact"]
    seeds: NonEmpty[Annotated[int, Field(ge=0)]] = [0]
    protocol: Protocol = Protocol()
    learning_curve: LearningCurve | None = None
    volatility: Volatility | None = None
    drift: Drift | None = None
    timing: Timing | None = None

    @field_validator("data", "models", mode="before")
    @classmethod
    def _listed(cls, given: Any, info: ValidationInfo) -> Any:
        """Accept a dict of entries by name, and give a bare pair (X, y) a name."""
        if isinstance(given, dict) and not given.keys() & {"source", "model", "circuit"}:
            key = "source" if info.field_name == "data" else "model"
            return [
                {"name": name, **(each if isinstance(each, dict) else {key: each})}
                for name, each in given.items()
            ]
        if info.field_name == "models":
            return given.split(",") if isinstance(given, str) else given
        if not isinstance(given, list):
            return given
        return [
            {"name": f"data {k}", "source": each} if isinstance(each, tuple) else each
            for k, each in enumerate(given, start=1)
        ]

    @field_validator("data", "preprocessing", "backends", "seeds")
    @classmethod
    def _each_once(cls, items: list) -> list:
        labels = [getattr(item, "label", item) for item in items]
        for label in labels:
            if labels.count(label) > 1:
                raise ValueError(
                    f"{label!r} is listed twice. Remove one, or give two such data sets different "
                    "names"
                )
        return items

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.data and (
            self.learning_curve or self.volatility or not (self.drift or self.timing)
        ):
            raise ValueError("the key 'data' is missing")
        return self


def read_study(path: str | os.PathLike | None, keys: Mapping[str, Any] | None = None) -> Study:
    """Read and validate a study. `keys` replace the keys of the file."""
    try:
        stored = tomllib.loads(Path(path).read_text("utf-8-sig")) if path else {}
        return Study.model_validate({**stored, **(keys or {})})
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error
    except ValidationError as error:
        faults = [
            f"{_key_path(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        ]
        raise InputError("\n".join([f"{path or 'The study'} has mistakes.", *faults])) from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def _key_path(place: tuple) -> str:
    """Write the place of a mistake as data[2].target, counting from 1."""
    parts = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place]
    return "".join(parts).removeprefix(".") or "At the top"
