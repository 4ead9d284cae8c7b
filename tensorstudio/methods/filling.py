"""`nonlocal` on data with gaps: fill them from coarse to fine, block by block."""

from collections.abc import Generator, Iterator
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Report
from tensorstudio.methods.non_local_settings import NonLocalSettings
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Steps, Watch
from tensorstudio.patches.fill_plan import FillPass, fill_passes
from tensorstudio.patches.gap_noise import sigma_between_gaps
from tensorstudio.patches.gaps import any_channel, bridge, bundles, gap_tiles
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.pyramid import Level, planar, pyramid, smooth_fill
from tensorstudio.patches.tiles import Tile, around, cut, focus_first, in_background, in_threads

if TYPE_CHECKING:
    from tensorstudio.patches.completion import Completion, PassFindings

# A family's largest block, and the margin in which its patches find their matches.
_BLOCKS = {
    "picture": ((1, 384, 384), (0, 24, 24)),
    "video": ((24, 160, 192), (4, 12, 12)),
    "volume": ((72, 80, 80), (7, 7, 7)),
}
WIDE = 2
SMALL = 24


class Filling(Solver[NonLocalSettings]):
    settings_type = NonLocalSettings

    def __init__(self, problem: Problem, settings: NonLocalSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.layout = Layout(problem.axes, problem.values.shape)
        self.largest, self.margin = _BLOCKS[self.layout.family]
        self.given, self.known = self.layout.stack(problem.values), self.layout.stack(problem.observed)
        self.denoise = problem.denoise
        self._estimate = problem.values
        self._variance = np.zeros(problem.values.shape, problem.values.dtype)
        self._sigma = 0.0
        self._iteration = 0

    def cost(self) -> Cost:
        return Cost(1, 1)

    def estimate(self) -> Array:
        return self._estimate

    def variance(self) -> Array:
        return self._variance

    def steps(self) -> Steps:
        jobs, usable = yield from in_background(self._prepare)
        for number, (channels, count) in enumerate(jobs):
            for news in self._fill_bundle(channels, count):
                yield news and self._report(news[0], (number + news[1]) / len(jobs))
        yield from bridge(np.moveaxis(self.layout.stack(self._estimate), -1, 0), usable, [0])

    def _prepare(self) -> tuple[list[tuple[list[int], int]], Array]:
        """Load the kernels, and return the bundles of channels to fill and the channels that have a known value."""
        import_module("tensorstudio.patches.completion")
        self._estimate = self.problem.values.copy()
        channels = self.layout.channels
        if self.layout.has_colour or channels == 1:
            return [(list(range(channels)), channels)], np.ones(channels, bool)
        usable = self.known.any((0, 1, 2))
        wanted = usable if self.denoise else usable & ~self.known.all((0, 1, 2))
        return bundles(self.given, self.known, wanted, usable), usable

    def _fill_bundle(self, channels: list[int], count: int) -> Iterator[tuple["PassFindings", float] | None]:
        """Fill the first `count` of `channels`. Yield each pass's findings with the share that is done."""
        levels = yield from in_background(partial(self._pyramid, channels))
        for depth in range(len(levels) - 2, 0, -1):
            yield from self._fill_coarse(levels[depth:])
        estimate, variance = self.layout.stack(self._estimate), self.layout.stack(self._variance)

        def put(target: Array, tile: Tile, block: Array) -> None:
            for channel, plane in zip(channels[:count], block, strict=False):
                target[*tile.core, channel] = plane

        finest, coarser = levels[0], levels[min(1, len(levels) - 1)]
        tiles = yield from self._smooth(finest, coarser, partial(put, estimate))
        if self.denoise:
            tiles = cut(finest.extent, self.largest, self.margin)
        total, done = sum(finest.known[tile.core].size for tile in tiles), 0.0
        for tile in focus_first(tiles, lambda: self.layout.box(self.watch.focus)):
            wanted = ~finest.known[tile.box] | self.denoise
            block = yield from in_background(
                partial(self._block, finest, coarser, tile, wanted, self.denoise)
            )
            passes = self._passes(block.shared_gaps)
            for findings in block.run(passes):
                if findings:
                    put(estimate, tile, block.estimate(tile.inner))
                    done += finest.known[tile.core].size / len(passes)
                yield findings and (findings, done / total)
            put(variance, tile, block.variance(tile.inner))

    def _pyramid(self, channels: list[int]) -> list[Level]:
        whole = channels == list(range(self.layout.channels))
        stack = Level(*(array if whole else array[..., channels] for array in (self.given, self.known)))
        if self.noise_sigma is None:
            self.noise_sigma = sigma_between_gaps(stack.values, stack.known, 600 if self.denoise else 120)
            self._sigma = self.noise_sigma * self.settings.strength
        return pyramid(stack, self.layout.family == "video")

    def _smooth(self, level: Level, coarser: Level, put) -> Generator[None, None, list[Tile]]:
        tiles = yield from in_background(partial(gap_tiles, level.known, self.largest, self.margin))
        for tile in tiles:
            near = around(tile.core, (3, 3, 3), level.extent)
            put(tile, smooth_fill(level, coarser, near.box)[:, *near.inner])
            yield None
        return tiles

    def _fill_coarse(self, levels: list[Level]) -> Iterator[None]:
        level, coarser = levels[:2]

        def put(tile: Tile, block: Array) -> None:
            level.values[tile.core] = np.moveaxis(block, 0, -1)

        tiles = yield from self._smooth(level, coarser, put)
        if len(levels) <= WIDE + 1 or max(level.extent) < SMALL:
            return
        for tile in tiles:
            wanted = ~level.known[tile.box] & levels[WIDE].covers(tile.box, levels[1:WIDE])
            if wanted.any():
                block = self._block(level, coarser, tile, wanted, False)
                yield from (None for _ in block.run(self._passes(block.shared_gaps)))
                put(tile, block.estimate(tile.inner))

    def _block(self, level: Level, coarser: Level, tile: Tile, wanted: Array, denoise: bool) -> "Completion":
        from tensorstudio.patches.completion import Completion

        near = Tile(
            around(tile.core, tuple(side // 3 for side in self.margin), level.extent).box, tile.box
        ).inner
        places = np.zeros(wanted.shape[:3], bool)
        places[near] = any_channel(wanted[near])
        start = smooth_fill(level, coarser, tile.box)
        return Completion(start, planar(level.known[tile.box]), places, self._sigma, denoise)

    def _passes(self, shared_gaps: bool) -> list[FillPass]:
        return fill_passes(self.layout.family, self.settings.effort, shared_gaps)

    def _report(self, findings: "PassFindings", progress: float) -> Report:
        self._iteration += 1
        low, middle, high = np.percentile(findings.ranks if findings.ranks.size else 0, (10, 50, 90)).tolist()
        return Report(
            iteration=self._iteration,
            progress=min(progress, 1),
            noise_precision=self.noise_sigma**-2 if self.noise_sigma else None,
            evidence=findings.evidence,
            group_ranks=(low, middle, high),
        )
