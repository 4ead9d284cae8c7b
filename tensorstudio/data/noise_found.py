"""What a method found out about the noise, beyond one number."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tensorstudio.data.dataset import Array


@dataclass(frozen=True, eq=False)
class NoiseFound:
    """The kind of noise that a method found, and its level from place to place. It is a result's `noise`.

    Attributes
    ----------
    traits : tuple of str
        In plain words, such as ("Rician", "correlated", "uneven").
    sigmas : ndarray
        The standard deviation, sampled evenly along the data's first axes.

    Examples
    --------
    >>> from tensorstudio.data.noise_found import NoiseFound
    >>> NoiseFound(("uneven",), np.array([1.0, 3.0])).on((4,)).tolist()
    [1.0, 1.0, 3.0, 3.0]
    """

    traits: tuple[str, ...]
    sigmas: Array

    @lru_cache(1)  # The window has it made in the run's thread, and then asks again.  # noqa: B019
    def on(self, shape: tuple[int, ...]) -> Array:
        """Return the standard deviation at every place of a grid, read-only."""
        sigmas = self.sigmas
        for axis in reversed(range(sigmas.ndim)):  # Then the largest copy is one of whole rows.
            if 1 < (count := sigmas.shape[axis]) < (length := shape[axis]):
                sigmas = sigmas.take(np.arange(length) * count // length, axis)
        return np.broadcast_to(sigmas.reshape(sigmas.shape + (1,) * (len(shape) - sigmas.ndim)), shape)
