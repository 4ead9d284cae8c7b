"""The noise in a stack."""

from dataclasses import dataclass

import numpy as np

from tensorstudio.patches import Array
from tensorstudio.patches.transforms import OPPONENT


@dataclass(frozen=True)
class Noise:
    sigma: float  # In the data's units.

    def whiten(self, block: Array) -> tuple[Array, float]:
        offset = float(block.mean(dtype=np.float64))
        block = np.ascontiguousarray((block - offset) / self.sigma, np.float32)
        return (block @ OPPONENT.T if block.shape[3] == 3 else block), offset


def white_sigma(stack: Array) -> float:
    """Return the sigma of white noise in a stack, from the smallest eigenvalues of its patches' covariance."""
    patch = tuple(map(min, (1, 7, 7), stack.shape))
    windows = np.lib.stride_tricks.sliding_window_view(stack[..., :3], patch, (0, 1, 2))
    rng = np.random.default_rng(0)
    rows = windows[tuple(rng.integers(windows.shape[:3], size=(20000, 3)).T)].reshape(20000, -1).astype(float)
    spectrum = np.linalg.eigvalsh(np.atleast_2d(np.cov(rows.T))).clip(0)
    while spectrum.mean() > np.median(spectrum) * 1.001:
        spectrum = spectrum[:-1]
    return float(np.sqrt(spectrum.mean()))
