"""Finding a user's function by its name, and making it a row like those of the table of methods."""

import hashlib
import inspect
import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module, invalidate_caches
from operator import attrgetter
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from tensorstudio.data.dataset import Kind, wrong
from tensorstudio.errors import InputError, NotLoadedError
from tensorstudio.methods.outside.function import FunctionSolver, confined
from tensorstudio.methods.outside.keywords import settings_of
from tensorstudio.methods.table import LOADED, METHODS, Ability, Method, find_method

MethodLike = str | Callable[..., Any] | Method
ENTRY_POINTS = "tensorstudio.methods"

_files: dict[Path, tuple[bytes, ModuleType]] = {}  # Each file's source, and the module that it made.


def load_method(method: MethodLike, kind: Kind = "image") -> Method:
    """Return the row for a name, "file.py:name", "module:name" or a function, importing what that needs.

    This runs a user's code. It is for what the user has typed or chosen, never for a name out of a file.
    """
    if isinstance(method, Method):
        return method
    if callable(method):
        named = _innermost(method)
        row = function_row(method, f"{named.__module__}:{named.__qualname__}", named.__name__.strip("<>"))
    elif not isinstance(method, str):
        raise wrong("method", method, "a method's name, or a function of (values, observed)")
    elif ":" in method:
        row = _referred_to(method)
    elif method in ("auto", *METHODS):
        return find_method(method, kind)
    elif method in installed_methods():
        row = _referred_to(installed_methods()[method], method)
    else:
        names = ", ".join(["auto", *METHODS, *installed_methods()])
        raise InputError(f"There is no method {method!r}. Choose {names}, or your own as file.py:name.")
    LOADED[row.name] = row
    return row


def runnable_method(name: str, kind: Kind) -> Method:
    """Return the row for a name that may have come out of a file: one of ours, or one that the user loaded.

    A loaded file that has been edited since is read again.
    """
    method = find_method(name, kind)
    if method.is_outside and name not in LOADED:
        raise NotLoadedError(
            f"The method {name} is code from outside Tensor Studio, which opening a project never runs. "
            "If you trust it, load it, or name it with --method."
        )
    return load_method(name) if _is_file(name.rpartition(":")[0]) else method


@cache
def installed_methods() -> dict[str, str]:
    """Return "module:name" for each method that a package offers by an entry point. None is imported."""
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    return {each.name: f"{each.module}:{each.attr}" for each in offered if each.name not in METHODS}


def methods_in(path: Path) -> list[str]:
    """Run a file, and return "file.py:name" for each of its own public functions that can be a method.

    If some have a parameter called `observed`, the others are taken for their helpers.
    """
    module, found = _file_module(path), {}
    for name, value in list(vars(module).items()):
        if (
            callable(value)
            and not inspect.isclass(value)
            and name[0] != "_"
            and _innermost(value).__module__ == module.__name__
        ):
            with suppress(InputError):
                settings_of(value, name)
                found[f"{path}:{name}"] = "observed" in inspect.signature(value).parameters
    if not found:
        raise InputError(f"{path} has no function of (values, observed). Write one, and load it again.")
    return [name for name, plainly in found.items() if plainly] or list(found)


def function_row(function: Callable[..., Any], name: str, title: str) -> Method:
    """Return the row of a function of (values, observed)."""
    parts = {"function": function, "title": title, "settings_type": settings_of(function, title)}
    inner = _innermost(function)
    iterates = inspect.isgeneratorfunction(inner.__call__ if inspect.isclass(inner) else inner)
    abilities = Ability.FILL | Ability.DENOISE | (Ability.ITERATE if iterates else Ability(0))
    about = (inner.__doc__ or "").strip().partition("\n")[0].rstrip(".") or "Your own function"
    solver = type("Function", (FunctionSolver,), parts)
    return Method(name, title, solver, about, abilities, ("change",) if iterates else ())


def _innermost(function: Any) -> Any:
    """Return what has the name and the docstring: the function within a partial, or an object's class."""
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    return function if isinstance(function, FunctionType) or inspect.isroutine(function) else type(function)


def _referred_to(reference: str, title: str = "") -> Method:
    home, _, name = reference.rpartition(":")
    if _is_file(home):
        path = Path(home).expanduser().resolve()
        module, home = _file_module(path), str(path)
    else:
        _search_in(Path.cwd())
        with confined(f"Importing {home} failed"):
            module = import_module(home)
    try:
        function = attrgetter(name)(module)
    except AttributeError:
        function = None
    if not callable(function):
        raise InputError(f"{home} has no function {name!r}. Check the name.")
    return function_row(function, f"{home}:{name}", title or name)


def _is_file(home: str) -> bool:
    return home.lower().endswith(".py")


def _file_module(path: Path) -> ModuleType:
    """Run a file as a module, unless it is as it was. Python's own cache misses an edit within a second."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check its name.") from error
    if path not in _files or _files[path][0] != source:
        # Not the file's bare name, under which it would hide a library of the same name.
        module = ModuleType(f"_method_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        _search_in(path.parent)
        linecache.checkcache(str(path))
        with confined(f"Loading {path.name} failed"):
            exec(compile(source, path, "exec"), vars(module))
        _files[path] = source, module
    return _files[path][1]


def _search_in(folder: Path) -> None:
    """Let imports find the modules in a folder, after those that are installed."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    invalidate_caches()
