"""Denoise one tile: first a reduced copy, then at full size. Last, undo the bias of the noise's law."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.tiles import Tile, around
from tensorstudio.numerics.transforms import cosines
from tensorstudio.patches.denoise import tuned
from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.denoise.passes import Findings, restore_block
from tensorstudio.patches.noise.law import GaussianLaw, PoissonLaw
from tensorstudio.patches.noise.level import NoiseLevel
from tensorstudio.patches.noise.model import REDUCTION, Noise

_COARSE_MARGIN = (0, 8 * REDUCTION, 8 * REDUCTION)  # A patch at that scale.


@dataclass(frozen=True)
class TileDenoiser:
    """Removes a known noise from the tiles of a stack."""

    noise: Noise
    passes: Sequence[Pass]
    local_passes: Sequence[Pass] = ()  # If any, they take the channels of a series that are not widespread.
    scan: bool = False

    def __call__(self, stack: Array, tile: Tile) -> tuple[Array, Findings]:
        """Return the tile's whole box without its noise, and what the last pass found."""
        wide = around(tile.box, (0, 0, 0) if self.scan else _COARSE_MARGIN, stack.shape[:3])
        given, law = stack[wide.box], self.noise.law
        if isinstance(law, PoissonLaw):
            return self._counts(given, wide, law)
        outside = _masked(given) if self.scan else None
        level = self.noise.level.at(given, wide.box)
        coarse = not (self.scan or self.noise.is_white)
        values, findings = self._filtered(_mirrored(given, outside), level, wide, coarse)
        if law != GaussianLaw():
            values = law.unbiased(values, self._bias_sigma(given[wide.inner] - values, level[wide.inner]))
        if outside is not None:
            values[outside] = 0
        return values, findings

    def _filtered(self, given: Array, level: Array, wide: Tile, coarse: bool) -> tuple[Array, Findings]:
        values = given[wide.inner]
        if coarse:
            values = values - self._blotches(given, level, wide)
        block, level = self.noise.whiten(values), np.ascontiguousarray(level[wide.inner])
        split = self.noise.widespread if self.local_passes else None
        estimate, findings = restore_block(np.ascontiguousarray(block[..., :split]), self.passes, level)
        if split and split < block.shape[3]:
            estimate = np.concatenate([estimate, self._locally(block[..., split:], level)], -1)
        change = self.noise.coloured(estimate - block, values.dtype)
        return np.add(change, values, out=change), findings

    def _locally(self, block: Array, level: Array) -> Array:
        """Denoise channels that hold signal only here and there, by shrinking them to their usual value.

        That is their mode. Their mean would hand a share of an activation to every voxel.
        """
        sample, reach = block[::2, ::2, ::2], 2 * level[::2, ::2, ::2, None]
        usual = np.median(sample, (0, 1, 2))
        for _ in range(3):
            near = abs(sample - usual) < reach
            usual += ((sample - usual) * near).sum((0, 1, 2)) / near.sum((0, 1, 2)).clip(1)
        estimate = usual + restore_block(block - usual, self.local_passes, level)[0]
        return estimate + np.float32(tuned.KEPT_IN_REPEATS * self.noise.repeated) * (block - estimate)

    def _blotches(self, given: Array, level: Array, wide: Tile) -> Array:
        """Return the noise in the core of `wide` that is too broad for a patch to see."""
        sizes = given.shape[1:3]
        (down, back_down), (across, back_across) = map(_resampling, sizes)
        coarse = replace(self.noise.coarser(), span=(-np.inf, np.inf))
        given = given.clip(*self.noise.span)
        small = coarse.whiten(_mapped(given - given[:, ::8, ::8].mean((0, 1, 2)), down, across))
        ys, xs = (np.linspace(0, n - 1, m).astype(int) for n, m in zip(sizes, small.shape[1:3], strict=True))
        passes = [each for each in self.passes if each.applied]  # No plot shows this scale's survey.
        estimate, _ = restore_block(small, passes, level[:, ys[:, None], xs])
        blotches = coarse.coloured(small - estimate, given.dtype)
        return _mapped(blotches, back_down[wide.inner[1]], back_across[wide.inner[2]])

    def _bias_sigma(self, residual: Array, level: Array) -> Array:
        """Return the sigma for the bias correction. In quiet air it is no more than the `residual` shows."""
        if self.noise.level.field is not None:
            seen = scipy.ndimage.uniform_filter(np.square(residual / self.noise.unit).mean(3), 5)
            level = np.minimum(level, np.sqrt(seen.clip(1e-12)) / tuned.LEAST_RESIDUAL)
        return self.noise.unit * level[..., None]

    def _counts(self, given: Array, wide: Tile, law: PoissonLaw) -> tuple[Array, Findings]:
        """Denoise photon counts, through Anscombe's transform."""
        span = (0, float(law.stabilised(np.array(self.noise.span[1]))))
        spectra = np.where(self.noise.frequencies < 1, tuned.COUNTS_COARSE, 1)[None]
        even = replace(self, noise=replace(self.noise, spectra=spectra, level=NoiseLevel(), span=span))
        level = np.ones(given.shape[:3], np.float32)
        values, findings = even._filtered(law.stabilised(given), level, wide, not self.scan)
        values = law.expected(values)
        # Patches are grouped with darker ones more readily, which loses some of the sparsest light.
        before, after = (
            scipy.ndimage.gaussian_filter(each.clip(0, self.noise.span[1]), tuned.LIGHT_WIDTH, axes=(1, 2))
            for each in (given[wide.inner], values)
        )
        faint = 1e-3 * law.photon
        return values * (before + faint) / (after + faint), findings


def _masked(block: Array) -> Array | None:
    """Return where a scan was masked: exact zeros, in every volume, near a square of them; or None.

    Unlike `Problem.background`, this takes in the holes within a mask, such as one of grey matter alone.
    """
    zero, square = ~block.any(3), np.ones((1, 3, 3), bool)
    if not zero.any():
        return None
    squares = scipy.ndimage.binary_erosion(zero, square, border_value=1)
    return scipy.ndimage.binary_dilation(squares, square, 3, zero)


def _mirrored(block: Array, outside: Array | None) -> Array:
    """Continue the inside across its rim, so that no patch mixes it with the zeros around it."""
    if outside is None or outside.all() or not outside.any():
        return block
    nearest = scipy.ndimage.distance_transform_edt(outside, return_distances=False, return_indices=True)
    mirror = (2 * nearest - np.indices(outside.shape)).clip(0, np.reshape(outside.shape, (3, 1, 1, 1)) - 1)
    return block[tuple(np.where(outside[tuple(mirror)], nearest, mirror))]


def _mapped(block: Array, rows: Array, columns: Array) -> Array:
    planes = np.moveaxis(block, 3, 1).astype(np.float32, order="C")
    return np.ascontiguousarray(np.moveaxis(rows @ planes @ columns.T, 1, 3))


def _resampling(size: int) -> tuple[Array, Array]:
    """Return the matrix that reduces an axis, and one that enlarges only the slower waves again.

    The quicker ones would ring, and the patches of the finer scale can see them.
    """
    count = -(-size // REDUCTION)
    scale, waves = np.float32(count / size) ** 0.5, cosines(size)[:count]
    kept = (1.5 - 2 * np.arange(count, dtype=np.float32) / count).clip(0, 1)
    return scale * cosines(count).T @ waves, waves.T * kept @ cosines(count) / scale
