"""The methods of a comparison: ours, a user's functions, and folders of results that were made elsewhere."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tensorstudio.comparing.tables import settings_text
from tensorstudio.data.dataset import Kind
from tensorstudio.errors import InputError
from tensorstudio.files import as_path
from tensorstudio.methods.outside.fingerprint import fingerprint
from tensorstudio.methods.outside.loading import load_method
from tensorstudio.methods.table import Method
from tensorstudio.settings import flag_name


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method with its settings: a row of the paper's table."""

    name: str  # What the tables call it.
    source: str | Callable[..., Any] | Path  # What `load_method` takes, or the folder of its results.
    method: Method | None = None  # None for a folder.
    settings: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""  # The fingerprint of a user's function.

    @property
    def short_name(self) -> str:
        """What the records call the method, whatever name the tables give it."""
        return self.method.short_name if self.method else Path(str(self.source)).name

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the method for itself."""
        if not (self.method and self.code):
            return Entrant, (self.name, self.source, self.method, self.settings)
        return _loaded_again, (replace(self, method=None), self.code)


def _loaded_again(entrant: Entrant, code: str) -> Entrant:
    assert not isinstance(entrant.source, Path)
    method = load_method(entrant.source)
    if _code_of(method) != code:
        raise InputError(f"{method.title} was edited during the comparison. Run it again.")
    return replace(entrant, method=method, code=code)


def method_of(text: str) -> tuple[str, str, dict[str, str]]:
    """Split [NAME=]METHOD[:SETTING=VALUE]... into the name for the tables, the method and its settings."""
    found = re.fullmatch(r"(?![/.~])([^=:]+)=(.+)", text)  # What starts as a path does is no name.
    name, method = found.groups() if found else ("", text)
    method, *own = re.split(r":(?=[\w-]+=)", method)
    pairs = (each.split("=", 1) for each in own)
    return name, method, {key.replace("-", "_"): value for key, value in pairs}


def is_folder(method: object) -> bool:
    """Return True if a method is given as a folder of results: a Path, or text that ends in a slash."""
    return isinstance(method, os.PathLike) or (isinstance(method, str) and method.endswith(("/", os.sep)))


def entrants_of(methods: Any, shared: Mapping[str, Any], kinds: Iterable[Kind]) -> list[Entrant]:
    """Load a caller's methods. Each of the `shared` settings applies to those that have it."""
    if isinstance(methods, Mapping):
        named = [(str(name), each) for name, each in methods.items()]
    else:
        several = isinstance(methods, Iterable) and not (isinstance(methods, str) or _has_settings(methods))
        named = [("", each) for each in (methods if several else [methods])]
    entrants: list[Entrant] = []
    for name, given in named:
        new = _entrant(name, given, shared, set(kinds) or {"image"})
        if any(_what_runs(new) == _what_runs(other) for other in entrants):
            continue
        if any(new.name == other.name for other in entrants):
            raise InputError(
                f"Two methods are both called {new.name}. Name them: NAME=METHOD, or in Python a dict."
            )
        entrants.append(new)
    for key in shared:
        if not any(each.method and key in each.method.solver.settings_type.described() for each in entrants):
            raise InputError(f"None of these methods has the setting {key} ({flag_name(key)}). Leave it out.")
    return entrants


def _entrant(name: str, given: Any, shared: Mapping[str, Any], kinds: set[Kind]) -> Entrant:
    own: Mapping[str, Any]
    source, own = given if _has_settings(given) else (given, {})
    typed: dict[str, str] = {}
    if isinstance(source, str):
        written, source, typed = method_of(source)
        name = name or written
    if is_folder(source):
        if own or typed or not (folder := as_path(source).absolute()).is_dir():
            cause = "has no settings" if own or typed else "is no folder"
            raise InputError(f"{source} {cause}. Give the folder that holds the method's results, alone.")
        return Entrant(name or folder.name, folder)
    method, *others = {row.name: row for row in (load_method(source, kind) for kind in kinds)}.values()
    if others:
        raise InputError("auto is another method for tensors than for pictures. Name the methods.")
    kind = method.solver.settings_type
    own = kind.read(typed) | dict(own)
    values = {key: value for key, value in shared.items() if key in kind.described()} | own
    settings = kind.build(method.short_name, values)
    told = settings_text({key: getattr(settings, key) for key in own if key != "published"})
    details = ", ".join(filter(None, (method.variant(values), told)))
    name = name or (f"{method.title} ({details})" if details else method.title)
    return Entrant(name, source, method, settings.changed(), _code_of(method))


def _has_settings(given: Any) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Mapping)


def _what_runs(entrant: Entrant) -> tuple[Any, ...]:
    return entrant.short_name, entrant.code, entrant.settings, entrant.method is None and entrant.source


def _code_of(method: Method) -> str:
    return fingerprint(vars(method.solver)["function"]) if method.is_outside else ""
