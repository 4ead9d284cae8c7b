"""Tiles with a margin, and the threads that work through them."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from threading import Event, RLock, local
from typing import Any, TypeVar

import numpy as np

from tensorstudio.patches import Box, Triple

Job = TypeVar("Job")
Done = TypeVar("Done")

_PATIENCE = 0.05  # Seconds between yields while the threads work.
_MOST_THREADS = 16  # Each holds a tile's working arrays.
_worker = local()


@dataclass(frozen=True)
class Tile:
    core: Box  # What the tile answers for.
    box: Box  # The core with its margin.

    @property
    def inner(self) -> Box:
        """The core, counted from the box's corner."""
        pairs = zip(self.core, self.box, strict=True)
        return tuple(slice(core.start - box.start, core.stop - box.start) for core, box in pairs)

    @property
    def size(self) -> int:
        return math.prod(span.stop - span.start for span in self.box)


def around(core: Box, margin: Triple, extent: Triple) -> Tile:
    spans = zip(core, margin, extent, strict=True)
    return Tile(core, tuple(slice(max(s.start - by, 0), min(s.stop + by, end)) for s, by, end in spans))


def cut(extent: Triple, largest: Triple, margin: Triple) -> list[Tile]:
    """Cover a stack with cores of nearly equal size, none beyond `largest`."""
    counts = [-(-length // side) for length, side in zip(extent, largest, strict=True)]
    edges = [[n * i // count for i in range(count + 1)] for n, count in zip(extent, counts, strict=True)]
    cores = product(*([slice(*pair) for pair in pairwise(along)] for along in edges))
    return [around(core, margin, extent) for core in cores]


def overlaps(tiles: Iterable[Tile], box: Box) -> list[Box]:
    """Return the parts of the tiles' cores that lie in a box."""
    parts = (
        tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(tile.core, box, strict=True))
        for tile in tiles
    )
    return [part for part in parts if all(span.start < span.stop for span in part)]


def focus_first(tiles: Sequence[Tile], focus: Callable[[], Box]) -> Generator[Tile, None, None]:
    """Give out the tiles that touch the focus, from its middle outwards, and then the nearest of the rest.

    The focus is asked for before each tile, so the order follows it as it moves.
    """
    spans = np.array([[(span.start, span.stop) for span in tile.core] for tile in tiles]).reshape(-1, 3, 2)
    left = np.ones(len(tiles), bool)
    order: list[int] = []
    last = None
    for _ in tiles:
        if (box := focus()) != last:
            last, seen = box, np.array([(span.start, span.stop) for span in box])
            apart = np.maximum(spans[..., 0] - seen[:, 1], seen[:, 0] - spans[..., 1]) + 1
            off_centre = np.square(spans.sum(-1) - seen.sum(-1)).sum(-1)
            ranking = np.lexsort((off_centre, apart.max(-1).clip(0)))[::-1]
            order = ranking[left[ranking]].tolist()
        left[index := order.pop()] = False
        yield tiles[index]


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


class _SingleBlas:
    """Holds BLAS to one thread while any run is under way. Runs may overlap, and end in any order."""

    def __init__(self) -> None:
        self.lock, self.runs, self.limit = RLock(), 0, ExitStack()

    @cached_property
    def libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    def __enter__(self) -> None:
        with self.lock:
            if not self.runs:
                self.limit.enter_context(self.libraries.limit(limits=1, user_api="blas"))
            self.runs += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.runs -= 1
            if not self.runs:
                self.limit.close()


_single_blas = _SingleBlas()


def checkpoint() -> None:
    """Leave the work of this thread here if its run has been closed. Call it every few milliseconds."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise CancelledError


def in_threads(
    work: Callable[[Job], Done], jobs: Iterable[Job]
) -> Generator[tuple[Job, Done] | None, None, None]:
    """Yield each job with its outcome as it ends, and None while waiting.

    A job is drawn only when a thread is free. Closing the generator ends the work at its next
    `checkpoint`, joins the threads and gives BLAS its own threads back.
    """
    stop, threads, waiting = Event(), thread_count(), iter(jobs)
    running: dict[Future[Done], Job] = {}
    pool = ThreadPoolExecutor(threads, "patches", lambda: setattr(_worker, "stop", stop))
    with _single_blas, pool:
        try:
            while True:
                for _, job in zip(range(threads - len(running)), waiting, strict=False):
                    running[pool.submit(work, job)] = job
                if not running:
                    return
                ended = wait(running, _PATIENCE, FIRST_COMPLETED).done
                future = next(iter(ended), None)
                yield (running.pop(future), future.result()) if future else None
        finally:
            stop.set()


def in_background(work: Callable[[], Done]) -> Generator[None, None, Done]:
    """Yield None until `work` is done, and return its outcome: `value = yield from in_background(work)`."""
    with closing(in_threads(lambda _: work(), [None])) as steps:
        while (ended := next(steps)) is None:
            yield None
    return ended[1]
