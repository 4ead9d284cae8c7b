"""What the methods that denoise by groups of patches share: tiles, reports and the look inside."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from typing import ClassVar

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group, Report
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, S, Solver, Steps, Watch
from tensorstudio.patches import Triple, tiles
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise import Noise
from tensorstudio.patches.noise_measure import measure_noise
from tensorstudio.patches.passes import Findings, Pass, fit_group, restore_block
from tensorstudio.patches.tiles import Tile

_MARGINS = {"picture": (0, 12, 12), "video": (2, 8, 8), "volume": (4, 4, 4)}
_TILES = {"picture": (1, 256, 256), "video": (16, 96, 96), "volume": (32, 64, 64)}
_MOST_TILE_VALUES = 2_000_000
_FEWEST_TILES = 4


class PatchDenoiser(Solver[S]):
    """Denoises complete data tile by tile. A method gives its `passes`."""

    seconds_a_value: ClassVar[float] = 2e-6  # On two cores.

    def __init__(self, problem: Problem, settings: S, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self.layout = Layout(problem.axes, problem.values.shape)
        self.stack = self.layout.stack(problem.values)
        self.noise: Noise | None = None
        self.strength = 1.0  # Over 1 it scales the noise level; under 1, what is removed.
        self._estimate = problem.values
        self._findings: list[tuple[Tile, Findings]] = []

    @abstractmethod
    def passes(self) -> Sequence[Pass]:
        """Return the passes over each tile. Called in a worker thread, once `noise` is known."""

    def measure_noise(self) -> Noise:
        return measure_noise(self.stack, self.layout.has_colour, self.problem.kind == "volume")

    def largest_tile(self) -> Triple:
        """Return a size that depends on the data alone, since the result does on it."""
        extent = self.layout.extent
        size = list(map(min, _TILES[self.layout.family], extent))
        while max(size) > 16 and (
            math.prod(size) * self.layout.channels > _MOST_TILE_VALUES
            or (math.prod(size) > 96**2 and len(tiles.cut(extent, tuple(size), (0, 0, 0))) < _FEWEST_TILES)
        ):
            size[int(np.argmax(size))] = (max(size) + 1) // 2
        return tuple(size)

    def cost(self) -> Cost:
        values = self.problem.values
        return Cost(0.1 + self.seconds_a_value * values.size, 2e8 + values.nbytes)

    def estimate(self) -> Array:
        return self._estimate

    def steps(self) -> Steps:
        if not self.problem.denoise:
            yield Report(iteration=1, progress=1)
            return
        self.noise = yield from tiles.in_background(self.measure_noise)
        self.noise_sigma = self.noise.sigma
        if not self.noise.sigma:
            yield Report(iteration=1, progress=1)
            return
        self._estimate = self.problem.values.copy()
        every = tiles.cut(self.layout.extent, self.largest_tile(), _MARGINS[self.layout.family])
        queue = tiles.focus_first(every, lambda: self.layout.box(self.watch.focus))
        with closing(tiles.in_threads(self._restore, queue)) as ended:
            for news in ended:
                yield news and self._take(news[0], *news[1], len(every))

    def _restore(self, tile: Tile) -> tuple[Array, Findings]:
        assert self.noise
        given = self.stack[tile.box]
        block, level = self.noise.whiten(given)
        estimate, findings = restore_block(block, self.passes(), level * max(self.strength, 1))
        values = self.noise.restore(given, estimate - block)
        if self.strength < 1:
            values = given + self.strength * (values - given)
        if self.problem.kind == "volume":
            values[_masked(given)] = 0
        return values[tile.inner], findings

    def _take(self, tile: Tile, values: Array, findings: Findings, count: int) -> Report:
        assert self.noise
        self.layout.stack(self._estimate)[tile.core] = values
        self._findings.append((tile, findings))
        rank, sigma, evidence = findings.values
        low, middle, high = np.percentile(rank, (10, 50, 90)).tolist()
        return Report(
            iteration=len(self._findings),
            progress=len(self._findings) / count,
            noise_precision=(float(np.median(sigma) + 1e-9) * self.noise.sigma) ** -2,
            evidence=float(evidence.mean()) - math.log(self.noise.sigma),
            group_ranks=(low, middle, high),
        )


def _masked(block: Array) -> Array:
    """Return where a scan was set to zero: exact zeros with others on two sides, in every volume."""
    zero = ~block.any(3)
    padded = np.pad(zero, ((0, 0), (1, 1), (1, 1)))
    return zero & (padded[:, :-2, 1:-1] | padded[:, 2:, 1:-1]) & (padded[:, 1:-1, :-2] | padded[:, 1:-1, 2:])
