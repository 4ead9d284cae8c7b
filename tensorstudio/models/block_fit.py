"""One model fitted to one block, seen from outside: in the data's units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Mask, read_only
from tensorstudio.data.result import Factorization, Report
from tensorstudio.models.distributions import Gamma
from tensorstudio.models.model import Model
from tensorstudio.models.regression import Observations
from tensorstudio.models.sizing import Sizing
from tensorstudio.numerics.multilinear import total
from tensorstudio.numerics.tiles import Block
from tensorstudio.numerics.work import Work


@dataclass(frozen=True)
class Units:
    """A value is `offset` plus `scale` times what the model sees."""

    offset: float
    scale: float


def standardise(values: Array, observed: Mask, sizing: Sizing) -> Work[tuple[Observations, Units]]:
    """Bring a block to a mean square of 1 over its known values, centred unless that would spoil its rank."""
    count = int(np.count_nonzero(observed))
    offset = float(values.sum(dtype=np.float64)) / count
    centred = np.subtract(values, offset, dtype=np.float64)
    centred *= observed
    yield
    scale = math.sqrt(total(centred, centred) / count)
    if sizing.is_tensor and not _wants_centring(sizing.shape, count, offset, scale):
        centred, offset, scale = values.astype(np.float64), 0.0, math.hypot(offset, scale)
    if scale > 1e-13 * abs(offset):
        centred /= scale
    else:  # Flat data has no scale of its own; this one leaves its noise level far below its size.
        centred[...], scale = 0, 1e-6 * abs(offset) or 1e-12
    yield
    arrays = (
        sizing.model.arrange(each.astype(sizing.dtype).reshape(sizing.shape)) for each in (centred, observed)
    )
    return Observations.of(*arrays), Units(offset, scale)


def _wants_centring(shape: Sequence[int], count: int, mean: float, std: float) -> bool:
    """A plain tensor is centred only if it has no rank to find, or its mean would drown all else."""
    is_vector = sum(size > 1 for size in shape) < 2
    too_sparse = count < min(5 * sum(shape), math.prod(shape) / 4)
    return is_vector or too_sparse or abs(mean) > 20 * std


@dataclass(eq=False)
class BlockFit:
    """A model fitted to one block, with what takes it back to the data's units."""

    number: int
    block: Block
    units: Units
    model: Model
    starting_ranks: Sequence[int]
    measured_sigma: float  # Where the signal is, if the block may have quieter places; otherwise 0.

    @property
    def shape(self) -> tuple[int, ...]:
        """The block's shape in the data."""
        return tuple(span.stop - span.start for span in self.block.region)

    @property
    def inferred_sigma(self) -> float:
        """1/√E[τ]."""
        return self.units.scale / math.sqrt(self.model.noise_precision.mean.item())

    @property
    def noise_sigma(self) -> float:
        """The larger of the inferred and the measured level, since quiet places lower the inferred one."""
        return max(self.inferred_sigma, self.measured_sigma)

    def for_prediction(self, dtype: np.dtype) -> Self:
        """Return a copy with only what predictions need."""
        return replace(self, model=self.model.for_prediction(dtype))

    def mean(self, dtype: np.dtype) -> Array:
        """Return the estimate of the block."""
        return self.model.product(self._nodes(dtype)).reshape(self.shape) + self.units.offset

    def variance(self, dtype: np.dtype) -> Array:
        """Return the predictive variance, Var(x) + σ²."""
        variance = self.model.variance(dtype).reshape(self.shape)
        return np.multiply(variance, self.units.scale**2, dtype=np.float64) + self.noise_sigma**2

    def factorization(self, dtype: np.dtype) -> Factorization:
        """Return the posterior means as a user gets them."""
        model, nodes = self.model, self._nodes(dtype)
        return Factorization(
            model=model.name,
            factors=tuple(map(read_only, nodes[: model.order])),
            core=read_only(nodes[-1]) if model.has_core else None,
            offset=self.units.offset,
            block=self.number,
            start=tuple(span.start for span in self.block.region),
            shape=self.shape,
        )

    def report(
        self, iteration: int, progress: float, blocks: int, update: str | None, mode: int | None
    ) -> Report:
        """Describe the fit after an update, or after an iteration if `update` is None."""
        model = self.model
        change_of_units = model.count * math.log(self.units.scale)
        energies = [model.energies(index) + 1e-300 for index in range(len(model.ranks))]
        return Report(
            iteration=iteration,
            progress=progress,
            block=self.number,
            blocks=blocks,
            noise_precision=self.inferred_sigma**-2,
            lower_bound=model.lower_bound() - change_of_units,
            fit=model.fit() - change_of_units,
            noise_shape=model.noise_precision.shape if isinstance(model.noise_precision, Gamma) else None,
            ranks=model.ranks,
            starting_ranks=tuple(self.starting_ranks),
            strengths=tuple(tuple((each / each.sum()).tolist()) for each in energies),
            components=tuple(tuple(each.tolist()) for each in model.components),
            update=update,
            mode=mode,
        )

    def _nodes(self, dtype: np.dtype) -> list[Array]:
        first, *rest = (q.entries.astype(dtype, copy=False) for q in self.model.nodes)
        return self.model.exported([first * self.units.scale, *rest], self.model.order)
