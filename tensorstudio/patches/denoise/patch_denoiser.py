"""The base of the methods that denoise by groups of patches: it finds the noise and runs the tiles."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group, Report
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.numerics import Box, Triple
from tensorstudio.numerics.threads import in_background, in_threads
from tensorstudio.numerics.tiles import Tile, around, cut, focus_first, overlaps, tile_size
from tensorstudio.numerics.work import mapped
from tensorstudio.patches.denoise import tuned
from tensorstudio.patches.denoise.inspection import DenoisePosterior, Survey, group_around
from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.denoise.passes import Findings
from tensorstudio.patches.denoise.tile import TileDenoiser
from tensorstudio.patches.inspection import group_report
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.finding import describe_noise, find_noise, flat_patch
from tensorstudio.patches.noise.model import Noise, mixed
from tensorstudio.patches.noise.tuned import MOST_CELLS
from tensorstudio.patches.settings import NoiseSettings

N = TypeVar("N", bound=NoiseSettings)

_WIPED = 0.01  # A group with less than this share of the noise lies in a mask.


class _Job(NamedTuple):
    tile: Tile
    is_preview: bool


class PatchDenoiser(Solver[N]):
    """Denoises complete data tile by tile. A method gives its `passes`."""

    seconds_a_value: ClassVar[float] = 1e-6  # For the forecast, on two cores.
    has_evidence: ClassVar[bool] = True
    infers_noise: ClassVar[bool] = False  # If so, `noise_sigma` is the median of what the groups find.

    def __init__(self, problem: Problem, settings: N, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.layout = Layout(problem.axes, problem.values.shape, problem.entire.values.shape)
        self.stack = self.layout.stack(problem.values)
        flat_patch(problem.entire, settings)  # Refuses a bad one at once.
        self.noise = Noise.white(np.eye(1), 0)  # No noise, until it has been measured.
        self._estimate = problem.values
        self._survey: Survey | None = None
        self._sigmas: list[float] = []  # The median of each tile's groups.
        self._done: list[Tile] = []

    @abstractmethod
    def passes(self) -> Sequence[Pass]:
        """Return the passes over each tile."""

    def local_passes(self) -> Sequence[Pass]:
        """Return the passes for a series' components that are not widespread, or none to treat all alike."""
        return ()

    def strengths(self) -> tuple[float, ...]:
        """Return one for each channel of the noise. Over 1 it scales the level; under 1, what is removed."""
        return (1.0,)

    def cells(self) -> int:
        """Return the most cells that the noise is measured on."""
        return MOST_CELLS

    def start_from(self, filled: Array) -> None:
        """Denoise these values, whose gaps have been filled. Noise is still measured on the known ones."""
        self._estimate, self.stack = filled, self.layout.stack(filled)

    def tiling(self) -> tuple[Triple, Triple]:
        """Return the largest tile, and its margin."""
        return tuned.TILES[self.layout.treated_as]

    def tiles(self) -> list[Tile]:
        """Return the tiles. The result depends on them, so they follow from the shape and effort alone."""
        extent, (largest, margin) = self.layout.extent, self.tiling()
        size = tile_size(extent, largest, tuned.TILE_VALUES / self.layout.channels)
        return cut(extent, size, margin)

    def cost(self) -> Cost:
        values = self.problem.values
        working = 100 * self.stack[self.tiles()[-1].core].size
        return Cost(0.1 + self.seconds_a_value * values.size, 2e8 + working + values.nbytes)

    def estimate(self) -> Array:
        return self._estimate

    def steps(self) -> Steps:
        if self.problem.denoise:
            yield from in_background(self._find_noise)
        if not self.noise.sigma:
            yield Report(iteration=1, progress=1)
            return
        self._estimate = yield from in_background(self._estimate.copy)
        self._survey, tiles = self._new_survey(), self.tiles()
        jobs = (_Job(tile, is_preview=False) for tile in focus_first(tiles, self._focus))
        if previews := [_Job(part, is_preview=True) for part in self._previews(tiles)]:
            # One tile goes with them, so that the first report need not wait for them all.
            yield from self._restore_all([previews[0], next(jobs), *previews[1:]], len(tiles))
        yield from self._restore_all(jobs, len(tiles))

    def _restore_all(self, jobs: Iterable[_Job], count: int) -> Steps:
        def take(ended: tuple[_Job, tuple[Array, Findings | None]]) -> Report | None:
            (tile, is_preview), (values, findings) = ended
            if not (is_preview and overlaps(self._done, tile.core)):
                self.layout.stack(self._estimate)[tile.core] = values
            return None if is_preview else self._report(tile, findings, count)

        return mapped(take, in_threads(lambda job: self._restore(job.tile), jobs))

    def _find_noise(self) -> None:
        self.noise = find_noise(self.problem, self.settings, self.cells())
        self.noise_found = describe_noise(self.noise, self.layout, self.stack)
        self.noise_sigma = self.settings.noise_sigma or self.noise.sigma

    def _new_survey(self) -> Survey:
        return Survey(
            self.layout, self.stack, self.layout.stack(self._estimate), self.noise, self.passes()[-1]
        )

    def _focus(self) -> Box:
        return self.layout.box(self.watch.focus)

    def _previews(self, tiles: list[Tile]) -> list[Tile]:
        """Return the parts on screen, which are done first, if they are far smaller than their tiles."""
        focus, margin = self._focus(), self.tiling()[1]
        parts = [around(core, margin, self.layout.extent) for core in overlaps(tiles, focus)]
        size = sum(part.size for part in parts)
        return parts if size <= min(len(parts) / 1.5, len(tiles) / 5) * tiles[0].size else []

    @cached_property
    def _denoiser(self) -> TileDenoiser:
        assumed = replace(self.noise, spectra=self.noise.spectra * np.c_[np.maximum(self.strengths(), 1)])
        return TileDenoiser(assumed, self.passes(), self.local_passes(), self.problem.kind == "volume")

    def _restore(self, tile: Tile) -> tuple[Array, Findings | None]:
        given, roi = self.stack[tile.box], self.problem.roi
        is_flat = not (np.ptp(given[0, 0]) or np.ptp(given))  # The first row mostly settles it.
        if is_flat or (roi is not None and not self.layout.stack(roi)[tile.core].any()):
            return given[tile.inner], None
        strengths = self.strengths()
        values, findings = self._denoiser(self.stack, tile)
        if min(strengths) < 1:
            basis = self.noise.basis.astype(np.float64)
            values = given + mixed(values - given, basis.T * np.minimum(strengths, 1) @ basis)
        return values[tile.inner], findings

    def _report(self, tile: Tile, findings: Findings | None, count: int) -> Report:
        self._done.append(tile)
        ranks, evidence = np.empty(0), None
        if findings and self._survey:
            self._survey.found.append((tile, findings))
            if (live := findings.sigma > _WIPED).any():
                ranks = findings.rank[live]
                self._sigmas.append(float(np.median(findings.sigma[live])) * self.noise.unit)
                if self.infers_noise:
                    self.noise_sigma = self.settings.noise_sigma or median(self._sigmas)
                if self.has_evidence:
                    evidence = float(findings.evidence[live].mean()) - self.noise.log_scale
        return group_report(len(self._done), len(self._done) / count, self.noise_sigma, ranks, evidence)

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        if not (self._survey and self._survey.found):
            return None
        place, estimate = self.layout.to_stack(index), self.layout.stack(self._estimate)
        return group_around(place, self.layout, self.stack, estimate, self.noise, self.passes())

    def local_maps(self) -> dict[str, Array]:
        if not (self._survey and self._survey.found and self.noise_found):
            return {}
        rank = self._survey.local_ranks()
        return {"Local rank": rank, "Local noise": self.noise_found.on(rank.shape)}

    def posterior(self) -> DenoisePosterior:
        return DenoisePosterior(self._survey or self._new_survey(), self.noise_found)
