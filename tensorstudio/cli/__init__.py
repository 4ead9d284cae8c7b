"""The `tensorstudio` command: the window, `restore` and `compare`."""

import gc
import signal
import sys
from collections.abc import Sequence

from tensorstudio.cli.interruption import interruptible
from tensorstudio.garbage import exempt_libraries
from tensorstudio.screen import has_display

COMMANDS = ("restore", "compare")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    words, whole_process = sys.argv[1:] if arguments is None else list(arguments), arguments is None
    if whole_process:
        gc.disable()  # Until `exempt_libraries`, since nearly all that is made by then lasts.
    if words[:1] == ["--"] and len(words) == 2:
        path: str | None = words[1]
    elif len(words) <= 1 and not any(word in COMMANDS or word.startswith("-") for word in words):
        path = words[0] if words else None
    else:
        return interruptible(lambda: _run_command(words, whole_process), last=whole_process)
    if whole_process:  # Until the window is up there is nothing to lose; from then on it sees to Ctrl-C.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _open_window(path)


def _run_command(words: list[str], whole_process: bool) -> int:
    # Imported only now, so that the window waits for none of it.
    from tensorstudio.cli.commands import run_command

    if whole_process:
        exempt_libraries()
    return run_command(words)


def _open_window(path: str | None) -> int:
    if not has_display():
        print(
            "tensorstudio: There is no display for the window. Run it on a desktop, or use "
            "`tensorstudio restore` and `tensorstudio compare`, which need none (see --help).",
            file=sys.stderr,
        )
        return 2
    try:
        from tensorstudio.gui.app import main as run_window
    except ImportError as error:
        print(
            f"tensorstudio: The window cannot start ({error}). Install the missing library; "
            "on Debian and Ubuntu `make run` does so.",
            file=sys.stderr,
        )
        return 2
    return run_window(path)
