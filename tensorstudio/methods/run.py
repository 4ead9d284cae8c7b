"""One Run serves the API, the command, the window's thread and the lessons."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tensorstudio.data.dataset import Array, Dataset, Region, read_only
from tensorstudio.data.result import Report, Result
from tensorstudio.errors import InputError
from tensorstudio.methods.alpha_repair import AlphaRepair
from tensorstudio.methods.forecast import check_memory
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Steps, Watch
from tensorstudio.methods.table import find_method
from tensorstudio.methods.transparency import cropped, with_alpha
from tensorstudio.methods.uncertainty import predictive_std


class Run:
    """A restoration in progress: iterate it for reports, and ask for the estimate or the result at any time.

    The arguments are those of `restore`. `box`, a slice for each axis, tries a part of the data alone,
    with the noise of the whole.
    """

    def __init__(
        self,
        data: Dataset,
        observed: ArrayLike | None = None,
        method: str = "auto",
        *,
        denoise: bool | None = None,
        seed: int = 0,
        roi: ArrayLike | None = None,
        box: Region | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(data, Dataset):
            raise InputError(
                "The data must be a Dataset, such as Dataset(array, kind='image') or load(path)."
            )
        self.data = cropped(data, box) if box else data
        self.method = find_method(method, data.kind)
        self.settings = self.method.solver.settings_type.build(self.method.name, settings)
        self.problem = Problem.pose(data, observed, denoise, seed, box, roi)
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
            ranks=self.solver.ranks,
            reports=tuple(self.reports),
            factorizations=self.solver.factorizations(),
            seconds=self.seconds,
            finished=self.finished,
            compute_std=partial(predictive_std, self.solver),
        )


def restore(
    data: Dataset,
    observed: ArrayLike | None = None,
    method: str = "auto",
    *,
    denoise: bool | None = None,
    seed: int = 0,
    roi: ArrayLike | None = None,
    on_report: Callable[[Report], object] | None = None,
    **settings: Any,
) -> Result:
    """Fill the gaps in `data`, remove its noise, or both.

    `observed` is True where a value is known; without the colour axis it applies to every channel.
    If it is given, or the data has gaps of NaN, the gaps are filled and the known values come back bit
    for bit. Otherwise the data is denoised. `denoise` overrides that. NaN around a scan is no gap, and
    stays NaN. `roi`, a mask such as a brain's, limits where noise is measured and removed. Other keywords
    are settings of the method, such as `noise_sigma`.
    """
    if on_report is not None and not callable(on_report):
        raise InputError("on_report cannot be called. Give a function that takes one report.")
    run = Run(data, observed, method, denoise=denoise, seed=seed, roi=roi, **settings)
    try:
        for report in run:
            if on_report:
                on_report(report)
    finally:
        run.stop()
    return run.result()
