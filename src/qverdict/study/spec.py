"""The study file. docs/studies.md describes each key."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from qverdict.errors import InputError

Count = Annotated[int, Field(ge=1)]
Splits = int | str | dict[str, Any] | list[list[list[int]]]
"""A number of folds; a scikit-learn splitter's name, or a table with its arguments; or pairs."""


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


class Data(_Keys):
    source: str
    name: str | None = None
    target: str | None = None
    task: Literal["classification", "regression"] | None = None
    options: dict[str, Any] = {}
    positive: str | int | float | bool | None = None
    cv: Splits | None = None
    group: str | None = None
    group_pattern: str | None = None
    split_copies: bool = False
    test: str | None = None
    split: str | None = None
    time: str | None = None
    day_first: bool | None = None
    drop: list[str] | None = None
    keep: list[str] | None = None
    text: list[str] | None = None
    missing: list[str] | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    encoding: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str) else given

    @property
    def label(self) -> str:
        return self.name or " ".join([self.source, *map(str, self.options.values())])

    @property
    def reading(self) -> dict[str, Any]:
        return self.model_dump(
            exclude={
                "source",
                "name",
                "target",
                "task",
                "options",
                "positive",
                "cv",
                "group_pattern",
                "split_copies",
            }
        )


class Model(_Keys):
    model: str
    name: str | None = None
    params: dict[str, Any] = {}
    tune: bool = True
    scalings: Annotated[list[Literal["standard", "log", "none"]], Field(min_length=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given


class Protocol(_Keys):
    metric: str | None = None
    cv: Splits | None = None
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    margin: Annotated[float, Field(ge=0)] | None = None
    timeout: Annotated[float, Field(gt=0)] = 600


class LearningCurve(_Keys):
    rows: Annotated[list[Annotated[int, Field(ge=6)]], Field(min_length=1)]


class Volatility(_Keys):
    splits: Annotated[int, Field(ge=3, le=300)] = 30


class Drift(_Keys):
    train: Data
    test: Annotated[list[Data], Field(min_length=1)]


class Timing(_Keys):
    models: list[Literal["qsvm", "projected-qsvm", "vqc"]] = ["qsvm", "vqc"]
    rows: Annotated[list[Annotated[int, Field(ge=10, le=10_000)]], Field(min_length=3)] | None = (
        None
    )
    qubits: Annotated[list[Count], Field(min_length=3)] | None = None

    @model_validator(mode="after")
    def _varies_something(self) -> Self:
        if not (self.rows or self.qubits):
            raise ValueError("give rows, qubits or both")
        return self


class Study(_Keys):
    name: str | None = None
    data: list[Data] = []
    preprocessing: Annotated[list[str], Field(min_length=1)] = ["none"]
    models: Annotated[list[Model], Field(min_length=1)] | None = None
    backends: Annotated[list[str], Field(min_length=1)] = ["exact"]
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] = [0]
    protocol: Protocol = Protocol()
    learning_curve: LearningCurve | None = None
    volatility: Volatility | None = None
    drift: Drift | None = None
    timing: Timing | None = None

    @field_validator("data", "preprocessing", "backends", "seeds")
    @classmethod
    def _each_once(cls, items: list) -> list:
        labels = [getattr(item, "label", item) for item in items]
        for label in labels:
            if labels.count(label) > 1:
                raise ValueError(f"{label!r} is there twice. Remove one, or give each a name")
        return items

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.data and (
            self.learning_curve or self.volatility or not (self.drift or self.timing)
        ):
            raise ValueError("the key 'data' is missing")
        return self


def read_study(path: str | os.PathLike) -> Study:
    try:
        return Study.model_validate(tomllib.loads(Path(path).read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error
    except ValidationError as error:
        faults = [
            f"{_key_path(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        ]
        raise InputError("\n".join([f"{path} has mistakes.", *faults])) from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error


def _key_path(place: tuple) -> str:
    """As data[2].target, counting from 1."""
    parts = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place]
    return "".join(parts).removeprefix(".") or "At the top"
