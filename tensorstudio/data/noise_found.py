"""What a method found out about the noise, beyond one number."""

from dataclasses import dataclass

import numpy as np

from tensorstudio.data.dataset import Array


@dataclass(frozen=True, eq=False)
class NoiseFound:
    """The kind of the noise, and its level from place to place."""

    traits: tuple[str, ...]  # In plain words, such as ("Rician", "correlated", "uneven").
    sigmas: Array  # The standard deviation, sampled evenly along the data's first axes.

    def on(self, shape: tuple[int, ...]) -> Array:
        """Return the standard deviation at every place of a grid, read-only."""
        sigmas = self.sigmas
        for axis, (count, length) in enumerate(zip(sigmas.shape, shape, strict=False)):
            if 1 < count < length:
                sigmas = sigmas.take(np.arange(length) * count // length, axis)
        return np.broadcast_to(sigmas.reshape(sigmas.shape + (1,) * (len(shape) - sigmas.ndim)), shape)
