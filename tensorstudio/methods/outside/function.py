"""The solver that calls a user's function."""

import inspect
import random
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, ClassVar

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, as_numbers
from tensorstudio.data.result import Report, Result
from tensorstudio.errors import InputError, MethodError
from tensorstudio.methods.outside.keywords import SUPPLIED
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.numerics.work import Stream
from tensorstudio.settings import Settings

_YIELD_EVERY = 0.05  # Seconds, while the function works.
_GUESSED_SECONDS = 1.0  # Nothing is known of its time.


class FunctionSolver(Solver[Settings]):
    """Calls `function` with copies of the problem's arrays, and checks each estimate that it gives."""

    function: ClassVar[Callable[..., Any]]
    title: ClassVar[str]

    def __init__(self, problem: Problem, settings: Settings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.converged = None  # It does not say.
        self._estimate: Array | None = None

    def cost(self) -> Cost:
        return Cost(_GUESSED_SECONDS, 3 * 8 * self.problem.values.size)

    def steps(self) -> Steps:
        # On the main thread Ctrl-C stops the function, and a debugger reaches it.
        on_main = threading.current_thread() is threading.main_thread()
        count = 0
        with closing(self._estimates() if on_main else _abandonable(self._estimates())) as estimates:
            for estimate in estimates:
                if estimate is None:
                    yield None
                    continue
                last, self._estimate, count = self._estimate, estimate, count + 1
                change = None if last is None else _norm(estimate - last) / (_norm(last) or 1)
                yield Report(iteration=count, progress=0, change=change)
        if not count:
            raise MethodError(f"{self.title} yielded no estimate. Yield an array like values.")

    def estimate(self) -> Array:
        return self.problem.first_guess() if self._estimate is None else self._estimate

    def _estimates(self) -> Generator[Array, None, None]:
        with _seeded(self.problem.seed), closing(self._answers()) as answers:
            yield from map(self._checked, answers)

    def _answers(self) -> Generator[Any, None, None]:
        problem, function = self.problem, type(self).function
        wanted = inspect.signature(function).parameters
        keywords = {name: getattr(problem, name) for name in SUPPLIED if name in wanted}
        values, observed = problem.values.astype(np.float64), problem.observed.copy()
        with confined(f"{self.title} failed"):
            answer = function(values, observed, **keywords, **self.settings.changed())
            if isinstance(answer, Generator) and (answer := (yield from answer)) is None:
                return
        yield answer

    def _checked(self, answer: Any) -> Array:
        if answer is None:
            raise MethodError(f"{self.title} gave None. Return an array like values.")
        given = self.problem.values
        try:
            values = answer.values if isinstance(answer, Dataset | Result) else answer
            values = as_numbers(values, f"The result of {self.title}")
        except InputError as error:
            raise MethodError(str(error)) from None
        if values.shape != given.shape:
            raise MethodError(f"{self.title} gave shape {values.shape}. Give that of values, {given.shape}.")
        with np.errstate(over="ignore"):
            estimate = values.astype(given.dtype)  # A copy, since the function may go on changing its own.
        if count := estimate.size - np.count_nonzero(np.isfinite(estimate)):
            raise MethodError(
                f"{self.title} gave NaN or infinity for {count} of {estimate.size} values. Give finite ones."
            )
        return estimate


@contextmanager
def confined(heading: str) -> Iterator[None]:
    """Turn whatever a user's code raises, even by sys.exit, into a MethodError with its own traceback."""
    try:
        yield
    except (Exception, SystemExit) as error:
        trace = traceback.TracebackException.from_exception(error)
        ours = (str(Path(__file__).parent), inspect.getfile(closing), "<frozen")
        trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(ours)]
        own = [frame for frame in trace.stack if frame.filename == trace.stack[0].filename]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        cause = ": ".join(filter(None, (type(error).__name__, " ".join(str(error).split())[:300])))
        raise MethodError(f"{heading} with {cause}{place}.", "".join(trace.format())) from error


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, on which much research code relies, and put them back afterwards."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def _abandonable(estimates: Generator[Array, None, None]) -> Stream[Array]:
    """Draw each estimate in another thread. Closing does not wait for a function that never yields."""
    wanted: SimpleQueue[bool] = SimpleQueue()
    made: SimpleQueue[Array | BaseException] = SimpleQueue()

    def serve() -> None:
        try:
            with closing(estimates):
                while wanted.get():
                    made.put(next(estimates))
        except BaseException as error:
            made.put(error)

    thread = threading.Thread(target=serve, name="function", daemon=True)
    thread.start()
    try:
        wanted.put(True)
        while True:
            try:
                news = made.get(timeout=_YIELD_EVERY)
            except Empty:
                yield None
                continue
            if isinstance(news, StopIteration):
                return
            if isinstance(news, BaseException):
                raise news
            yield news
            wanted.put(True)
    finally:
        wanted.put(False)
        thread.join(2 * _YIELD_EVERY)


def _norm(values: Array) -> float:
    return float(np.sqrt(np.square(values, dtype=np.float64).sum()))
