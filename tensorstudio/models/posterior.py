"""The posterior of all the blocks together."""

from dataclasses import dataclass

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.methods.problem import Problem
from tensorstudio.models.block_fit import BlockFit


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
        variance, unfitted = np.zeros(problem.values.shape), np.ones(problem.values.shape, np.float32)
        for fit in self.fits:
            weights = fit.block.weights()
            variance[fit.block.region] += weights * fit.variance(self.dtype, noise)
            unfitted[fit.block.region] -= weights
        rest = unfitted > 1e-4  # Less is rounding.
        variance[rest] += unfitted[rest] * np.where(problem.observed[rest], of_known, of_data)
        return variance

    def draw(self, mean: Array, rng: np.random.Generator) -> Array:
        """Return a noise-free sample about `mean`. Where blocks overlap, their variances are blended."""
        sample = mean.copy()
        for fit in self.fits:
            sample[fit.block.region] += np.sqrt(fit.block.weights()) * (fit.draw(rng) - fit.mean(self.dtype))
        return sample
