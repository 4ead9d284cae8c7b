"""The posterior of all the blocks together."""

from dataclasses import dataclass

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.methods.problem import Problem
from tensorstudio.models.block_fit import BlockFit

_ROUNDING = 1e-4  # Of the blocks' shares.


@dataclass(frozen=True, eq=False)
class BlockPosterior:
    """The fits of the blocks, from which variances and samples follow."""

    fits: tuple[BlockFit, ...]
    known: Mask
    noise_sigma: float | None
    dtype: np.dtype

    def variance(self, problem: Problem, noise: bool = True) -> Array:
        """Blend the blocks' variances. Where there is no fit, a gap has the variance of the data."""
        of_data = float(np.var(problem.values, where=self.known))
        of_known = 0.0 if not noise else self.noise_sigma**2 if self.noise_sigma else of_data
        variance, unfitted = np.zeros(problem.values.shape), self._unfitted()
        for fit in self.fits:
            variance[fit.block.region] += fit.block.weights() * fit.variance(self.dtype, noise)
        rest = unfitted > _ROUNDING
        variance[rest] += unfitted[rest] * np.where(problem.observed[rest], of_known, of_data)
        return variance

    def checked(self) -> Mask | None:
        """Mark where a block was not fitted, as after Stop. A fit's errors say nothing of those there."""
        rest = self._unfitted() > _ROUNDING
        return rest if rest.any() else None

    def _unfitted(self) -> Array:
        shares = np.ones(self.known.shape, np.float32)
        for fit in self.fits:
            shares[fit.block.region] -= fit.block.weights()
        return shares

    def draw(self, mean: Array, rng: np.random.Generator) -> Array:
        """Return a noise-free sample about `mean`. Where blocks overlap, their variances are blended."""
        sample = mean.copy()
        for fit in self.fits:
            sample[fit.block.region] += np.sqrt(fit.block.weights()) * (fit.draw(rng) - fit.mean(self.dtype))
        return sample
