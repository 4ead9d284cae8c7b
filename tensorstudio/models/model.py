"""What the three models share: Gaussian nodes, joined by rank indices that each carry an ARD precision."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np

from tensorstudio.models.distributions import Fixed, Gamma, Gaussian
from tensorstudio.models.regression import Observations, Regression, update_gaussian
from tensorstudio.models.smoothness import best_spectra
from tensorstudio.numerics.multilinear import Array, Work, along, mode_inner

Links = tuple[int | None, ...]  # For each axis of a node, its rank index; None for the axis along the data.
_BROAD_PRECISION = 1e-4


class Model(ABC):
    """The posterior q: a node for each mode, then any core. A coefficient's prior precision is the product
    of the precisions λ of its rank indices, times its spectrum if it is smooth, times β in a core.

    The distributions are immutable and updates replace them, so a copy is cheap.
    """

    name: ClassVar[Literal["cp", "tucker", "ring"]]

    def __init__(
        self, means: Sequence[Array], smooth: Sequence[bool], data: Observations, noise: float, ard: bool
    ) -> None:
        self.order, self.count, self.ard = len(smooth), data.count, ard
        self.links = self.link(self.order)
        self.nodes = [
            _nearly_certain(mean, node < self.order and smooth[node]) for node, mean in enumerate(means)
        ]
        sizes = {
            index: size
            for mean, links in zip(means, self.links, strict=True)
            for index, size in zip(links, mean.shape, strict=True)
            if index is not None
        }
        self.components = [np.arange(sizes[index]) for index in sorted(sizes)]
        self.precisions: list[Gamma | Fixed] = [Fixed(np.ones(rank)) for rank in self.ranks]
        self.core_precision: Gamma | Fixed = Fixed(np.ones(1))
        self.error = data.count * noise  # The expected squared error over the known values.
        self.noise: Gamma | Fixed = Gamma.given(self.count, self.error)
        if data.given_noise:
            self.noise = Fixed(np.array([1 / data.given_noise]))
        for index, rank in enumerate(self.ranks):
            self.balance(index)
            if not ard:
                self.precisions[index] = Fixed(np.full(rank, _BROAD_PRECISION))
        if ard and self.has_core:
            self.update_core_precision()

    @staticmethod
    @abstractmethod
    def link(order: int) -> list[Links]: ...

    @staticmethod
    @abstractmethod
    def start(
        filled: Array, ranks: Sequence[int], smooth: Sequence[bool], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Return first means for the nodes, from the data with its gaps roughly filled."""

    @classmethod
    def node_shapes(cls, shape: Sequence[int], ranks: Sequence[int]) -> list[list[int]]:
        links = cls.link(len(shape))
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
    def regression(self, node: int, data: Observations) -> Work[Regression]: ...

    @abstractmethod
    def variance(self, dtype: np.dtype) -> Array:
        """Return the variance of the noise-free tensor under q."""

    @staticmethod
    def arrange(tensor: Array) -> Array:
        """Lay the data out in memory as suits this model's products."""
        return np.ascontiguousarray(tensor)

    @property
    def ranks(self) -> tuple[int, ...]:
        return tuple(map(len, self.components))

    @property
    def has_core(self) -> bool:
        return len(self.nodes) > self.order

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.nodes, twin.precisions, twin.components = self.nodes[:], self.precisions[:], self.components[:]
        return twin

    def shed(self, dtype: np.dtype) -> Self:
        """Return a copy with only what predictions need. It can make no updates."""
        twin = self.copy()
        twin.nodes = [
            Gaussian(q.entries.astype(dtype), q.entry_variance.astype(np.float32)) for q in self.nodes
        ]
        return twin

    def ends(self, index: int) -> list[tuple[int, int]]:
        """Return each node that a rank index joins, with the axis."""
        return [(node, links.index(index)) for node, links in enumerate(self.links) if index in links]

    def fit(self) -> float:
        """Return the expected log likelihood."""
        log_density = self.noise.mean_log.item() - math.log(2 * math.pi)
        return (self.count * log_density - self.noise.mean.item() * self.error) / 2

    def lower_bound(self) -> float:
        bound = self.fit() - sum(q.divergence for q in (self.noise, self.core_precision, *self.precisions))
        for node, q in enumerate(self.nodes):
            logs = [self.precisions[index].mean_log.mean() for index in self.links[node] if index is not None]
            mean_log = sum(logs) + (self.core_precision.mean_log.item() if node == self.order else 0)
            bound += q.entropy + (q.mean.size * mean_log - np.sum(q.squares * self._precision(node))) / 2
        return float(bound)

    def energies(self, index: int) -> Array:
        """Return the squared norm of each component's part of the estimate, were the columns orthogonal."""
        operands: list = []
        for q, links in zip(self.nodes, self.links, strict=True):
            squares = q.mean**2
            operands += [squares.sum(0), links[1:]] if links[0] is None else [squares, links]
        return np.einsum(*operands, [index], optimize="greedy")

    def update_node(self, node: int, data: Observations, steps: int) -> Work[None]:
        q, prior = self.nodes[node], self._precision(node)
        regression = yield from self.regression(node, data)
        prior = prior if q.spectrum is None else prior * q.spectrum
        self.nodes[node], self.error = yield from update_gaussian(
            q, regression, prior, self.noise.mean.item(), steps
        )

    def update_spectra(self) -> None:
        for node, q in enumerate(self.nodes):
            if q.spectrum is not None:
                self.nodes[node] = replace(q, spectrum=best_spectra(q.mean**2 + q.variance))

    def update_precision(self, index: int) -> None:
        counts, squares = self._loads(index)
        self.precisions[index] = Gamma.given(counts.sum(), squares.sum(0))

    def update_core_precision(self) -> None:
        core = self.nodes[self.order]
        squares = np.sum(core.squares * self._precision(self.order)) / self.core_precision.mean
        self.core_precision = Gamma.given(core.mean.size, squares)

    def update_noise(self, cap: float) -> None:
        if isinstance(self.noise, Gamma):
            self.noise = Gamma.given(self.count, self.error, cap)

    def balance(self, index: int) -> None:
        """Share each component's scale between the nodes that it joins, which changes no prediction."""
        counts, squares = self._loads(index)
        logs = np.log(counts[:, None] / squares) / 2
        for (node, axis), scales in zip(self.ends(index), np.exp(logs - logs.mean(0)), strict=True):
            self.nodes[node] = self.nodes[node].scaled(axis, scales)
        self.update_precision(index)

    def can_rotate(self, index: int) -> bool:
        ends = self.ends(index)
        plain = all(self.nodes[node].spectrum is None for node, _ in ends)
        return len(ends) == 2 and plain and self.ranks[index] > 1

    def rotate(self, index: int) -> None:
        """Mix the components so that both ends have diagonal second moments. This leaves `error` stale."""
        (first, first_axis), (second, second_axis) = self.ends(index)
        root = np.linalg.cholesky(self._moments(first, first_axis))
        vectors = np.linalg.eigh(root.T @ self._moments(second, second_axis) @ root)[1]
        # Each new component takes the place of the old one that it is most like, and so keeps its number.
        vectors = vectors[:, _matching(np.abs(vectors))]
        vectors = vectors * np.where(vectors.diagonal() < 0, -1, 1)
        mixing = (root @ vectors).T
        self.nodes[first] = self.nodes[first].mixed(first_axis, np.linalg.inv(mixing).T)
        self.nodes[second] = self.nodes[second].mixed(second_axis, mixing)
        self.balance(index)

    def prune(self, index: int, kept: Array) -> None:
        """Delete the components that are not `kept`. This leaves `error` stale."""
        for node, axis in self.ends(index):
            self.nodes[node] = self.nodes[node].keeping(axis, kept)
        self.precisions[index] = self.precisions[index].keeping(kept)
        self.components[index] = self.components[index][kept]

    def _precision(self, node: int, without: int | None = None) -> Array:
        links = self.links[node]
        precision = self.core_precision.mean if node == self.order else np.ones(1)
        for axis, index in enumerate(links):
            if index is not None and index != without:
                precision = precision * along(self.precisions[index].mean, axis, len(links))
        return precision

    def _loads(self, index: int) -> tuple[Array, Array]:
        """For each end, how many coefficients a component has there, and their weighted squares."""
        counts, squares = [], []
        for node, axis in self.ends(index):
            weighted = self.nodes[node].squares * self._precision(node, without=index)
            counts.append(weighted.size / weighted.shape[axis])
            squares.append(np.einsum(weighted, range(weighted.ndim), [axis]))
        return np.array(counts), np.array(squares)

    def _moments(self, node: int, axis: int) -> Array:
        q, weights = self.nodes[node], self._precision(node, without=self.links[node][axis])
        spread = np.einsum(q.variance * weights, range(q.mean.ndim), [axis])
        return mode_inner(q.mean * weights, q.mean, axis) + np.diag(spread)


def _nearly_certain(entries: Array, smooth: bool) -> Gaussian:
    entries = entries.astype(np.float64)
    variance = np.full_like(entries, 1e-6 * np.mean(entries**2) or 1e-6)
    if not smooth:
        return Gaussian(entries, variance)
    mean = Gaussian(entries, variance, np.ones_like(entries)).to_basis(entries)
    return Gaussian(mean, variance, best_spectra(mean**2 + variance))


def _matching(likeness: Array) -> Array:
    """Give each row its own column, the likest pairs first."""
    likeness, columns = likeness.copy(), np.empty(len(likeness), int)
    for _ in columns:
        row, column = divmod(likeness.argmax(), len(likeness))
        columns[row] = column
        likeness[row] = likeness[:, column] = -1
    return columns
