"""Ctrl-C, a cluster's SIGTERM and a closed terminal, at any moment. Nothing slow may be imported here.

Libraries swallow a KeyboardInterrupt, or turn it into another error, while they load or compile. So the
signal is also remembered, and `check` raises it again.
"""

import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

INTERRUPTED = 130

_received: list[int] = []


def interruptible(work: Callable[[], int], last: bool) -> int:
    """Return the exit code of `work`. If it is the `last` of the process, later signals are ignored."""
    with ExitStack() as afterwards:
        afterwards.callback(_received.clear)
        afterwards.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = lambda fault: None if _received else sys.__unraisablehook__(fault)
        try:
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) != signal.SIG_IGN:  # As nohup has it.
                    earlier = signal.signal(number, _interrupt)
                    afterwards.callback(signal.signal, number, signal.SIG_IGN if last else earlier)
            return work()
        except BaseException as error:
            if not (_received or isinstance(error, KeyboardInterrupt)):
                raise
            with suppress(OSError):
                print("tensorstudio: Interrupted. What was finished is kept.", file=sys.stderr)
            return INTERRUPTED


def check() -> None:
    """Raise KeyboardInterrupt if a signal has come."""
    if _received:
        raise KeyboardInterrupt


def _interrupt(number: int, _: Any) -> None:
    _received.append(number)
    if not isinstance(sys.exception(), KeyboardInterrupt):  # A second one must not cut the tidying short.
        raise KeyboardInterrupt
