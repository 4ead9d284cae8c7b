"""What the command prints. Results go to standard output; progress and complaints to standard error."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column as RichColumn
from rich.table import Table as RichTable

from tensorstudio.data.result import Result
from tensorstudio.methods.run import Run
from tensorstudio.project.exports.tables import Table, printable

DONE, FAILED, REFUSED, INTERRUPTED = 0, 1, 2, 130


def _console(stderr: bool = False) -> Console:
    # A file's name may look like markup or an :emoji:.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    _console().print(printable(text), soft_wrap=True)


def complain(text: str) -> None:
    _console(stderr=True).print(printable(f"tensorstudio: {text}"), soft_wrap=True)


def show_table(table: Table) -> None:
    shown = RichTable(box=None, pad_edge=False)
    for column in table.columns:
        shown.add_column(column.title, justify="right" if column.style else "left", no_wrap=True)
    for row in table.rows:
        shown.add_row(*(column.text(row) for column in table.columns))
    console = _console()
    console.width = 1000  # Let a narrow terminal wrap it: rich would cut digits off.
    console.print(shown)


def drive(run: Run, title: str, span: tuple[float, float] = (0, 1)) -> Result:
    """Take a run to its end under a progress bar, of which it fills the part `span`."""
    first, last = span
    with _progress_bar() as bar:
        task = bar.add_task(printable(title), total=1)
        bar.update(task, completed=first)
        try:
            for report in run:
                bar.update(task, completed=first + (last - first) * report.progress)
        finally:
            run.stop()
    return run.result()


def _progress_bar() -> Progress:
    console = _console(stderr=True)
    title = TextColumn("{task.description}", markup=False, table_column=RichColumn(overflow="ellipsis"))
    columns = title, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
