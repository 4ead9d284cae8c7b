"""What the three models share: Gaussian nodes, joined by rank indices that each carry an ARD precision."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models.distributions import BROAD, Fixed, Gamma, GammaPrior, Gaussian
from tensorstudio.models.full_gaussian import paired, unpaired, update_rows
from tensorstudio.models.likelihood import Likelihood
from tensorstudio.models.notation import Notation
from tensorstudio.models.regression import Observations, Quadratic, Regression, update_gaussian
from tensorstudio.models.smoothness import best_spectra
from tensorstudio.numerics.multilinear import along
from tensorstudio.numerics.work import Work

Links = tuple[int | None, ...]  # For each axis of a node, its rank index; None for the axis along the data.
_BROAD_PRECISION = 1e-4


@dataclass(frozen=True)
class Options:
    """A model's priors, and its family of Gaussian."""

    ard: bool = True  # If False, every λ is fixed at a small value.
    full: bool = False  # A full covariance for each row, as in the papers, or else independent coefficients.
    prior: GammaPrior = BROAD  # Of each λ, and of β.
    noise_prior: GammaPrior = BROAD


class Model(ABC):
    """The posterior q: a node for each mode, then any core. A coefficient's prior precision is the product
    of the precisions λ of its rank indices, times its spectrum if it is smooth, times β in a core.

    The distributions are immutable and updates replace them, so a copy is cheap.

    Parameters
    ----------
    means : sequence of arrays
        Where the nodes start. A factor's first axis runs along the data.
    smooth : sequence of bool
        For each mode, whether it has the smoothness prior.
    likelihood : Likelihood
        The values to fit.
    noise_variance : float
        Where 1/τ starts.
    options : Options
        The priors, and the family of Gaussian.
    """

    name: ClassVar[str]  # As in `Factorization.model`.
    notation: ClassVar[Notation]
    data_axis: ClassVar[int] = 0  # Where the axis along the data stands in an exported factor.

    def __init__(
        self,
        means: Sequence[Array],
        smooth: Sequence[bool],
        likelihood: Likelihood,
        noise_variance: float,
        options: Options,
    ) -> None:
        data = likelihood.given
        self.order, self.count, self.likelihood, self.options = len(smooth), data.count, likelihood, options
        self.indices = self.links(self.order)
        self.nodes = [
            Gaussian.nearly_certain(mean, node < self.order and smooth[node])
            for node, mean in enumerate(means)
        ]
        sizes = {
            index: size
            for mean, links in zip(means, self.indices, strict=True)
            for index, size in zip(links, mean.shape, strict=True)
            if index is not None
        }
        self.components = [np.arange(sizes[index]) for index in sorted(sizes)]
        self.precisions: list[Gamma | Fixed] = [Fixed(np.ones(rank)) for rank in self.ranks]
        self.core_precision: Gamma | Fixed = Fixed(np.ones(1))
        self.error = data.count * noise_variance  # The expected squared error over the known values.
        self.noise_precision: Gamma | Fixed = Gamma.given(self.count, self.error, options.noise_prior)
        if data.given_variance:
            self.noise_precision = Fixed(np.array([1 / data.given_variance]))
        for index, rank in enumerate(self.ranks):
            self.balance(index)
            if not options.ard:
                self.precisions[index] = Fixed(np.full(rank, _BROAD_PRECISION))
        if options.ard and self.has_core:
            self.update_core_precision()

    @staticmethod
    @abstractmethod
    def links(order: int) -> list[Links]:
        """Return the rank index of each axis of each node, for data with `order` modes."""

    @staticmethod
    @abstractmethod
    def product(nodes: Sequence[Array]) -> Array:
        """Multiply out the nodes, which are laid out as they are exported."""

    @staticmethod
    @abstractmethod
    def contract(tensor: Array, nodes: Sequence[Array], node: int) -> Array:
        """Contract a tensor with every node but one, into that node's shape: the adjoint of `product`."""

    @classmethod
    def exported(cls, nodes: Sequence[Array], order: int) -> list[Array]:
        """Lay the nodes out as TensorLy does."""
        return [*(np.moveaxis(node, 0, cls.data_axis) for node in nodes[:order]), *nodes[order:]]

    @staticmethod
    def tensorly_extras(nodes: Sequence[Array]) -> dict[str, Array]:
        """Return what TensorLy needs besides the nodes, by name."""
        return {}

    @staticmethod
    @abstractmethod
    def start(
        filled: Array, ranks: Sequence[int], smooth: Sequence[bool], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Return first means for the nodes, from the data with its gaps roughly filled."""

    @classmethod
    def published_start(
        cls, filled: Array, ranks: Sequence[int], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Return the papers' start from singular vectors, given the data with its mean in the gaps."""
        return cls.start(filled, ranks, [False] * filled.ndim, rng)

    @classmethod
    def node_shapes(cls, shape: Sequence[int], ranks: Sequence[int]) -> list[list[int]]:
        """Return the shape of each node."""
        links = cls.links(len(shape))
        return [
            [shape[node] if index is None else ranks[index] for index in each]
            for node, each in enumerate(links)
        ]

    @classmethod
    def random_start(
        cls, shape: Sequence[int], ranks: Sequence[int], rng: np.random.Generator
    ) -> list[Array]:
        """Draw first means whose product has a mean square of about 1."""
        shapes = cls.node_shapes(shape, ranks)
        return [math.prod(ranks) ** (-0.5 / len(shapes)) * rng.standard_normal(each) for each in shapes]

    @abstractmethod
    def regression(self, node: int, data: Observations) -> Work[Regression | Quadratic]:
        """Return the expected squared error as a function of one node, with the others held."""

    @abstractmethod
    def independent_variance(self, dtype: np.dtype) -> Array:
        """Return the variance of x under q, if the coefficients are independent."""

    def has_covariance(self, node: int) -> bool:
        """Say whether the next update gives a node full covariances."""
        return self.options.full

    def curvatures(self, node: int, weights: Array) -> Work[Array]:
        """Return ∑ weight · E[φφᵀ] for each row w of a node, where x = φᵀw."""
        seconds = self._paired_moments()
        yield
        return unpaired(self.contract(weights, seconds, node), self.nodes[node].mean.shape[1:])

    def projection(self, node: int, data: Observations) -> tuple[Array, float]:
        """Return ∑ weight · y E[φ] in the shape of a node, and ∑ weight · y²."""
        weighted, energy = data.weighted
        return self.contract(weighted, [q.entries for q in self.nodes], node), energy

    def mean_square(self) -> Array:
        """Return E[x²], if the rows have full covariances."""
        return self.product(self.exported(self._paired_moments(), self.order))

    def mean(self, dtype: np.dtype) -> Array:
        """Return the mean of the noise-free tensor x under q."""
        return self.product(self.exported([q.entries.astype(dtype) for q in self.nodes], self.order))

    def variance(self, dtype: np.dtype) -> Array:
        """Return the variance of x under q."""
        if self.options.full:
            return np.maximum(self.mean_square() - self.mean(dtype) ** 2, 0)
        return self.independent_variance(dtype)

    @staticmethod
    def arrange(tensor: Array) -> Array:
        """Lay the data out in memory as suits this model's products."""
        return np.ascontiguousarray(tensor)

    @property
    def ranks(self) -> tuple[int, ...]:
        """The number of live components of each rank index."""
        return tuple(map(len, self.components))

    @property
    def has_core(self) -> bool:
        """True if a node lies along no mode."""
        return len(self.nodes) > self.order

    def copy(self) -> Self:
        """Return a copy that can be updated by itself."""
        twin = copy.copy(self)
        twin.nodes, twin.precisions, twin.components = self.nodes[:], self.precisions[:], self.components[:]
        return twin

    def for_prediction(self, dtype: np.dtype) -> Self:
        """Return a copy with only what predictions need. It can make no updates."""
        twin = self.copy()
        twin.nodes = [q.compact(dtype) for q in self.nodes]
        vars(twin).pop("likelihood", None)
        return twin

    def ends(self, index: int) -> list[tuple[int, int]]:
        """Return each node that a rank index joins, with the axis."""
        return [(node, links.index(index)) for node, links in enumerate(self.indices) if index in links]

    def fit(self) -> float:
        """Return the expected log likelihood."""
        log_density = self.noise_precision.mean_log.item() - math.log(2 * math.pi)
        of_weights = sum(each.fit for each in self.likelihood.weights)
        return (self.count * log_density - self.noise_precision.mean.item() * self.error) / 2 + of_weights

    def lower_bound(self) -> float:
        """Return the expected log likelihood less KL(q ‖ prior): Gui's (2.9)."""
        bound = self.fit() - sum(
            q.divergence
            for q in (self.noise_precision, self.core_precision, *self.precisions, *self.likelihood.weights)
        )
        for node, q in enumerate(self.nodes):
            logs = [
                self.precisions[index].mean_log.mean() for index in self.indices[node] if index is not None
            ]
            mean_log = sum(logs) + (self.core_precision.mean_log.item() if node == self.order else 0)
            bound += (
                q.entropy
                + (q.mean.size * mean_log - np.sum(q.second_moments * self.prior_precision(node))) / 2
            )
        return float(bound - sum(q.choice_cost for q in self.nodes))

    def energies(self, index: int) -> Array:
        """Return the squared norm of each component's part of the estimate, were the columns orthogonal."""
        operands: list = []
        for q, links in zip(self.nodes, self.indices, strict=True):
            squares = q.mean**2
            operands += [squares.sum(0), links[1:]] if links[0] is None else [squares, links]
        return np.einsum(*operands, [index], optimize="greedy")

    def update_node(self, node: int, steps: int) -> Work[None]:
        """Update one factor or core. Without covariances, its mean takes `steps` of conjugate gradients."""
        q, prior, data = self.nodes[node], self.prior_precision(node), self.likelihood.data
        tau = self.noise_precision.mean.item()
        if self.has_covariance(node):
            curvatures = yield from self.curvatures(node, data.weights)
            projection, energy = self.projection(node, data)
            row_axes = q.mean.ndim - (node < self.order)
            self.nodes[node], self.error = update_rows(curvatures, projection, energy, prior, tau, row_axes)
            return
        regression = yield from self.regression(node, data)
        prior = prior if q.spectrum is None else prior * q.spectrum
        self.nodes[node], self.error = yield from update_gaussian(q, regression, prior, tau, steps)

    def update_likelihood(self, weigh: bool) -> None:
        """Update the slices' offsets and, if `weigh`, the weights of the slices and of single values."""
        dtype, tau = self.likelihood.given.values.dtype, self.noise_precision.mean.item()
        self.likelihood, self.error = self.likelihood.updated(
            self.mean(dtype), self.variance(dtype), tau, weigh
        )

    def update_spectra(self) -> None:
        """Give each smooth column the prior that raises the bound most."""
        for node, q in enumerate(self.nodes):
            if q.spectrum is not None:
                self.nodes[node] = replace(q, spectrum=best_spectra(q.mean**2 + q.variance))

    def update_precision(self, index: int) -> None:
        """Update q(λ) of one rank index."""
        counts, squares = self._governed(index)
        self.precisions[index] = Gamma.given(counts.sum(), squares.sum(0), self.options.prior)

    def update_core_precision(self) -> None:
        """Update q(β)."""
        core = self.nodes[self.order]
        squares = np.sum(core.second_moments * self.prior_precision(self.order)) / self.core_precision.mean
        self.core_precision = Gamma.given(core.mean.size, squares, self.options.prior)

    def update_noise(self, cap: float) -> None:
        """Update q(τ), with its mean at most `cap`, unless τ is given."""
        if isinstance(self.noise_precision, Gamma):
            self.noise_precision = Gamma.given(self.count, self.error, self.options.noise_prior, cap)

    def balance(self, index: int) -> None:
        """Share each component's scale between the nodes that it joins, which changes no prediction."""
        counts, squares = self._governed(index)
        logs = np.log(counts[:, None] / squares) / 2
        for (node, axis), scales in zip(self.ends(index), np.exp(logs - logs.mean(0)), strict=True):
            self.nodes[node] = self.nodes[node].scaled(axis, scales)
        self.update_precision(index)

    def prune(self, index: int, kept: Array) -> None:
        """Delete the components that are not `kept`. This leaves `error` stale."""
        for node, axis in self.ends(index):
            self.nodes[node] = self.nodes[node].keeping(axis, kept)
        self.precisions[index] = self.precisions[index].keeping(kept)
        self.components[index] = self.components[index][kept]

    def grow(self, index: int, slices: Sequence[Array]) -> None:
        """Add a component that has these slices at the rank's ends, and the first free number.

        This leaves `error` stale.
        """
        for (node, axis), entries in zip(self.ends(index), slices, strict=True):
            self.nodes[node] = self.nodes[node].joined(axis, entries)
        free = np.setdiff1d(np.arange(self.ranks[index] + 1), self.components[index])
        self.components[index] = np.append(self.components[index], free[0])
        self.balance(index)

    def prior_precision(self, node: int, without: int | None = None) -> Array:
        """Return the product of the precisions that govern a node, but for those of one rank index."""
        links = self.indices[node]
        precision = self.core_precision.mean if node == self.order else np.ones(1)
        for axis, index in enumerate(links):
            if index is not None and index != without:
                precision = precision * along(self.precisions[index].mean, axis, len(links))
        return precision

    def _governed(self, index: int) -> tuple[Array, Array]:
        """For each end, how many coefficients a component has there, and their weighted squares."""
        counts, squares = [], []
        for node, axis in self.ends(index):
            weighted = self.nodes[node].second_moments * self.prior_precision(node, without=index)
            counts.append(weighted.size / weighted.shape[axis])
            squares.append(np.einsum(weighted, range(weighted.ndim), [axis]))
        return np.array(counts), np.array(squares)

    def _paired_moments(self) -> list[Array]:
        return [paired(q.row_moments(len(q.mean)), q.mean.shape[1:]) for q in self.nodes[: self.order]]
