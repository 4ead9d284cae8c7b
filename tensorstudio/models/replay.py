"""Small blocks are fitted side by side, and their reports are given one block after another."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from tensorstudio.data.result import Report
from tensorstudio.methods.solver import Watch
from tensorstudio.models.block_fit import BlockFit
from tensorstudio.numerics.threads import checkpoint, in_threads


class FitState(NamedTuple):
    """A block's fit at one moment."""

    fit: BlockFit
    report: Report | None  # None at the start.


States = Iterator[FitState | None]


def side_by_side(
    fit_block: Callable[[int, Watch], States], count: int, watch: Watch, dtype: np.dtype
) -> Generator[States, None, None]:
    """Fit `count` blocks in threads. Yield the states of each in turn, which come as they are made."""

    records: list[deque[FitState]] = [deque() for _ in range(count)]
    ended: set[int] = set()

    def record(number: int) -> None:
        for state in fit_block(number, Watch()):
            checkpoint()
            if state and state.report:
                records[number].append(FitState(state.fit.for_prediction(dtype), state.report))

    def replay(number: int) -> States:
        given = 0
        while records[number] or number not in ended:
            if watch.updates:  # The record has no single updates, so the block is fitted again.
                for again in fit_block(number, watch):
                    is_new = again and (again.report.iteration > given if again.report else not given)
                    yield again if is_new else None
                ended.add(number)
                return
            if records[number]:
                given += 1
                yield records[number].popleft()
            else:
                if news := next(jobs):
                    ended.add(news[0])
                yield None

    with closing(in_threads(record, filterfalse(ended.__contains__, range(count)))) as jobs:
        yield from map(replay, range(count))
