"""Small blocks are fitted side by side, and their reports are given one block after another."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tensorstudio.data.result import Report
from tensorstudio.methods.solver import Watch
from tensorstudio.models.block_fit import BlockFit
from tensorstudio.numerics.threads import checkpoint, in_order


class FitState(NamedTuple):
    """A block's fit at one moment."""

    fit: BlockFit
    report: Report | None  # None at the start.


States = Iterator[FitState | None]


def side_by_side(
    fit_block: Callable[[int, Watch], States], count: int, watch: Watch, dtype: np.dtype
) -> Generator[tuple[int, States] | None, None, None]:
    """Fit `count` blocks in threads. Yield each one's number and states in order, and None while waiting."""

    def record(number: int) -> list[FitState]:
        states = []
        for state in fit_block(number, Watch()):
            checkpoint()
            if state and state.report:
                states.append(FitState(state.fit.for_prediction(dtype), state.report))
        return states

    def replay(number: int, recorded: list[FitState]) -> States:
        for given, state in enumerate(recorded):
            if watch.updates:  # The record has no single updates, so the block is fitted again.
                for again in fit_block(number, watch):
                    is_new = again and (again.report.iteration > given if again.report else not given)
                    yield again if is_new else None
                return
            yield state

    with closing(in_order(record, range(count))) as ended:
        for news in ended:
            yield news and (news[0], replay(*news))
