"""A progress bar, for a terminal or a notebook."""

import html
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

Advance = Callable[[float], object]  # Takes the share that is done.

_REDRAW_SECONDS = 0.2  # A notebook limits the rate of its messages.


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Advance]:
    """Show a bar for the length of the block, and take it away afterwards. A log file gets none."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if not shown:
        yield lambda _: None
    else:
        with (_in_notebook if hasattr(shell, "kernel") else _in_terminal)(title) as advance:
            yield advance


@contextmanager
def _in_terminal(title: str) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
    from rich.table import Column

    console = Console(file=sys.stderr, markup=False, emoji=False, highlight=False)
    name = TextColumn("{task.description}", markup=False, table_column=Column(overflow="ellipsis"))
    columns = name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),  # Or results on their way to a file would go to the screen.
    ) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def _in_notebook(title: str) -> Iterator[Advance]:
    drawn = monotonic()

    def picture(done: float) -> dict[str, str]:
        bar = f'<progress value="{done:.3f}"></progress> {done:.0%}' if done else "<progress></progress>"
        return {"text/html": f"{html.escape(title)} {bar}"}

    def advance(done: float) -> None:
        nonlocal drawn
        if monotonic() > drawn + _REDRAW_SECONDS:
            handle.update(picture(done), raw=True)
            drawn = monotonic()

    handle = sys.modules["IPython.display"].display(picture(0), raw=True, display_id=True)
    try:
        yield advance
    finally:
        handle.update({"text/html": ""}, raw=True)
