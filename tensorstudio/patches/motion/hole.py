"""One hole in one frame, and how another frame is fitted into it by the known rim around it."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics.tiles import around
from tensorstudio.patches.motion import tuned
from tensorstudio.patches.motion.clip import Clip
from tensorstudio.patches.motion.holes import Area
from tensorstudio.patches.motion.sampling import between_nodes

_FITTED = 500  # The most pixels of the rim on which a frame is aligned.
_ROUNDS, _SETTLED = 4, 0.05  # Of Gauss and Newton, and the step in pixels that ends them.
# One over the variance expected of a correction: shift, shear (both across the hole), gain and offset.
_PRIOR = np.diag([4.0, 10, 10, 4, 10, 10, 100, 0.01])
_INDEPENDENT = 0.1  # The share of a rim's pixels that count as independent.


@dataclass(frozen=True, eq=False)
class Alignment:
    """Another frame, fitted into a hole."""

    source: int
    hidden: Mask | None  # What it does not show, if that is not its holes.
    gain: float
    grid: (
        Array  # At each node: its place in the source, the squared error expected, and each channel's offset.
    )
    mismatch: float  # The typical difference on the rim.


class Hole:
    """The holes in an area of a frame, the known rim around them, and a grid of nodes over both."""

    def __init__(self, clip: Clip, frame: int, area: Area) -> None:
        self.clip, self.frame = clip, frame
        tile = around(area.box, [tuned.RIM] * 2, clip.extent)
        holes, corner = clip.holes[frame][tile.box], [span.start for span in tile.box]
        inside = np.zeros_like(holes)
        inside[tile.inner] = area.of(clip.holes[frame])
        self.pixels = np.argwhere(inside) + corner
        rim = np.argwhere(scipy.ndimage.maximum_filter(inside, 2 * tuned.RIM + 1) & ~holes)
        self._inside = inside
        self._rim_values = clip.scaled(clip.values[frame][tile.box][tuple(rim.T)])
        self._lay_grid(rim + corner)
        self._prepare_alignment(clip.grey(frame, tile.box), rim)

    def _lay_grid(self, rim: Array) -> None:
        both = np.concatenate([self.pixels, rim])
        first, size = both.min(0), np.ptp(both, axis=0) + 1
        self._step = max(4, math.ceil(math.sqrt(size.prod() / tuned.NODES)))
        self._shape = tuple(size // self._step + 2)
        self.nodes = first + self._step * np.indices(self._shape, float).reshape(2, -1).T.copy()
        self._places, self._rim_places = (self.pixels - first) / self._step, (rim - first) / self._step
        count = len(self.pixels)  # A sample of the pixels stands for all in the search for frames.
        self.probes = np.random.default_rng(0).choice(count, min(count, tuned.NODES), replace=False)
        self._rim_nodes, self._rim_cells = np.unique(self._nearest(self._rim_places), return_inverse=True)
        # Shepard's weights carry values in from the rim much as a membrane would, at one product a frame.
        squares = (
            scipy.spatial.distance.cdist(self.nodes, self.nodes[self._rim_nodes], "sqeuclidean")
            / self._step**2
        )
        squares = squares.astype(np.float32) + np.float32(0.5)
        self._inwards = 1 / (squares * np.sqrt(squares))
        self._affine = np.column_stack([np.ones(len(self.nodes)), (self.nodes - both.mean(0)) / size.max()])

    def _nearest(self, places: Array) -> Array:
        return np.rint(places).astype(int) @ (self._shape[1], 1)

    def _prepare_alignment(self, grey: Array, rim: Array) -> None:
        padded, (y, x) = np.pad(grey, 1, constant_values=np.nan), rim.T + 1
        down, across = (padded[y + 1, x] - padded[y - 1, x]) / 2, (padded[y, x + 1] - padded[y, x - 1]) / 2
        chosen = np.flatnonzero(np.isfinite(down + across))
        chosen = chosen[:: len(chosen) // _FITTED + 1]
        self._fit_places, self._fit_grey = self._rim_places[chosen], padded[y, x][chosen]
        affine = self._between(self._affine, self._fit_places)
        slopes = [slope[chosen, None] * affine for slope in (down, across)]
        self._design = np.column_stack([*slopes, np.ones((len(chosen), 2))])

    def _between(self, at_nodes: Array, places: Array) -> Array:
        return between_nodes(at_nodes.reshape(*self._shape, -1), places)

    def probes_among(self, points: Array) -> Array:
        """Return where the probes lie if the nodes lie at these points."""
        return self._between(points, self._places[self.probes])

    def depths(self) -> Array:
        """Return how far each pixel is from the rim."""
        return scipy.ndimage.distance_transform_cdt(self._inside)[self._inside]

    def fit(self, source: int, points: Array, hidden: Mask | None = None) -> Alignment:
        """Fit a frame in which the nodes lie at about these `points`, which are corrected in place."""
        gain = self._align(source, points, hidden)
        errors = self._rim_values - gain * self.clip.at(
            source, self._between(points, self._rim_places), hidden
        )
        shown = np.isfinite(errors[:, 0])
        errors, cells = errors[shown], self._rim_cells[shown]
        if not len(errors):
            unchecked = np.tile([tuned.MISMATCH**2, *[0] * errors.shape[1]], (len(points), 1))
            return Alignment(source, hidden, gain, np.column_stack([points, unchecked]), tuned.MISMATCH / 2)
        offset = _median(errors)
        errors -= offset
        squares = np.einsum("ij,ij->i", errors, errors) / errors.shape[1]
        typical = float(_median(squares))
        # What passes the rim in only one of the frames must not tint the fill.
        weights = 1 / (1 + squares / (9 * typical + tuned.QUIET**2)) ** 2
        shifts = points - self.nodes
        columns = (
            np.ones(len(cells)),
            squares,
            *shifts[self._rim_nodes[cells]].T,
            weights,
            *(weights * errors.T),
        )
        sums = np.array([np.bincount(cells, each, len(self._rim_nodes)) for each in columns], np.float32)
        plain, weighted = (each[:, 1:] / each[:, :1] for each in np.hsplit(self._inwards @ sums.T, [4]))
        # A node that has moved unlike the rim has a path that nothing bears out.
        expected = plain[:, 0] + tuned.STRAY * np.square(shifts - plain[:, 1:]).sum(1)
        grid = np.column_stack([points, expected, offset + weighted])
        return Alignment(source, hidden, gain, grid, math.sqrt(typical))

    def take(self, fit: Alignment, chosen: Array) -> tuple[Array, Array, Array]:
        """Return which of the `chosen` pixels a fitted frame shows, their values and squared errors."""
        fields = self._between(fit.grid, self._places[chosen])
        values = self.clip.at(fit.source, fields[:, :2].copy(), fit.hidden)
        shown = np.flatnonzero(np.isfinite(values[:, 0]))
        fields = fields[shown]
        return chosen[shown], fit.gain * values[shown] + fields[:, 3:], fields[:, 2]

    def _align(self, source: int, points: Array, hidden: Mask | None) -> float:
        """Undo the drift of the points by a robust affine fit on the rim. Return the gain in exposure."""
        gain = 1.0
        for _ in range(_ROUNDS):
            seen = self.clip.at(source, self._between(points, self._fit_places), hidden)
            seen = seen @ np.full(seen.shape[1], gain / seen.shape[1])
            shown = np.isfinite(seen)
            if np.count_nonzero(shown) < 4 * len(_PRIOR):
                break
            design, own, seen = self._design[shown], self._fit_grey[shown], seen[shown]
            # Against the mean of both, since a slope on either alone is flattened by that one's noise.
            design[:, 6] = (own + seen) / 2
            errors = own - seen
            errors -= _median(errors)
            typical = _median(errors**2) + tuned.QUIET**2
            weighted = design.T * (_INDEPENDENT / (typical + errors**2 / 4))
            change = np.linalg.solve(weighted @ design + _PRIOR, weighted @ errors)
            points += self._affine @ change[:6].reshape(2, 3).T
            gain *= math.exp(min(max(change[6], -1), 1))
            if np.abs(change[:6]).max() < _SETTLED and abs(change[6]) < _SETTLED / 5:
                break
        return gain


def _median(values: Array) -> Array:
    """Along the first axis; several times quicker than `np.median` on so few values."""
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]
