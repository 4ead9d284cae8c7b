"""`nonlocal` on data with gaps. They are filled first; noise, if it is to go, is removed after that."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask
from tensorstudio.data.result import Group, Report
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.threads import in_background
from tensorstudio.patches.denoise.solver import Denoising
from tensorstudio.patches.fill.bundles import Bundle, bundles
from tensorstudio.patches.fill.gaps import Statistics, bridge, touched_share
from tensorstudio.patches.fill.plan import FillPlan
from tensorstudio.patches.fill.record import FillRecord
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.between_gaps import white_sigma
from tensorstudio.patches.settings import NonLocalSettings

if TYPE_CHECKING:
    from tensorstudio.patches.fill.coarse_to_fine import Filled

# On two cores: for a value near a gap, at normal effort, and for any value at all.
_SECONDS_NEAR = {"picture": 3e-6, "video": 3e-6, "volume": 2.5e-6}
_SECONDS_ANY = 1.5e-8
_EFFORTS = {"fast": 0.5, "normal": 1, "best": 2.5}
_NOISE_PLACES = 120  # Enough for a level that only says how closely to follow the known values.


class Filling(Solver[NonLocalSettings]):
    settings_type = NonLocalSettings

    def __init__(self, problem: Problem, settings: NonLocalSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.layout = Layout(problem.axes, problem.values.shape)
        self.given, self.known = self.layout.stack(problem.values), self.layout.stack(problem.observed)
        sizes = settings.patch_size, settings.group_size, settings.search_radius
        self.plan = FillPlan(self.layout.family, settings.effort, *sizes)
        self.noise_sigma = settings.noise_sigma
        self._records: list[FillRecord] = []
        self._denoiser: Denoising | None = None
        self._iteration = 0

    @cached_property
    def _estimate(self) -> Array:
        return self.problem.first_guess()

    def cost(self) -> Cost:
        seconds, values = self._filling_seconds(), self.problem.values
        memory = 2e8 + 2.5 * values.nbytes
        if not self.problem.denoise:
            return Cost(seconds, memory)
        after = Denoising(self.problem, self.settings, self.watch).cost()
        return Cost(seconds + after.seconds, memory + after.bytes)

    def estimate(self) -> Array:
        return self._denoiser.estimate() if self._denoiser else self._estimate

    def steps(self) -> Steps:
        share = self._filling_seconds() / self.cost().seconds if self.problem.denoise else 1.0
        yield from self._renumbered(self._fill(), 0, share)
        if self.problem.denoise:
            complete = replace(
                self.problem, values=self._estimate, observed=np.broadcast_to(True, self._estimate.shape)
            )
            self._denoiser = Denoising(complete, self.settings, self.watch)
            self._denoiser.noisy = self.problem  # Filled values carry no noise.
            yield from self._renumbered(self._denoiser.steps(), share, 1)

    def variance(self) -> Array:
        # A volume of a series with no known value has no record, and keeps this.
        widest = max((record.statistics.spread for record in self._records), default=np.ptp(self._estimate))
        variance, noise = np.full(self._estimate.shape, float(widest) ** 2), (self.noise_sigma or 0) ** 2
        for record in self._records:
            record.write_variance(self.layout.stack(variance))
        known = self._denoiser.variance() if self._denoiser else None
        np.maximum(variance, noise, out=variance)
        np.copyto(variance, noise if known is None else known, where=self.problem.observed)
        return variance

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        if self._denoiser:
            return self._denoiser.group_at(index)
        channel = (*index[len(self.layout.places) :], 0)[0]
        record = next((each for each in self._records if channel in each.bundle.own), None)
        estimate = self.layout.stack(self._estimate)
        return record.group_at(index, self.layout, self.plan, estimate, self.known) if record else None

    def local_maps(self) -> dict[str, Array]:
        if self._denoiser:
            return self._denoiser.local_maps()
        shape = self._estimate.shape
        ranks = np.zeros(shape[:-1] if self.layout.has_colour else shape, np.float32)
        for record in self._records:
            record.write_ranks(self.layout.stack(ranks))
        return {"Local rank": ranks}

    def _filling_seconds(self) -> float:
        size, near = self.known.size, _SECONDS_NEAR[self.layout.family] * _EFFORTS[self.settings.effort]
        return 0.1 + size * (_SECONDS_ANY + near * touched_share(self.known))

    def _renumbered(self, steps: Steps, before: float, after: float) -> Steps:
        with closing(steps):
            for report in steps:
                if self._denoiser and self._denoiser.noise_sigma is not None:
                    self.noise_sigma, self.noise_found = (
                        self._denoiser.noise_sigma,
                        self._denoiser.noise_found,
                    )
                if report:
                    self._iteration += 1
                    progress = after - (after - before) * (1 - report.progress)
                    report = replace(report, iteration=self._iteration, progress=progress)
                yield report

    def _fill(self) -> Steps:
        usable, every = yield from in_background(self._prepare)
        progress = 0.0
        for number, bundle in enumerate(every):
            with closing(self._fill_bundle(bundle)) as steps:
                for filled in steps:
                    if filled and filled.findings:
                        progress = (number + filled.progress) / len(every)
                    yield self._report(filled, progress) if filled else None
        yield from bridge(np.moveaxis(self.layout.stack(self._estimate), -1, 0), usable, [0])
        if progress < 1:
            yield Report(iteration=0, progress=1)

    def _prepare(self) -> tuple[Mask, list[Bundle]]:
        """Load the kernels. Return which channels have any known value, and the bundles to fill."""
        import_module("tensorstudio.patches.fill.coarse_to_fine")
        channels = self.layout.channels
        if self.layout.has_colour or channels == 1:
            return np.ones(channels, bool), [Bundle(tuple(range(channels)))]
        usable = self.layout.stack(self.problem.measured).max((0, 1, 2))
        return usable, bundles(self.given, self.known, usable)

    def _fill_bundle(self, bundle: Bundle) -> Generator["Filled | None", None, None]:
        from tensorstudio.patches.fill.coarse_to_fine import fill_stack

        stack, statistics = yield from in_background(partial(self._measure, bundle))
        self._records.append(record := FillRecord(bundle, statistics))
        steps = fill_stack(stack, self.plan, statistics, lambda: self.layout.box(self.watch.focus))
        with closing(steps):
            for filled in steps:
                if filled:
                    self._take(filled, record)
                yield filled

    def _take(self, filled: "Filled", record: FillRecord) -> None:
        trend = record.bundle.trend(self.given[filled.tile.core])
        for channel, values in zip(record.bundle.own, filled.values + trend, strict=True):
            place: tuple[slice | int, ...] = (*filled.tile.core, channel)
            self.layout.stack(self._estimate)[place] = np.where(self.known[place], self.given[place], values)
        if filled.findings and filled.doubt is not None:
            record.blocks.append((filled.tile, filled.findings, filled.doubt))

    def _measure(self, bundle: Bundle) -> tuple[Level, Statistics]:
        if self.noise_sigma is None:
            plain = Bundle(bundle.own).of(self.given, self.known)
            self.noise_sigma = white_sigma(plain.values, plain.known, _NOISE_PLACES)
        stack = bundle.of(self.given, self.known)
        return stack, Statistics.of(stack.values, stack.known, self.noise_sigma)

    def _report(self, filled: "Filled", progress: float) -> Report | None:
        if not (findings := filled.findings):
            return None
        ranks = np.percentile(findings.ranks, (10, 50, 90)).tolist() if findings.ranks.size else None
        return Report(
            iteration=0,
            progress=progress,
            noise_precision=self.noise_sigma**-2 if self.noise_sigma else None,
            evidence=findings.evidence,
            group_ranks=ranks and tuple(ranks),
        )


def warm_up() -> None:
    """Compile or load the kernels, by filling one pixel."""
    values = np.random.default_rng(0).random((8, 8))
    values[4, 4] = np.nan
    problem = Problem.pose(Dataset(values, "image"), None, False, 0)
    for _ in Filling(problem, NonLocalSettings(effort="fast"), Watch()).steps():
        pass
