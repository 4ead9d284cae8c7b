"""What the command prints. Results go to standard output; progress and complaints to standard error."""

import io
import os
import sys
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from tensorstudio.cli import interruption
from tensorstudio.comparing.tables import Table, printable
from tensorstudio.data.result import Result
from tensorstudio.methods.run import Run
from tensorstudio.progress import progress_bar

DONE, FAILED, REFUSED = 0, 1, 2


def _print(text: str, stream: TextIO) -> None:
    """Print, and carry on if that fails: a full disk or a closed pipe must not end a long job."""
    interruption.check()
    try:
        print(text, file=stream, flush=True)
    except OSError:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def say(text: str) -> None:
    """Print a line of results."""
    _print(printable(text), sys.stdout)


def complain(text: str) -> None:
    """Print a line about something that went wrong."""
    _print(printable(f"tensorstudio: {text}"), sys.stderr)


def show_trace(trace: str) -> None:
    """Print the traceback of a user's own method, if there is one."""
    for line in trace.splitlines():
        _print(printable(line), sys.stderr)


def show_table(table: Table) -> None:
    """Print a table with its columns aligned."""
    shown = RichTable(box=None, pad_edge=False)
    for column in table.shown:
        title = "\n".join(filter(None, (column.group, column.title)))
        shown.add_column(title, justify="right" if column.style else "left", no_wrap=True)
    for line in table.cells():
        shown.add_row(*(Text(cell.marks + cell.text, "bold" if cell.bold else "") for cell in line))
    lines = io.StringIO()
    # Let a narrow terminal wrap it: rich would cut digits off. A name may look like markup or an :emoji:.
    plain: Any = {"markup": False, "emoji": False, "highlight": False}
    Console(file=lines, width=1000, force_terminal=sys.stdout.isatty(), **plain).print(shown)
    _print("\n".join([lines.getvalue().rstrip("\n"), *table.remarks]), sys.stdout)


def drive(run: Run, title: str, span: tuple[float, float] = (0, 1)) -> Result:
    """Take a run to its end under a progress bar, of which it fills the part `span`."""
    first, last = span
    with progress_bar(printable(title)) as advance:
        advance(first)
        try:
            for report in run.steps:
                interruption.check()
                if report:
                    advance(first + (last - first) * report.progress)
        finally:
            run.stop()
    return run.result()
