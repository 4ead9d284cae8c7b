"""A function's keyword defaults as settings."""

import inspect
import math
import reprlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, make_dataclass
from typing import Any, Literal, get_args, get_origin

import numpy as np

from tensorstudio.errors import InputError
from tensorstudio.settings import Setting, Settings

SUPPLIED = ("seed", "denoise")  # A function that has these keywords is given the run's own.
# Names that `restore` or a `Settings` has for itself. A keyword of such a name keeps its default.
_TAKEN = {
    "data",
    "observed",
    "method",
    "roi",
    "texture_source",
    "box",
    "on_report",
    "progress",
    *dir(Settings),
}


@dataclass(frozen=True)
class Keyword(Setting):
    """A setting of which only the default is known. One that is 1 may well be meant to take 0.5."""

    def checked(self, name: str, value: Any) -> Any:
        plain = _plain(value)
        if isinstance(self.default, str):
            return str(plain)
        if isinstance(self.default, tuple) and isinstance(plain, int | float):
            plain = (plain,)
        if _is_storable(plain) and not (isinstance(self.default, int | float) and isinstance(plain, str)):
            return plain
        raise InputError(f"{name} cannot be {reprlib.repr(value)}: give {self.expected()}.")

    def expected(self) -> str:
        return "a number" if isinstance(self.default, int | float) else "a number, a word, or several"


def settings_of(function: Callable[..., Any], title: str) -> type[Settings]:
    """Return the settings of a function of (values, observed), or raise InputError if it is no such thing."""
    try:
        signature = inspect.signature(function)
        supplied = dict.fromkeys(signature.parameters.keys() & set(SUPPLIED))
        given = signature.bind(None, None, **supplied).arguments
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{title} cannot be called as {title}(values, observed): {error}. "
            "Give it those two parameters, and a default for each other one."
        ) from None
    with suppress(Exception):  # Annotations that are text may name what was never imported.
        signature = inspect.signature(function, eval_str=True)
    described = {
        name: _setting(each)
        for name, each in signature.parameters.items()
        if name not in {*given, *_TAKEN} and each.kind != each.POSITIONAL_ONLY
        if _is_storable(_plain(each.default))
    }
    fields = [
        (name, Any, field(default=each.default, metadata={"setting": each}))
        for name, each in described.items()
    ]
    return make_dataclass("Keywords", fields, bases=(Settings,), frozen=True, kw_only=True)


def _setting(parameter: inspect.Parameter) -> Setting:
    default, label = _plain(parameter.default), parameter.name
    about = f"The function's keyword {label}"
    choices = get_args(parameter.annotation) if get_origin(parameter.annotation) is Literal else ()
    if isinstance(default, bool):
        return Setting(bool, default, label, about, advanced=False)
    if default in choices and all(isinstance(each, str) for each in choices):
        return Setting(str, default, label, about, choices=choices, advanced=False)
    return Keyword(object, default, label, about, advanced=False)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _is_storable(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_storable, value))
    return not math.isnan(value) if isinstance(value, float) else isinstance(value, int | str | None)
