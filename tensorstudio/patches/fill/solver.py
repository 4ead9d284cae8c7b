"""The filling stage of `nonlocal`."""

from contextlib import closing
from functools import cached_property, partial
from importlib import import_module

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Group, Report
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.numerics import Box
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.threads import in_background
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.bundles import Bundle, bundles
from tensorstudio.patches.fill.gaps import Statistics, bridge, touched_share
from tensorstudio.patches.fill.plan import FillPlan
from tensorstudio.patches.fill.record import FillPosterior, FillRecord
from tensorstudio.patches.inspection import group_report
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.between_gaps import white_sigma
from tensorstudio.patches.settings import NonLocalSettings

# For the forecast, on two cores: for a value near a gap, at normal effort, and for any value at all.
_SECONDS_NEAR = {"picture": 3e-6, "video": 3e-6, "volume": 2.5e-6}
_SECONDS_ANY = 1.5e-8
_EFFORTS = {"fast": 0.5, "normal": 1, "best": 2.5}


class Filling(Solver[NonLocalSettings]):
    """Fills the gaps, one bundle of channels after another, and keeps the known values.

    Its reports are numbered by `NonLocal`.
    """

    def __init__(self, problem: Problem, settings: NonLocalSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.layout = Layout(problem.axes, problem.values.shape)
        self.given, self.known = self.layout.stack(problem.values), self.layout.stack(problem.observed)
        self.plan = FillPlan(self.layout.treated_as, settings)
        self.noise_sigma = settings.noise_sigma
        self._records: list[FillRecord] = []

    @cached_property
    def _estimate(self) -> Array:
        return self.problem.first_guess()

    def cost(self) -> Cost:
        near = _SECONDS_NEAR[self.layout.treated_as] * _EFFORTS[self.settings.effort]
        seconds = 0.1 + self.known.size * (_SECONDS_ANY + near * self._touched_share())
        return Cost(seconds, 2e8 + 2.5 * self.problem.values.nbytes)

    def _touched_share(self) -> float:
        return touched_share(self.known)

    def estimate(self) -> Array:
        return self._estimate

    def steps(self) -> Steps:
        usable, every = yield from in_background(self._prepare)
        from tensorstudio.patches.fill.coarse_to_fine import StackFill

        progress, focus = 0.0, lambda: self.layout.box(self.watch.focus)
        for number, bundle in enumerate(every):
            stack, statistics = yield from in_background(partial(self._measure, bundle))
            self._records.append(record := FillRecord(bundle, statistics))
            fill = StackFill(stack, self.plan, record, focus, partial(self._write, bundle))
            with closing(fill.steps()) as steps:
                for ended in steps:
                    if ended:
                        progress, found = (number + ended[0]) / len(every), ended[1]
                    yield ended and group_report(0, progress, self.noise_sigma, found.ranks, found.evidence)
        yield from bridge(np.moveaxis(self.layout.stack(self._estimate), -1, 0), usable, [0])
        if progress < 1:
            yield Report(iteration=0, progress=1)

    def posterior(self) -> FillPosterior:
        return FillPosterior(self.layout, tuple(self._records), self.noise_sigma)

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        channel = (*index[len(self.layout.places) :], 0)[0]
        record = next((each for each in self._records if channel in each.bundle.own), None)
        estimate = self.layout.stack(self._estimate)
        return record.group_at(index, self.layout, self.plan, estimate, self.known) if record else None

    def local_maps(self) -> dict[str, Array]:
        shape = self._estimate.shape
        ranks = np.zeros(shape[:-1] if self.layout.has_colour else shape, np.float32)
        for record in self._records:
            record.write_ranks(self.layout.stack(ranks))
        return {"Local rank": ranks}

    def _prepare(self) -> tuple[Mask, list[Bundle]]:
        """Load the kernels. Return which channels have any known value, and the bundles to fill."""
        import_module("tensorstudio.patches.fill.coarse_to_fine")
        channels = self.layout.channels
        if self.layout.has_colour or channels == 1:
            return np.ones(channels, bool), [Bundle(tuple(range(channels)))]
        usable = self.layout.stack(self.problem.measured).max((0, 1, 2))
        return usable, bundles(self.given, self.known, usable)

    def _write(self, bundle: Bundle, box: Box, filled: Array) -> None:
        for channel, values in zip(bundle.own, filled + bundle.trend(self.given[box]), strict=True):
            place: tuple[slice | int, ...] = (*box, channel)
            self.layout.stack(self._estimate)[place] = np.where(self.known[place], self.given[place], values)

    def _measure(self, bundle: Bundle) -> tuple[Level, Statistics]:
        if self.noise_sigma is None:
            plain = Bundle(bundle.own).of(self.given, self.known)
            self.noise_sigma = white_sigma(plain.values, plain.known, tuned.NOISE_PLACES)
        stack = bundle.of(self.given, self.known)
        return stack, Statistics.of(stack.values, stack.known, self.noise_sigma)
