"""A project's values as JSON and back. Only the records of the schema can ever be built from a file."""

import base64
import math
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from tensorstudio.data.damage import Step
from tensorstudio.data.dataset import Array, Dataset, Mask
from tensorstudio.data.result import Result
from tensorstudio.project.keeping import with_rerun
from tensorstudio.project.storage.arrays import ArrayTable
from tensorstudio.project.storage.schema import SCHEMA, RecordType
from tensorstudio.project.work import Scene, Trial

# Runs share these, and the window tells by identity whether two runs had the same data.
_SHARED = (Dataset, Scene, Step, bytes)
_hints = cache(get_type_hints)


def records(shared: list[Any], name: str) -> list[dict[str, Any]]:
    """Return the encoded fields of each shared record that the file calls `name`, to be changed in place."""
    return [each["fields"] for each in shared if each.get("type") == name]


class Encoder:
    """Turns values into JSON. Arrays go to `arrays`, and what may be used twice to `shared`."""

    def __init__(self, arrays: ArrayTable) -> None:
        self._arrays = arrays
        self.shared: list[Any] = []
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        """Return the JSON for a value. Raise ValueError if the schema has no place for it."""
        if not isinstance(value, _SHARED):
            return self._in_place(value)
        if id(value) not in self._numbers:
            self.shared.append(self._in_place(value))
            self._numbers[id(value)] = len(self.shared) - 1
        return {"shared": self._numbers[id(value)]}

    def _in_place(self, value: Any) -> Any:
        match value:
            case float():
                return value if math.isfinite(value) else {"float": str(value)}
            case None | int() | str():
                return value
            case tuple():
                return [self.encode(each) for each in value]
            case list():
                return {"list": [self.encode(each) for each in value]}
            case Mapping():
                return {"map": {key: self.encode(each) for key, each in value.items()}}
            case bytes():
                return {"bytes": base64.b64encode(value).decode()}
            case np.generic():
                return self._in_place(value.item())
            case np.ndarray():
                return {"array": self._arrays.add(value)}
        for record in SCHEMA:
            if type(value) is record.cls:
                return {"type": record.name, "fields": self._fields(record, value)}
        raise ValueError(f"it holds a {type(value).__name__}")

    def _fields(self, record: RecordType, value: Any) -> dict[str, Any]:
        stored = {}
        for place, (name, attribute) in enumerate(record.attributes.items()):
            part = vars(value).get(attribute)  # A result's std is there only if it has been computed.
            optional = place >= len(record.fields.split())
            if not optional or isinstance(part, np.ndarray) or part != getattr(record.cls, attribute, ...):
                stored[name] = self.encode(part)
        return stored


class Decoder:
    """Builds values from what an `Encoder` wrote."""

    def __init__(self, arrays: list[Array], shared: list[Any]) -> None:
        self._arrays = arrays
        self._shared: list[Any] = []
        for each in shared:
            self._shared.append(self.decode(each))

    def decode(self, value: Any) -> Any:
        """Return the value. What no Encoder would write raises ValueError, TypeError or LookupError."""
        match value:
            case None | int() | float() | str():
                return value
            case list():
                return tuple(map(self.decode, value))
            case {"shared": int(number)}:
                return self._shared[number]
            case {"array": int(number)}:
                return self._arrays[number]
            case {"float": str(text)}:
                return float(text)
            case {"bytes": str(text)}:
                return base64.b64decode(text, validate=True)
            case {"list": list(items)}:
                return [self.decode(each) for each in items]
            case {"map": dict(items)}:
                return {key: self.decode(each) for key, each in items.items()}
            case {"type": str(name), "fields": dict(parts)}:
                for record in SCHEMA:
                    if record.name == name:
                        return _build(record, {key: self.decode(each) for key, each in parts.items()})
        raise ValueError(f"it holds an unknown kind of value, {str(value.get('type', list(value)))[:40]}")


def _build(record: RecordType, stored: dict[str, Any]) -> Any:
    kind, parts = record.cls, {}
    std = stored.pop("std", None) if kind is Result else None
    for name, value in stored.items():
        attribute = record.attributes.get(name)
        if not attribute or not _conforms(value, _hints(kind)[attribute]):
            raise ValueError(f"a {record.name} has a wrong {name[:40]!r}")
        parts[attribute] = value
    built = kind(**parts)
    if std is not None:
        vars(built)["std"] = std.reshape(built.data.shape)
    return _reopened(built) if kind is Trial else built


def _reopened(trial: Trial) -> Trial:
    if trial.result.data.shape != trial.scene.data.shape:
        raise ValueError("a run's result does not fit its data")
    return trial if "std" in vars(trial.result) else with_rerun(trial)


def _conforms(value: Any, hint: Any) -> bool:
    if hint is float:
        return isinstance(value, int | float)
    if type(value) is hint or hint is Any:
        return True
    if hint in (Array, Mask):
        return isinstance(value, np.ndarray)
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, each) for each in arguments)
    if origin is Literal:
        return value in arguments
    if origin is tuple and isinstance(value, tuple):
        hints = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return len(hints) == len(value) and all(map(_conforms, value, hints))
    return isinstance(value, origin or hint)
