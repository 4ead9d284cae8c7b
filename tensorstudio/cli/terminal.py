"""What the command prints. Results go to standard output; progress and complaints to standard error."""

import io
import os
import sys
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column as RichColumn
from rich.table import Table as RichTable

from tensorstudio.cli import interruption
from tensorstudio.comparing.tables import Table, printable
from tensorstudio.data.result import Result
from tensorstudio.methods.run import Run

DONE, FAILED, REFUSED = 0, 1, 2


def _console(file: TextIO, width: int | None = None) -> Console:
    # A file's name may look like markup or an :emoji:.
    return Console(file=file, width=width, markup=False, emoji=False, highlight=False)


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


def show_table(table: Table) -> None:
    """Print a table with its columns aligned."""
    shown = RichTable(box=None, pad_edge=False)
    for column in table.columns:
        shown.add_column(column.title, justify="right" if column.style else "left", no_wrap=True)
    for row in table.rows:
        shown.add_row(*(column.text(row) for column in table.columns))
    lines = io.StringIO()
    _console(lines, width=1000).print(shown)  # Let a narrow terminal wrap it: rich would cut digits off.
    _print(lines.getvalue().rstrip("\n"), sys.stdout)


def drive(run: Run, title: str, span: tuple[float, float] = (0, 1)) -> Result:
    """Take a run to its end under a progress bar, of which it fills the part `span`."""
    (first, last), console = span, _console(sys.stderr)
    name = TextColumn("{task.description}", markup=False, table_column=RichColumn(overflow="ellipsis"))
    columns = name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(printable(title), total=1)
        bar.update(task, completed=first)
        try:
            for report in run.steps:
                interruption.check()
                if report:
                    bar.update(task, completed=first + (last - first) * report.progress)
        finally:
            run.stop()
    return run.result()
