"""One model fitted to one block, seen from outside: in the data's units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Mask, read_only
from tensorstudio.data.result import Factorization, Report
from tensorstudio.models.distributions import Gamma
from tensorstudio.models.full_gaussian import FullGaussian
from tensorstudio.models.model import Model
from tensorstudio.models.units import Units
from tensorstudio.numerics.multilinear import along
from tensorstudio.numerics.tiles import Block


@dataclass(frozen=True, eq=False)
class BlockFit:
    """A model fitted to one block, with what takes it back to the data's units."""

    number: int
    block: Block
    units: Units
    model: Model
    starting_ranks: tuple[int, ...]  # Raised by any birth beyond them.
    measured_sigma: float  # Where the signal is, if the block may have quieter places; otherwise 0.
    published: bool
    converged: bool = False
    limited: tuple[int, ...] = ()  # The ranks that are limits, and not estimates.
    # What the likelihood has found, at the model's scale.
    offsets: Array | float = 0.0
    slice_precision: Array | float = 1.0
    gross_errors: Mask | None = None

    def at(self, model: Model) -> Self:
        """Return the fit with a later state of its model."""
        found = model.likelihood
        starts = zip(self.starting_ranks, model.components, strict=True)
        return replace(
            self,
            model=model,
            starting_ranks=tuple(max(start, int(numbers.max()) + 1) for start, numbers in starts),
            offsets=0.0 if found.offsets is None else found.offsets,
            slice_precision=found.slice_precision,
            gross_errors=found.gross_errors,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The block's shape in the data."""
        return tuple(span.stop - span.start for span in self.block.region)

    @property
    def lower_bound(self) -> float:
        """The bound for the data in its own units, by which any two fits of the block can be compared."""
        return self.model.lower_bound() - self.units.cost

    @property
    def noise_sigmas(self) -> Array:
        """The noise's SD, which broadcasts to the model's shape.

        It is at least the measured level, since quiet places lower the inferred one.
        """
        precision = self.model.noise_precision.mean.item() * self.slice_precision
        return np.maximum(self.units.scale / np.sqrt(precision), self.measured_sigma)

    @property
    def noise_sigma(self) -> float:
        """The median of those."""
        return float(np.median(self.noise_sigmas))

    def for_prediction(self, dtype: np.dtype) -> Self:
        """Return a copy with only what predictions need."""
        return replace(self, model=self.model.for_prediction(dtype))

    def mean(self, dtype: np.dtype) -> Array:
        """Return the estimate of the block."""
        return self._values([q.entries.astype(dtype, copy=False) for q in self.model.nodes])

    def draw(self, rng: np.random.Generator) -> Array:
        """Return a noise-free sample of the block from q."""
        return self._values([q.draw(rng) for q in self.model.nodes])

    def variance(self, dtype: np.dtype, noise: bool) -> Array:
        """Return Var(x), and with `noise` the predictive variance Var(x) + σ²."""
        variance = np.multiply(self.model.variance(dtype), np.square(self.units.scale), dtype=np.float64)
        return (variance + self.noise_sigmas**2 if noise else variance).reshape(self.shape)

    def factorization(self, dtype: np.dtype, final: bool = False) -> Factorization:
        """Return the posterior as a user gets it. Covariances are large, so only a `final` one has them."""
        model, offset = self.model, self._offset
        nodes = self._exported([q.entries.astype(dtype, copy=False) for q in model.nodes])
        variances = self._exported([q.entry_variance for q in model.nodes], power=2)
        return Factorization(
            model=model.name,
            factors=tuple(map(read_only, nodes[: model.order])),
            core=read_only(nodes[-1]) if model.has_core else None,
            offset=read_only(offset) if isinstance(offset, np.ndarray) else offset,
            block=self.number,
            start=tuple(span.start for span in self.block.region),
            shape=self.shape,
            variances=tuple(read_only(each.astype(dtype, copy=False)) for each in variances),
            covariances=self._covariances(dtype) if final else (),
            precisions=self._precisions,
            published=self.published,
            full_covariance=model.options.full,
        )

    def report(
        self, iteration: int, progress: float, blocks: int, update: str | None, mode: int | None
    ) -> Report:
        """Describe the fit after an update, or after an iteration if `update` is None."""
        model, tau = self.model, self.model.noise_precision
        energies = [model.energies(index) + 1e-300 for index in range(len(model.ranks))]
        return Report(
            iteration=iteration,
            progress=progress,
            block=self.number,
            blocks=blocks,
            noise_precision=float(np.median(tau.mean * self.slice_precision / np.square(self.units.scale))),
            lower_bound=self.lower_bound,
            fit=model.fit() - self.units.cost,
            noise_shape=tau.shape if isinstance(tau, Gamma) else None,
            ranks=model.ranks,
            starting_ranks=self.starting_ranks,
            strengths=tuple(tuple((each / each.sum()).tolist()) for each in energies),
            components=tuple(tuple(each.tolist()) for each in model.components),
            precisions=self._precisions,
            limited=self.limited,
            update=update,
            mode=mode,
        )

    @property
    def _precisions(self) -> tuple[Array, ...]:
        return tuple(read_only(q.mean.copy()) for q in self.model.precisions)

    @property
    def _offset(self) -> Array | float:
        return self.units.offset + self.units.scale * self.offsets

    def _covariances(self, dtype: np.dtype) -> tuple[Array, ...]:
        factors = self.model.nodes[: self.model.order]
        found = [q.covariance for q in factors if isinstance(q, FullGaussian) and q.row_axes == 1]
        if len(found) < len(factors):
            return ()
        mode = self.units.mode or 0
        found[mode] = found[mode] * along(np.ravel(self.units.scale) ** 2, 0, 3)
        return tuple(read_only(each.astype(dtype)) for each in found)

    def _values(self, nodes: list[Array]) -> Array:
        return (self.model.product(self._exported(nodes)) + self._offset).reshape(self.shape)

    def _exported(self, nodes: list[Array], power: int = 1) -> list[Array]:
        """Put the data's scale into one factor, and lay the nodes out as TensorLy does."""
        mode = self.units.mode or 0
        scales = along(np.ravel(self.units.scale) ** power, 0, nodes[mode].ndim)
        nodes[mode] = (nodes[mode] * scales).astype(nodes[mode].dtype, copy=False)
        return self.model.exported(nodes, self.model.order)
