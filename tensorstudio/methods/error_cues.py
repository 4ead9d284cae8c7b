"""Signs that an estimate is wrong at a place, and a regression of the error's size on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.numerics.rough_fill import remote, rough_fill
from tensorstudio.numerics.work import finish

# The exponent of each cue before any held-out value is seen, and how many values that belief is worth.
_EXPECTED = np.array([0.3, 0.6, 0.1, 0.5])
_BELIEF = 100


def cues(values: Array, observed: Mask, estimate: Array, std: Array, axes: str, unit: float) -> Array:
    """Return, on a last axis, the logs of four cues: the method's own standard deviation, the detail nearby,
    the misfit to the known values nearby, and the distance to one. `unit` is the data's SD.
    """
    from scipy import ndimage

    ordered = [axis for axis, name in enumerate(axes) if name != "c" and values.shape[axis] > 1]
    channels = tuple(axis for axis in range(values.ndim) if axis not in ordered)
    seen = np.asarray(observed.any(channels, keepdims=True))
    near = (~remote(seen, ordered)).astype(np.float32)

    def around(squares: Array, weights: Array, width: float) -> Array:
        """Return the log of a local root mean square, carried on into wide holes."""
        sums, counts = (
            ndimage.gaussian_filter(each.mean(channels, np.float32, keepdims=True), width, axes=ordered)
            for each in (squares * weights, weights)
        )
        logs = np.log(sums / (counts + 1e-6) + 1e-6) / 2
        return finish(rough_fill(logs * near, near, ordered)) if near.any() else logs

    shown = np.where(observed, values, estimate)
    slopes = sum((np.gradient(shown, axis=axis) / unit) ** 2 for axis in ordered) + np.zeros(shown.shape)
    distance = ndimage.distance_transform_cdt(~seen, "taxicab") if seen.any() else np.full(seen.shape, 100)
    maps = (
        np.log(std / unit + 1e-6),
        around(slopes, np.ones(seen.shape), 1),
        around(((estimate - values) / unit) ** 2, observed, 1.5),
        np.log1p(distance),
    )
    return np.stack(np.broadcast_arrays(*maps), -1, dtype=np.float32)


@dataclass(frozen=True)
class ErrorSize:
    """The size of an error, up to a constant, as a product of powers of the cues."""

    exponents: Array
    limits: Array  # The cues' range where it was fitted, with a margin; it is not trusted beyond.

    @classmethod
    def fit(cls, cues: Array, errors: Array) -> Self:
        """Maximise a Laplace likelihood, which a few large errors do not rule, by Fisher scoring."""
        design = np.column_stack([cues - cues.mean(0), np.ones(len(cues))]).astype(np.float64)
        sizes = np.abs(errors) + 1e-6
        expected = np.append(_EXPECTED, np.log(np.mean(sizes * np.exp(-design[:, :-1] @ _EXPECTED))))
        belief = np.diag([_BELIEF + 0.01 * len(cues)] * len(_EXPECTED) + [0])
        information, weights = design.T @ design + belief, expected
        for _ in range(30):
            surprise = np.minimum(sizes * np.exp(-design @ weights), 20) - 1
            weights = weights + 0.7 * np.linalg.solve(
                information, design.T @ surprise - belief @ (weights - expected)
            )
        return cls(weights[:-1].clip(0), np.array([cues.min(0) - 1, cues.max(0) + 1]))

    def __call__(self, cues: Array) -> Array:
        return np.exp(cues.clip(*self.limits) @ self.exponents.astype(np.float32))
