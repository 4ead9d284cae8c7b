"""One level of a hole's pyramid, on which patches are laid and blended."""

import numpy as np
import scipy

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics.depth import depth_in
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import around
from tensorstudio.patches.texture import tuned
from tensorstudio.patches.texture.blending import integrate, vote
from tensorstudio.patches.texture.quilting import GRAINS, match

_BATCH = 4000  # References matched between two chances to stop.


def whole_patches(source: Mask) -> Mask:
    """Mark the corners of the patches that lie in `source`, with the row and column that their steps need."""
    side = tuned.PATCH + 1
    inside = scipy.ndimage.minimum_filter(source, side, origin=-(side // 2))
    return inside[: max(source.shape[0] - side + 1, 0), : max(source.shape[1] - side + 1, 0)]


class Quilt:
    """A planar picture (channel, y, x) with a hole, and for each patch of the hole the shift to its source.

    `guide` is the coarser fill, enlarged. `sources` is from `whole_patches`, and must hold some.
    """

    def __init__(
        self, picture: Array, guide: Array, hole: Mask, sources: Mask, rng: np.random.Generator
    ) -> None:
        self._planes, self._rng = np.empty((2, *picture.shape), np.float32), rng
        self._planes[0], self._planes[1] = picture, tuned.GUIDE_WEIGHT * guide
        self.picture, self._laid, side = self._planes[0], ~hole, tuned.PATCH
        (core,) = scipy.ndimage.find_objects(hole.view(np.uint8))
        self._box = box = around(core, (side + 1, side + 1), hole.shape).box
        self._origin = np.array([span.start for span in box])
        self._hole, self._guide = hole[box].copy(), guide[:, *box].copy()
        self._depths = depth = depth_in(self._hole)
        self._farness = tuned.FARNESS / depth.max()

        self._grid = [np.unique(np.arange(0, n, tuned.STEP).clip(max=n - side)) for n in depth.shape]
        centres = np.ix_(*(along + side // 2 for along in self._grid))
        touching = scipy.ndimage.maximum_filter(self._hole, side)[centres]
        self._numbers = _numbered(touching)
        cells = np.argwhere(touching)
        self._corners = self._origin + np.c_[self._grid[0][cells[:, 0]], self._grid[1][cells[:, 1]]]
        block = np.lib.stride_tricks.sliding_window_view(np.pad(self._numbers, 1, "edge"), (3, 3))
        self._neighbours = block[touching].reshape(-1, 9)
        inwards = scipy.ndimage.uniform_filter(depth, side)[centres][touching]
        self._order = np.argsort(inwards + rng.random(len(cells)), kind="stable")

        self._sources = np.flatnonzero(sources)
        self._prices = np.where(sources, _whims(sources.shape, depth.max(), rng), np.float32(np.inf))
        self._shifts = np.zeros_like(self._corners)

    def inherit(self, coarser: "Quilt") -> None:
        """Start each patch from the shift of the coarser level's patch at its place."""
        corners = (self._corners + tuned.PATCH / 2) / 2 - tuned.PATCH / 2 - coarser._origin
        cells = np.rint(corners / tuned.STEP).astype(int).clip(0, np.array(coarser._numbers.shape) - 1)
        self._shifts = 2 * coarser._shifts[coarser._numbers[*cells.T]]

    def match(self, number: int, coherence: float) -> None:
        """Look for a better source for each patch, from the rim inwards. Rounds count from 1."""
        count = max(min(tuned.TRIES // len(self._order), tuned.MOST_TRIES) // number**2, tuned.FEWEST_TRIES)
        for start in range(0, len(self._order), _BATCH):
            checkpoint()
            todo = self._order[start : start + _BATCH]
            match(
                self._planes, self._laid, self._prices, tuned.PATCH, self._corners, self._neighbours,
                self._shifts, todo, self._rng.choice(self._sources, (len(todo), count)),
                coherence, self._farness,
            )  # fmt: skip

    def blend(self, softness: float) -> None:
        """Fill the hole from the sources, whose weights fall off over `softness` pixels."""
        bell = np.exp(-0.5 * ((np.arange(tuned.PATCH) - tuned.PATCH // 2) / softness) ** 2)
        window = np.outer(bell, bell)
        sources, targets = self._corners + self._shifts, self._corners - self._origin
        for plane, guide in zip(self.picture, self._guide, strict=True):
            checkpoint()
            sums = np.zeros((*self._hole.shape, 4), np.float32)
            vote(plane, sources, targets, window, sums)
            means = sums[..., 1:] / np.maximum(sums[..., :1], 1e-35)
            drift = scipy.ndimage.uniform_filter(np.where(self._hole, guide - means[..., 0], 0), tuned.PATCH)
            anchor = means[..., 0] + tuned.GUIDE_SHARE * drift
            part = np.where(self._hole, anchor, plane[self._box])
            integrate(part, self._hole, means[..., 1:].copy(), anchor, tuned.SEAM_LENGTH**-2, tuned.SWEEPS)
            plane[self._box] = part

    def shade(self, smooth: Array) -> None:
        """Draw the broad shading towards that of the `smooth` colours, as far as the grain hides it."""
        width = max(int(tuned.SHADING_WIDTH * self._depths.max()), 1) | 1

        def blurred(plane: Array) -> Array:
            return scipy.ndimage.uniform_filter(scipy.ndimage.uniform_filter(plane, width), width)

        colours, grains = np.split(self.picture[:, *self._box], [-GRAINS])
        least = scipy.ndimage.minimum_filter(grains.min(0), width + 2 * tuned.PATCH)  # An edge is no grain.
        grain = blurred(least) / grain_scale(len(colours))
        change = np.stack([blurred(plane) for plane in smooth[:, *self._box] - colours])
        limit = tuned.SHADING_LIMIT * grain.clip(1e-9)
        share = (2 * self._depths / width).clip(max=1) / np.hypot(1, np.abs(change).max(0) / limit)
        colours += share * change


def grain_scale(colours: int) -> float:
    """Return the factor on the planes of grain, which gives them one say beside any number of colours."""
    return tuned.GRAIN_WEIGHT * colours**0.5


def _numbered(marked: Mask) -> Array:
    """Number the marked cells in order, and give each other cell the number of the nearest."""
    nearest = scipy.ndimage.distance_transform_edt(~marked, return_distances=False, return_indices=True)
    return (np.cumsum(marked).reshape(marked.shape) - 1)[*nearest]


def _whims(shape: tuple[int, ...], depth: float, rng: np.random.Generator) -> Array:
    """Return a random factor near 1 for each square that is about as wide as the hole."""
    rows, columns = (np.arange(length) // int(2 * depth) for length in shape)
    factors = rng.lognormal(0, tuned.WHIM, (rows[-1] + 1, columns[-1] + 1)).astype(np.float32)
    return factors[rows][:, columns]
