"""Run jobs in worker threads from a generator, which keeps yielding and so can be stopped."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from threading import Event, RLock, Thread, local
from typing import Any, TypeVar

from tensorstudio.numerics.work import Stream, Work

Job = TypeVar("Job")
Done = TypeVar("Done")

THREADS_VARIABLE = "TENSORSTUDIO_THREADS"  # In the environment, it limits the threads.
_YIELD_EVERY = 0.05  # Seconds, while the threads work.
_MOST_THREADS = 16  # Each holds a tile's working arrays.
_worker = local()


def thread_count() -> int:
    """Return how many worker threads to use: one for each core that this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, int(os.environ.get(THREADS_VARIABLE) or _MOST_THREADS))


class _Blas:
    """The BLAS libraries, some of which have one limit for the process, and some one for each thread."""

    def __init__(self) -> None:
        self.lock, self.holders, self.limit = RLock(), 0, ExitStack()

    @cached_property
    def libraries(self) -> Any:
        """The controller of the BLAS libraries that are loaded."""
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    @contextmanager
    def single(self) -> Iterator[None]:
        """Hold BLAS to one thread. The holds of several threads may overlap, and end in any order."""
        with self.lock:
            if not self.holders:
                _in_own_thread(lambda: self.limit.enter_context(self.libraries.limit(limits=1)))
            self.holders += 1
        try:
            with self.libraries.limit(limits=1):  # For the libraries that count by thread.
                yield
        finally:
            with self.lock:
                self.holders -= 1
                if not self.holders:
                    _in_own_thread(self.limit.close)


def _in_own_thread(call: Callable[[], object]) -> None:
    """threadpoolctl lets no other thread undo a limit on OpenBLAS while the one that set it is alive."""
    thread = Thread(target=call)
    thread.start()
    thread.join()


single_blas = _Blas().single


def with_single_blas(steps: Stream[Done]) -> Stream[Done]:
    """Run `steps` with BLAS on one thread, lifting the limit whenever they yield something but None."""
    with closing(steps):
        while True:
            with single_blas():
                for news in steps:
                    if news is not None:
                        break
                    yield None
                else:
                    return
            yield news


def checkpoint() -> None:
    """Raise CancelledError in a worker thread whose run has been closed. Call it every few milliseconds."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise CancelledError


def in_threads(
    work: Callable[[Job], Done], jobs: Iterable[Job], most: int = _MOST_THREADS
) -> Stream[tuple[Job, Done]]:
    """Yield each job with its outcome as it ends, and None while waiting.

    A job is drawn only when one of at `most` so many threads is free. Closing the generator ends the work at
    its next `checkpoint` and joins the threads. While a job runs, BLAS has one thread.
    """
    stop, threads, waiting = Event(), min(thread_count(), most), iter(jobs)
    running: dict[Future[Done], Job] = {}
    with ThreadPoolExecutor(threads, "patches", lambda: setattr(_worker, "stop", stop)) as pool:
        try:
            while True:
                for _, job in zip(range(threads - len(running)), waiting, strict=False):
                    running[pool.submit(single_blas()(work), job)] = job
                if not running:
                    return
                ended = wait(running, _YIELD_EVERY, FIRST_COMPLETED).done
                future = next(iter(ended), None)
                yield (running.pop(future), future.result()) if future else None
        finally:
            stop.set()


def in_order(work: Callable[[Job], Done], jobs: Iterable[Job]) -> Stream[tuple[Job, Done]]:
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


def side_by_side(
    work: Callable[[Job], Stream[Done]], jobs: Iterable[Job], most: int = _MOST_THREADS
) -> Stream[tuple[Job, Done | None]]:
    """As `in_order`, for work with many results. Each comes with its job, and None marks the job's end.

    The results of the job whose turn it is come as they are made, and those of later jobs are held back.
    """
    held: deque[deque[tuple[Job, Done | None]]] = deque()

    def begin(job: Job) -> tuple[Job, deque[tuple[Job, Done | None]]]:
        held.append(deque())
        return job, held[-1]

    def record(begun: tuple[Job, deque[tuple[Job, Done | None]]]) -> None:
        job, results = begun
        with closing(work(job)) as stream:
            for result in stream:
                checkpoint()
                if result is not None:
                    results.append((job, result))
        results.append((job, None))

    with closing(in_threads(record, map(begin, jobs), most)) as running:
        for _ in running:
            while held and held[0]:
                if (news := held[0].popleft())[1] is None:
                    held.popleft()
                yield news
            yield None


def all_in_threads(work: Callable[[Job], Done], jobs: Iterable[Job]) -> list[Done]:
    """Wait for the jobs, and return their outcomes in order. A job can share out its own work in this way."""
    outcomes = []
    with closing(in_order(work, jobs)) as ended:
        for news in ended:
            checkpoint()
            if news:
                outcomes.append(news[1])
    return outcomes


def in_background(work: Callable[[], Done]) -> Work[Done]:
    """Yield None until `work` is done, and return its outcome: `value = yield from in_background(work)`."""
    with closing(in_threads(lambda _: work(), [None])) as steps:
        while (ended := next(steps)) is None:
            yield None
    return ended[1]
