"""One definition of a setting drives the API's checks, the command's flag, the form's row and JSON."""

import math
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np

from tensorstudio.errors import InputError


@dataclass(frozen=True)
class Setting:
    """What a setting is called, and what it may be.

    `type` is bool, int, float, str (one of `choices`), tuple (one whole number, or several) or, for a keyword
    of a user's function, object. A default of None means that the value follows from the data.
    """

    type: type
    default: Any
    label: str
    help: str
    minimum: float = 0
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    advanced: bool = True
    applies: Literal["always", "colour", "scans", "video"] = "always"  # On other data it has no effect.

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` as plain Python, or raise InputError."""
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if value is None and self.default is None:
            return None
        if self.type is tuple and isinstance(value, list | tuple) and value:
            if all(map(self._accepts, value)):
                return tuple(value)
        elif self._accepts(value):
            return float(value) if self.type is float else value
        raise InputError(f"{name} cannot be {reprlib.repr(value)}: give {self.expected()}.")

    def read(self, text: str) -> Any:
        """Return the value that was typed as `text`, unchecked. Where a word is due, 007 stays one."""
        return text if isinstance(self.default, str) else value_of(text)

    def _accepts(self, value: Any) -> bool:
        if self.type is bool or isinstance(value, bool):
            return self.type is type(value)
        if self.type is str:
            return value in self.choices
        number = isinstance(value, Real if self.type is float else Integral)
        return number and math.isfinite(value) and self.minimum <= value <= self.maximum

    def expected(self) -> str:
        """Say what the value may be."""
        if self.type is bool:
            return "True or False"
        if self.type is str:
            return "one of " + ", ".join(self.choices)
        bounded = self.maximum < math.inf
        span = f"from {self.minimum:g} to {self.maximum:g}" if bounded else f"of {self.minimum:g} or more"
        several = ", or several" if self.type is tuple else ""
        return f"a {'' if self.type is float else 'whole '}number {span}{several}"


def setting(type: type, default: Any, label: str, help: str, **limits: Any) -> Any:
    """Declare a field of a `Settings` dataclass. The arguments are those of `Setting`."""
    return field(default=default, metadata={"setting": Setting(type, default, label, help, **limits)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A checked group of `setting` fields."""

    def __post_init__(self) -> None:
        for name, described in self.described().items():
            object.__setattr__(self, name, described.checked(name, getattr(self, name)))

    @classmethod
    def described(cls) -> dict[str, Setting]:
        """Return the description of each setting, by name."""
        return {each.name: each.metadata["setting"] for each in fields(cls) if "setting" in each.metadata}

    @staticmethod
    def unused(values: Mapping[str, Any]) -> set[str]:
        """Return the names of the settings that these values leave with no effect."""
        return set()

    @classmethod
    def build(cls, owner: str, values: Mapping[str, Any]) -> Self:
        """Make the settings from a user's names and values; `owner` names the method in errors."""
        known = cls.described()
        for name in values:
            if name not in known:
                remedy = f"Its settings are {', '.join(known)}." if known else "It has none."
                raise InputError(f"{owner} has no setting {name!r}. {remedy}")
        return cls(**values)

    @classmethod
    def read(cls, texts: Mapping[str, str]) -> dict[str, Any]:
        """Return the values that were typed. A name that is no setting is left for `build` to refuse."""
        known = cls.described()
        return {name: known[name].read(text) if name in known else text for name, text in texts.items()}

    def changed(self) -> dict[str, Any]:
        """Return the values that are not the defaults."""
        values = ((name, getattr(self, name), each.default) for name, each in self.described().items())
        return {name: value for name, value, default in values if value != default}


def setting_of(owner: type[Settings], name: str, **changes: Any) -> Any:
    """Declare a field like the setting `name` of `owner`, with some attributes of `Setting` changed."""
    return setting(**vars(replace(owner.described()[name], **changes)))


def value_of(text: str) -> Any:
    """Read a number, numbers between commas, true or false; anything else stays a word."""
    if "," in text:
        return tuple(value_of(part.strip()) for part in text.split(",") if part.strip())
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def value_text(value: Any) -> str:
    """Write a value so that `value_of` reads it back."""
    if isinstance(value, tuple | list):
        return f"{value[0]}," if len(value) == 1 else ",".join(map(str, value))
    return str(value)


def flag_name(name: str) -> str:
    """Return the command's flag for a setting: max_rank is --max-rank."""
    return "--" + name.replace("_", "-")
