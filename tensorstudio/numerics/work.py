"""Long computations are generators. They yield None now and then, so that they can be paused or stopped."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
Work = Generator[None, None, T]  # Use it as `outcome = yield from work`.
Stream = Generator[T | None, None, None]  # Work that yields its results as they come, and None in between.


def finish(work: Work[T]) -> T:
    """Do the work without its pauses, and return its outcome."""
    try:
        while True:
            next(work)
    except StopIteration as done:
        return done.value


def mapped(handle: Callable[[T], U | None], stream: Stream[T]) -> Stream[U]:
    """Yield what `handle` makes of each result, and pass the pauses on. Closing this closes the stream."""
    with closing(stream):
        for result in stream:
            yield None if result is None else handle(result)
