"""Parse a command, run it, and turn whatever ends it into a message and an exit code."""

import sys
import warnings
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from typing import Any

from tensorstudio import __version__
from tensorstudio.cli import compare, restore
from tensorstudio.cli.terminal import FAILED, REFUSED, complain, show_trace
from tensorstudio.comparing.entrants import is_folder, method_of
from tensorstudio.errors import FileNotice, InputError, failure_text
from tensorstudio.methods.outside.loading import installed_methods, load_method
from tensorstudio.methods.table import METHODS

_USAGE = """tensorstudio [FILE]                     open the window
       tensorstudio restore IN... -o OUT       fill gaps, remove noise, or both
       tensorstudio compare FILE... --methods M... -o FOLDER"""
_EPILOG = """methods:
  auto            nonlocal for pictures, video and scans; btc for tensors
{}
  FILE.py:NAME    your own function of (values, observed); also MODULE:NAME

exit codes: 0 done, 1 a file or run failed, 2 nothing was started, 130 interrupted"""


def run_command(arguments: Sequence[str]) -> int:
    """Run `restore` or `compare`, and return the exit code."""
    if isinstance(sys.stdout, TextIOWrapper):  # A log's encoding may have no σ.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _load_named_methods(arguments)
        options = build_parser().parse_args(arguments)
        with _notices_as_lines():
            return options.run(options)
    except Exception as error:
        show_trace(getattr(error, "trace", ""))
        complain(failure_text(error))
        return REFUSED if isinstance(error, InputError) else FAILED


def _load_named_methods(arguments: Sequence[str]) -> None:
    """Load the user's own methods before the flags are made, so that their keywords are among them."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--method", nargs="?")
    parser.add_argument("--methods", nargs="*")
    named = parser.parse_known_args(arguments)[0]
    for text in filter(None, [named.method, *(named.methods or ())]):
        if not is_folder(method := method_of(text)[1]):
            load_method(method)


@contextmanager
def _notices_as_lines() -> Iterator[None]:
    """Print what there is to say about a file as any other message, with no line of source."""
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
            if category is FileNotice:
                complain(str(message))
            else:
                usual(message, category, *place)

        warnings.showwarning = show  # type: ignore[assignment]
        warnings.simplefilter("default", FileNotice)
        yield


def build_parser() -> ArgumentParser:
    """Return the parser, with the methods and settings that the table of methods has now."""
    about_each = {row.name: row.suits for row in METHODS.values()} | installed_methods()
    epilog = _EPILOG.format("\n".join(f"  {name:15} {about}" for name, about in about_each.items()))
    style: Any = {"epilog": epilog, "formatter_class": RawDescriptionHelpFormatter, "allow_abbrev": False}
    about = "Restore pictures, video and MRI with Bayesian tensor models."
    parser = ArgumentParser("tensorstudio", _USAGE, about, **style)
    parser.add_argument("--version", action="version", version=f"Tensor Studio {__version__}")
    commands = parser.add_subparsers(title="commands", prog="tensorstudio", metavar="COMMAND", required=True)
    for name, module in (("restore", restore), ("compare", compare)):
        about = module.__doc__ or ""
        command = commands.add_parser(name, usage=module.USAGE, help=about, description=about, **style)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
