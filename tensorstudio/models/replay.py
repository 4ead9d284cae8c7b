"""Small blocks are fitted side by side, and their reports are given one block after another."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tensorstudio.data.result import Report
from tensorstudio.methods.solver import Watch
from tensorstudio.models.block_fit import BlockFit
from tensorstudio.numerics.threads import side_by_side
from tensorstudio.numerics.work import Stream


class FitState(NamedTuple):
    """A block's fit at one moment."""

    fit: BlockFit
    report: Report | None  # None at the start.


States = Stream[FitState]


def in_turn(
    fit_block: Callable[[int, Watch], States], count: int, watch: Watch, dtype: np.dtype
) -> Generator[States, None, None]:
    """Fit `count` blocks in threads, and yield the states of one after another."""

    def record(number: int) -> States:
        for state in fit_block(number, Watch()):
            yield FitState(state.fit.for_prediction(dtype), state.report) if state and state.report else None

    def replay(number: int) -> States:
        given = 0
        while not watch.updates:
            news = next(recorded)
            if not news or news[0] != number:
                yield None
            elif news[1]:
                given += 1
                yield news[1]
            else:
                return
        for again in fit_block(number, watch):  # The record has no single updates.
            is_new = again and (again.report.iteration > given if again.report else not given)
            yield again if is_new else None

    with closing(side_by_side(record, range(count))) as recorded:
        yield from map(replay, range(count))
