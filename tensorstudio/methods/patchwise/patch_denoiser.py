"""What the methods that denoise by groups of patches share: noise, tiles, reports and the look inside."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from statistics import median
from typing import ClassVar

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group, Report
from tensorstudio.methods.patchwise.inspection import group_around, local_map
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, S, Solver, Steps, Watch
from tensorstudio.patches import Box, Triple
from tensorstudio.patches.denoise.passes import Findings, Pass, restore_block
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.measure import measure_noise
from tensorstudio.patches.noise.model import Noise
from tensorstudio.patches.threads import in_background, in_threads
from tensorstudio.patches.tiles import Tile, around, cut, focus_first, overlaps

# A family's largest tile, and the margin in which its patches find their matches.
_TILES = {
    "picture": ((1, 256, 256), (0, 12, 12)),
    "video": ((24, 96, 96), (3, 6, 6)),
    "volume": ((64, 64, 64), (4, 4, 4)),
}
_MOST_TILE_VALUES = 3_000_000
_FEWEST_TILES = 4  # To keep the cores busy, unless they would be mostly margin.
_SMALL_TILE = 96**2
_WIPED = 0.01  # A group with less than this share of the noise lies in a mask.


class PatchDenoiser(Solver[S]):
    """Denoises complete data tile by tile. A method gives its `passes`."""

    seconds_a_value: ClassVar[float] = 1e-6  # On two cores.

    def __init__(self, problem: Problem, settings: S, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.layout = Layout(problem.axes, problem.values.shape)
        self.stack = self.layout.stack(problem.values)
        self.noise = Noise(np.eye(1), np.zeros((1, 1)))  # None, until it has been measured.
        self.strength = 1.0  # Over 1 it scales the noise level; under 1, what is removed.
        self._estimate = problem.values
        self._found: list[tuple[Tile, Findings]] = []
        self._sigmas: list[float] = []
        self._done = 0

    @abstractmethod
    def passes(self) -> Sequence[Pass]:
        """Return the passes over each tile. Called in a worker thread, once `noise` is known."""

    def measure_noise(self) -> Noise:
        return measure_noise(self.stack, self.layout.has_colour, self.problem.kind == "volume")

    def largest_tile(self) -> Triple:
        """Return a size that follows from the data alone, since the result depends on it."""
        extent = self.layout.extent
        size = list(map(min, _TILES[self.layout.family][0], extent))
        while max(size) > 16 and (
            math.prod(size) * self.layout.channels > _MOST_TILE_VALUES
            or (math.prod(size) > _SMALL_TILE and np.ceil(np.divide(extent, size)).prod() < _FEWEST_TILES)
        ):
            size[int(np.argmax(size))] = (max(size) + 1) // 2
        return tuple(size)

    def tiles(self) -> list[Tile]:
        return cut(self.layout.extent, self.largest_tile(), _TILES[self.layout.family][1])

    def cost(self) -> Cost:
        values = self.problem.values
        working = 100 * math.prod(self.largest_tile()) * self.layout.channels
        return Cost(0.1 + self.seconds_a_value * values.size, 2e8 + working + values.nbytes)

    def estimate(self) -> Array:
        return self._estimate

    def steps(self) -> Steps:
        if self.problem.denoise:
            self.noise = yield from in_background(self.measure_noise)
            self.noise_sigma = self.noise.sigma
        if not self.noise.sigma:
            yield Report(iteration=1, progress=1)
            return
        self._estimate = yield from in_background(self.problem.values.copy)
        tiles = self.tiles()
        yield from self._glimpse(tiles)
        with closing(in_threads(self._restore, focus_first(tiles, self._focus))) as ended:
            for news in ended:
                yield news and self._take(news[0], *news[1], len(tiles))

    def _focus(self) -> Box:
        return self.layout.box(self.watch.focus)

    def _glimpse(self, tiles: list[Tile]) -> Iterator[None]:
        """Do the part on screen by itself first, if it is far smaller than the tiles that hold it."""
        focus, margin = self._focus(), _TILES[self.layout.family][1]
        parts = [around(core, margin, self.layout.extent) for core in overlaps(tiles, focus)]
        size = sum(part.size for part in parts)
        if 1.5 * size > len(parts) * tiles[0].size or 5 * size > len(tiles) * tiles[0].size:
            return
        with closing(in_threads(self._restore, parts)) as ended:
            for news in ended:
                if news:
                    self.layout.stack(self._estimate)[news[0].core] = news[1][0]
                yield None

    def _restore(self, tile: Tile) -> tuple[Array, Findings | None]:
        given = self.stack[tile.box]
        if given.min() == given.max():
            return given[tile.inner], None
        block, level = self.noise.whiten(given)
        estimate, findings = restore_block(block, self.passes(), level * max(self.strength, 1))
        values = self.noise.restore(given, estimate - block)
        findings = findings._replace(sigma=findings.sigma / self.noise.narrowing(given, findings.centres))
        if self.strength < 1:
            values = given + self.strength * (values - given)
        if self.problem.kind == "volume":
            values[_masked(given)] = 0
        return values[tile.inner], findings

    def _take(self, tile: Tile, values: Array, findings: Findings | None, count: int) -> Report:
        self.layout.stack(self._estimate)[tile.core] = values
        self._done += 1
        report = Report(iteration=self._done, progress=self._done / count)
        if findings:
            self._found.append((tile, findings))
            if (live := findings.sigma > _WIPED).any():
                self._sigmas.append(float(np.median(findings.sigma[live])) * self.noise.sigma)
                low, middle, high = np.percentile(findings.rank[live], (10, 50, 90)).tolist()
                evidence = float(findings.evidence[live].mean()) - self.noise.log_scale
                report = replace(report, evidence=evidence, group_ranks=(low, middle, high))
        return replace(report, noise_precision=median(self._sigmas) ** -2 if self._sigmas else None)

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        if not self._found:
            return None
        estimate = self.layout.stack(self._estimate)
        return group_around(
            self.layout.to_stack(index), self.layout, self.stack, estimate, self.noise, self.passes()
        )

    def local_maps(self) -> dict[str, Array]:
        if not self._found:
            return {}
        rank, sigma = (local_map(self.layout, self._found, name) for name in ("rank", "sigma"))
        return {"Local rank": rank, "Local noise": sigma * self.noise.sigma}

    def variance(self) -> Array | None:
        """The noise, and the part of it that a fit of the local rank to a group's members takes up."""
        variance = np.full(self.problem.values.shape, self.noise.sigma**2, self.problem.values.dtype)
        if self._found:
            level, rank = (local_map(self.layout, self._found, name) for name in ("level", "rank"))
            factor = np.where(level > 0, level**2, 1) * (1 + (1 + rank) / self.passes()[-1].search.members)
            self.layout.stack(variance)[...] *= self.layout.stack(factor)
        return variance


def _masked(block: Array) -> Array:
    """Return where a scan was set to zero: exact zeros, in every volume, with others on two sides."""
    zero = ~block.any(3)
    padded = np.pad(zero, ((0, 0), (1, 1), (1, 1)))
    return zero & (padded[:, :-2, 1:-1] | padded[:, 2:, 1:-1]) & (padded[:, 1:-1, :-2] | padded[:, 1:-1, 2:])
