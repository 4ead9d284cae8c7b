"""Threads that work through jobs, while the generator that owns them stays free to be stopped."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from functools import cached_property
from threading import Event, RLock, local
from typing import Any, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")

_PATIENCE = 0.05  # Seconds between yields while the threads work.
_MOST_THREADS = 16  # Each holds a tile's working arrays.
_worker = local()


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


single_blas = _SingleBlas()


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
    with single_blas, pool:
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


def in_order(
    work: Callable[[Job], Done], jobs: Iterable[Job]
) -> Generator[tuple[Job, Done] | None, None, None]:
    """As `in_threads`, but in the jobs' order, so that the threads cannot change how sums are rounded."""
    waiting: dict[int, tuple[Job, Done]] = {}
    due = 0
    with closing(in_threads(lambda numbered: work(numbered[1]), enumerate(jobs))) as ended:
        for news in ended:
            if news:
                (number, job), outcome = news
                waiting[number] = job, outcome
            while due in waiting:
                yield waiting.pop(due)
                due += 1
            yield None


def in_background(work: Callable[[], Done]) -> Generator[None, None, Done]:
    """Yield None until `work` is done, and return its outcome: `value = yield from in_background(work)`."""
    with closing(in_threads(lambda _: work(), [None])) as steps:
        while (ended := next(steps)) is None:
            yield None
    return ended[1]
