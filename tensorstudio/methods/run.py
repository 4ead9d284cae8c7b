"""One Run serves the API, the command, the window's thread and the lessons."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tensorstudio.data.dataset import Array, Dataset, Region, read_only
from tensorstudio.data.result import Report, Result
from tensorstudio.errors import InputError
from tensorstudio.methods.alpha_repair import AlphaRepair
from tensorstudio.methods.forecast import check_memory
from tensorstudio.methods.outside.loading import MethodLike, load_method
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Steps, Watch
from tensorstudio.methods.table import Ability, Method
from tensorstudio.methods.transparency import cropped, with_alpha
from tensorstudio.methods.uncertainty import Calibration
from tensorstudio.progress import progress_bar
from tensorstudio.settings import Setting

_MORE = Setting(int, None, "More iterations", "", minimum=1)


class Run:
    """A restoration in progress: iterate it for reports, and ask for the estimate or the result at any time.

    Parameters
    ----------
    data, observed, method, denoise, seed, roi, texture_source, **settings
        As for `restore`.
    box : tuple of slices, optional
        Restore only this part of the data, with the noise of the whole.

    Attributes
    ----------
    reports : list of Report
        One for each iteration or tile so far.
    seconds : float
        The time spent in the method.
    finished : bool
        True once it has run to its end.

    Examples
    --------
    >>> run = ts.Run(ts.Dataset(np.random.default_rng(0).random((9, 9, 9))), method="bcpf")
    >>> next(iter(run)).iteration
    1
    >>> run.result().finished
    False
    """

    def __init__(
        self,
        data: Dataset,
        observed: ArrayLike | None = None,
        method: MethodLike = "auto",
        *,
        denoise: bool | None = None,
        seed: int = 0,
        roi: ArrayLike | None = None,
        texture_source: ArrayLike | None = None,
        box: Region | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(data, Dataset):
            raise InputError(
                "The data must be a Dataset, such as Dataset(array, kind='image') or load(path)."
            )
        self.data = cropped(data, box) if box else data
        self.method = load_method(method, data.kind)
        self.settings = self.method.solver.settings_type.build(self.method.short_name, settings)
        self.problem = Problem.pose(data, observed, denoise, seed, box, roi, texture_source)
        check_able(self.method, self.problem)
        self.watch = Watch()
        self.solver = self.method.solver(self.problem, self.settings, self.watch)
        check_memory(self.solver, self.method.title)
        self._alpha = AlphaRepair.of(self.data, self.problem)
        self.reports: list[Report] = []
        self.seconds = 0.0
        self.finished = False
        self.steps = self._timed_steps()

    def __iter__(self) -> Iterator[Report]:
        return (report for report in self.steps if report)

    def _steps(self) -> Steps:
        if self._alpha:
            yield from self._alpha.steps()
        yield from self.solver.steps()

    def _timed_steps(self) -> Steps:
        resumed = perf_counter()
        steps = self._steps()
        try:
            for report in steps:
                self.seconds += perf_counter() - resumed
                if report and report.update is None:
                    self.reports.append(report)
                yield report
                resumed = perf_counter()
        finally:
            steps.close()
        self.seconds += perf_counter() - resumed
        self.finished = True

    def stop(self) -> None:
        """End the run where it is, keeping the estimate."""
        self.steps.close()

    def extend(self, iterations: int | None = None) -> None:
        """Raise a tensor model's limit by `iterations`, or double it, so that the run can go further.

        One fit that has reached its limit goes on from there. Blocks, restarts and a stopped run begin again.
        Either way the result is that of a run that had the higher limit from the start.
        """
        if (limit := self.solver.iterations) is None:
            raise InputError(f"{self.method.title} has no limit of iterations to raise.")
        more = _MORE.checked("iterations", iterations) or limit
        self.stop()
        self.settings = replace(self.settings, **{"max_iterations": limit + more})
        if not (self.finished and self.solver.extend(self.settings)):
            self.solver = self.method.solver(self.problem, self.settings, self.watch)
            self.reports, self.seconds = [], 0.0
        self.finished, self.steps = False, self._timed_steps()

    def estimate(self) -> Array:
        """Return the estimate so far. Unless noise is being removed, known values are as they were given."""
        estimate = self.solver.estimate().astype(self.data.values.dtype, copy=False)
        return read_only(self.problem.constrained(estimate, self.data.values))

    def result(self) -> Result:
        """Stop, if still under way, and return what there is."""
        self.stop()
        data = self.data.with_values(self.estimate())
        return Result(
            data=with_alpha(data, self._alpha.estimate()) if self._alpha else data,
            method=self.method.name,
            settings=self.settings.changed(),
            denoise=self.problem.denoise,
            seed=self.problem.seed,
            noise_sigma=self.solver.noise_sigma,
            noise=self.solver.noise_found,
            removed=self.problem.removed(data.values) if self.problem.denoise else None,
            filled=int(np.count_nonzero(self.problem.gaps)),
            textured=self.solver.textured,
            ranks=self.solver.ranks,
            limited=self.solver.limited,
            converged=self.finished and self.solver.converged,
            gross_errors=self.solver.outliers,
            reports=tuple(self.reports),
            factorizations=self.solver.factorizations(),
            seconds=self.seconds,
            finished=self.finished,
            uncertainty=Calibration.of(self.solver) if self.method.can(Ability.STD) else None,
        )


def check_able(method: Method, problem: Problem) -> None:
    """Refuse a job that the method cannot do. One that only fills may be compared on noisy data with gaps."""
    if problem.has_gaps and not method.can(Ability.FILL):
        raise InputError(
            "This method only removes noise, and some values are missing or not finite. "
            "Use nonlocal, which also fills gaps."
        )
    if problem.denoise and not (problem.has_gaps or method.can(Ability.DENOISE)):
        raise InputError(
            f"{method.title} only fills gaps, and nothing is missing. "
            "Mark some values as missing, or remove noise with nonlocal."
        )


def restore(
    data: Dataset,
    observed: ArrayLike | None = None,
    method: MethodLike = "auto",
    *,
    denoise: bool | None = None,
    seed: int = 0,
    roi: ArrayLike | None = None,
    texture_source: ArrayLike | None = None,
    on_report: Callable[[Report], object] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Result:
    """Fill the gaps in `data`, remove its noise, or both.

    Parameters
    ----------
    data : Dataset
        What to restore. NaN and infinity in it are gaps, but NaN around a scan is none, and stays NaN.
    observed : array of bool, optional
        True where a value is known. Without the colour axis it applies to every channel.
    method : str or callable
        "auto" (nonlocal, or btc for a plain tensor), or the name of a method, such as "bcpf". Or your own: a
        function of (values, observed) that returns or yields arrays like values, "file.py:name" or
        "module:name". Its keywords are its settings.
    denoise : bool, optional
        Whether the known values are replaced by their estimates too. By default they are if `observed` is not
        given and nothing is missing; otherwise they come back bit for bit.
    seed : int
        The same seed gives the same result.
    roi : array of bool, optional
        Noise is measured and removed only where this is True, as in a brain's mask.
    texture_source : array of bool, optional
        Texture for wide holes is taken only from where this is True, and otherwise from around each hole.
        It has no effect on a method, or a setting of `holes`, that makes no texture.
    on_report : callable, optional
        Called with each `Report` as it is made.
    progress : bool
        Show a progress bar, in a notebook or a terminal.
    **settings
        Those of the method, such as `noise_sigma` or `max_rank`. None is needed.

    Returns
    -------
    Result
        The restored data, and how it came about.

    Raises
    ------
    InputError
        If an argument is wrong, the method cannot do the job, or the run would not fit in memory. The
        failure of your own method is the subclass `errors.MethodError`.

    Examples
    --------
    >>> table = np.outer(np.arange(1.0, 11), np.arange(1.0, 11))
    >>> table[6, 7] = np.nan
    >>> round(ts.restore(ts.Dataset(table)).values[6, 7])
    56
    """
    if on_report is not None and not callable(on_report):
        raise InputError("on_report cannot be called. Give a function that takes one report.")
    run = Run(
        data, observed, method, denoise=denoise, seed=seed, roi=roi, texture_source=texture_source, **settings
    )
    try:
        with progress_bar(run.method.title, progress) as advance:
            for report in run:
                advance(report.progress)
                if on_report:
                    on_report(report)
    finally:
        run.stop()
    return run.result()
