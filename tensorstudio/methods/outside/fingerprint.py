"""A digest of what a function does, by which a comparison notices that it has been edited.

It covers the function's code and defaults, and all of the user's own that it names: helpers, classes, modules
and constants. A library counts by its version. Comments, and functions that it does not use, do not count.
"""

import dis
import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
# Of a class. The rest of what Python puts there says where it stands, and not what it does.
_MEMBERS = (FunctionType, staticmethod, classmethod, property)


def fingerprint(function: Callable[..., Any]) -> str:
    """Return a digest that changes when the function's behaviour may have."""
    walk = _Walk(_package_of(getattr(function, "func", function)))
    digest = hashlib.sha256()
    for part in walk.parts(function):
        digest.update(part if isinstance(part, bytes) else ascii(part).encode())
    return digest.hexdigest()[:16]


class _Walk:
    """Yields the plain values that something is made of. `home` is the user's package, even if installed."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._seen: dict[int, Any] = {}  # Holds each thing, so that its id is not used again.

    def parts(self, thing: Any, names: tuple[str, ...] = ()) -> Iterator[Any]:
        """`names` are those in the code that refers to it, which tell what it uses of a module."""
        if isinstance(thing, int | float | complex | str | bytes | None):
            yield thing
        elif isinstance(thing, tuple | set | frozenset):
            yield len(thing)
            for each in thing if isinstance(thing, tuple) else sorted(thing, key=repr):
                yield from self.parts(each, names)
        elif isinstance(thing, ModuleType) and self._is_users(thing.__name__):
            used = [name for name in names if name in vars(thing)]
            for name in used:
                yield from self.parts(vars(thing)[name], tuple(each for each in names if each != name))
        elif id(thing) not in self._seen:
            self._seen[id(thing)] = thing
            yield from self._contents(thing)

    def _contents(self, thing: Any) -> Iterator[Any]:
        match thing:
            case list():
                yield from self.parts(tuple(thing))
            case Mapping():
                yield from self.parts(tuple(thing.items()))
            case np.ndarray() if not thing.dtype.hasobject:
                yield from (thing.shape, thing.dtype.str, thing.tobytes())
            case partial():
                yield from self.parts((thing.func, thing.args, thing.keywords))
            case MethodType():
                yield from self.parts((thing.__func__, thing.__self__))
            case property():
                yield from self.parts(thing.fget)
            case CodeType():
                yield from self.parts((thing.co_code, thing.co_names, thing.co_consts))
            case ModuleType():
                yield _version(thing.__name__)
            case FunctionType() if self._is_users(thing.__module__):
                yield from self._function(thing)
            case type() if self._is_users(thing.__module__):
                own = {k: v for k, v in vars(thing).items() if k[0] != "_" or isinstance(v, _MEMBERS)}
                yield from self.parts((thing.__bases__, own))
            case _ if hasattr(thing, "__wrapped__"):  # As by a cache or a compiler.
                yield from self.parts(thing.__wrapped__)
            case _ if inspect.isroutine(thing) or inspect.isclass(thing):
                yield thing.__name__, _version(getattr(thing, "__module__", None) or "")
            case _ if self._is_users(type(thing).__module__):
                yield from self.parts((type(thing), getattr(thing, "__dict__", None)))
            case _:
                yield type(thing).__name__
                with suppress(Exception):  # A lock or an open file has no value to count.
                    yield pickle.dumps(thing)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        steps = [step for code in _nested(function.__code__) for step in dis.get_instructions(code)]
        names = tuple(dict.fromkeys(name for code in _nested(function.__code__) for name in code.co_names))
        yield from self.parts((function.__code__, function.__defaults__, function.__kwdefaults__))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It is not yet filled.
                yield from self.parts(cell.cell_contents, names)
        for step in steps:
            if step.opname == "LOAD_GLOBAL":
                yield from self.parts(function.__globals__.get(step.argval), names)
            elif step.opname == "IMPORT_NAME":
                yield from _sources(step.argval.partition(".")[0] or _package_of(function))

    def _is_users(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        if package in (self._home, "", "__main__"):
            return True
        return _is_users_file(getattr(sys.modules.get(module or ""), "__file__", None))


def _sources(package: str) -> Iterator[bytes]:
    """Yield the source of a user's module or package that a function imports only when it is called."""
    with suppress(ImportError, ValueError, OSError):
        if (spec := find_spec(package)) and _is_users_file(spec.origin):
            path = Path(spec.origin or "")
            files = sorted(path.parent.rglob("*.py")) if spec.submodule_search_locations else [path]
            yield from map(Path.read_bytes, files)


def _is_users_file(file: str | None) -> bool:
    others = (*_LIBRARIES, str(Path(__file__).parents[2]))
    return bool(file and Path(file).is_file() and not any(Path(file).is_relative_to(each) for each in others))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _package_of(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def _version(module: str) -> tuple[str, str]:
    package = sys.modules.get(module.partition(".")[0])
    return module, str(getattr(package, "__dict__", {}).get("__version__", ""))
