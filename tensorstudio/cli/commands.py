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
from tensorstudio.cli.terminal import FAILED, REFUSED, complain
from tensorstudio.errors import FileNotice, InputError, failure_text
from tensorstudio.methods.table import METHODS

_USAGE = """tensorstudio [FILE]                     open the window
       tensorstudio restore IN... -o OUT       fill gaps, remove noise, or both
       tensorstudio compare FILE... --methods M... -o FOLDER"""
_EPILOG = """methods:
  auto            nonlocal for pictures, video and scans; btc for tensors
{}

exit codes: 0 done, 1 a file or run failed, 2 nothing was started, 130 interrupted"""


def run_command(arguments: Sequence[str]) -> int:
    """Run `restore` or `compare`, and return the exit code."""
    if isinstance(sys.stdout, TextIOWrapper):  # A log's encoding may have no σ.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = build_parser().parse_args(arguments)
        with _notices_as_lines():
            return options.run(options)
    except Exception as error:
        complain(failure_text(error))
        return REFUSED if isinstance(error, InputError) else FAILED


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
    epilog = _EPILOG.format("\n".join(f"  {row.name:16}{row.suits}" for row in METHODS.values()))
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
