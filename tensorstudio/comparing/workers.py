"""Where a comparison's runs are made: here, or in worker processes.

Times are fair when every run has the same share of the machine. So either each run in turn has all the cores,
or every run has one. A user's function gets a worker in either case, so that even a crash of the interpreter
fails its run alone.
"""

import os
import signal
import sys
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, suppress
from functools import cache
from threading import Thread
from typing import Any, NamedTuple

from tensorstudio.comparing.bench import Bench, Outcome
from tensorstudio.comparing.cases import Case
from tensorstudio.errors import InputError
from tensorstudio.methods.forecast import forecast
from tensorstudio.methods.solver import Cost
from tensorstudio.methods.table import Ability
from tensorstudio.numerics.threads import THREADS_VARIABLE, thread_count
from tensorstudio.numerics.work import Stream

News = Stream[float | Case]  # The share that is done of the run under way, or a case that has been recorded.

_START_SECONDS = 3.0  # For a worker to import its libraries and warm its methods up; a rule of thumb.
_WORKER_BYTES = 400e6  # Those libraries, likewise.
_POLL_SECONDS = 0.1
_ONE_CORE = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1", THREADS_VARIABLE: "1"}
# A bundle stands in for Python (packaging/bundled.py), but only as loky calls it on POSIX.
_CANNOT_HIRE = getattr(sys, "frozen", False) and os.name != "posix"
_INTERRUPTED = {"error": "The run was interrupted."}
_CRASHED = {"error": "The run crashed its process, or the system ended it for want of memory."}


class Staffing(NamedTuple):
    """How many workers there are, which may be none, and whether each is held to one core."""

    workers: int
    one_core: bool


def staffing_for(bench: Bench, cases: Sequence[Case], jobs: int | None) -> Staffing:
    """Return `jobs` or, if that is None, the faster way that keeps the times like those in the ledger."""
    timed = [case for case in cases if case.entrant.method]
    if jobs == 1 or not timed or _CANNOT_HIRE:
        return Staffing(0, False)
    if jobs:
        return Staffing(min(jobs, len(timed)), True)
    apart = any(case.entrant.code for case in timed)
    in_turn = Staffing(int(apart), False)
    earlier = {(bench.ledger.outcome(case) or {}).get("cores") for case in bench.ledger.cases} - {None}
    if thread_count() == 1 or earlier - {1}:
        return in_turn
    import psutil

    costs = _costs(bench, timed)
    held = sum(8 * each.size for each in {case.assignment.specimen for case in timed})
    room = psutil.virtual_memory().available // (max(cost.bytes for cost in costs) + held + _WORKER_BYTES)
    # Two threads of one core would slow each other down.
    workers = max(1, min(thread_count(), psutil.cpu_count(logical=False) or 1, len(timed), int(room)))
    # On one core a patch method takes that many times as long, and any other method may.
    shared = sum(
        cost.seconds * (workers if case.entrant.method and case.entrant.method.can(Ability.GROUPS) else 1)
        for case, cost in zip(timed, costs, strict=True)
    )
    at_once = max(shared / workers, 2 * max(cost.seconds for cost in costs)) + _START_SECONDS * (not apart)
    faster = workers > 1 and at_once < sum(cost.seconds for cost in costs)
    return Staffing(workers, True) if faster or earlier else in_turn


def _costs(bench: Bench, cases: Sequence[Case]) -> list[Cost]:
    """Forecast each method on the largest data, and the rest in proportion."""
    largest = {case.entrant: case for case in sorted(cases, key=lambda case: case.assignment.specimen.size)}
    rates = dict.fromkeys(largest, (0.0, 0.0))
    for entrant, case in largest.items():
        with suppress(InputError):  # It will fail at once.
            cost, size = forecast(bench.forecast(case).solver), case.assignment.specimen.size
            rates[entrant] = cost.seconds / size, cost.bytes / size
    return [Cost(*(rate * case.assignment.specimen.size for rate in rates[case.entrant])) for case in cases]


def carry_out(bench: Bench, cases: Sequence[Case], staffing: Staffing) -> News:
    """Run the cases, recording each in the ledger. Closing this ends any workers."""
    if staffing.workers and (yield from _in_workers(bench, cases, staffing)):
        return
    for case in cases:
        _begin(bench, case)
        with closing(bench.carry_out(case)) as steps:
            for news in steps:
                if isinstance(news, dict):
                    bench.ledger.record(case, news)
                yield case if isinstance(news, dict) else news


def _begin(bench: Bench, case: Case) -> None:
    if not bench.ledger.outcome(case):
        bench.ledger.record(case, _INTERRUPTED)


def _in_workers(bench: Bench, cases: Sequence[Case], staffing: Staffing) -> Any:
    """Yield as `carry_out` does. Return False, with nothing run, if a method cannot leave this process."""
    import cloudpickle
    from loky import ProcessPoolExecutor

    try:
        packed = cloudpickle.dumps(bench)
    except Exception:  # The function holds a lock, say, or a device.
        return False

    def hire() -> Any:
        """Each worker is a pool of its own, since a crash breaks the whole pool."""
        limits = _ONE_CORE if staffing.one_core else None
        hired.append(ProcessPoolExecutor(1, initializer=_receive, initargs=(packed, os.getpid()), env=limits))
        return hired[-1]

    hired: list[Any] = []
    numbers = {case: number for number, case in enumerate(bench.ledger.cases)}
    waiting, running = deque(cases), dict[Future[Any], tuple[Any, Case]]()
    try:
        free = [hire() for _ in range(staffing.workers)]
        trials = [worker.submit(_serve, None) for worker in free]
        while wait(trials, _POLL_SECONDS).not_done:
            yield None
        if any(each.exception() for each in trials):
            return False
        while waiting or running:
            while free and waiting:
                worker, case = free.pop(), waiting.popleft()
                _begin(bench, case)
                running[worker.submit(_serve, numbers[case])] = worker, case
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                worker, case = running.pop(future)
                crashed = isinstance(future.exception(), BrokenExecutor)
                bench.ledger.record(case, _CRASHED if crashed else future.result())
                free.append(hire() if crashed else worker)
                yield case
            yield None
        return True
    finally:
        for worker in hired:
            worker.shutdown(kill_workers=True)


_received: list[bytes] = []  # In a worker: the bench, as its parent packed it.


def _receive(packed: bytes, parent: int) -> None:
    import psutil

    def end_with_parent() -> None:
        """A parent that is killed cannot end its workers."""
        with suppress(psutil.Error):
            psutil.Process(parent).wait()
        os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to see to.
    _received.append(packed)


@cache
def _own_bench() -> Bench:
    import cloudpickle

    return cloudpickle.loads(_received[0])


def _serve(number: int | None) -> Outcome | None:
    """In a worker, carry out a case. With None, only load the methods."""
    bench = _own_bench()
    if number is None:
        return None
    (outcome,) = deque(bench.carry_out(bench.ledger.cases[number]), 1)
    sys.stdout.flush()  # What the method printed.
    assert isinstance(outcome, dict)
    return outcome
