"""Choosing, of all the factors that give one estimate, those that can be read."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.loadings import Loadings
from tensorstudio.data.result import Factorization, Result
from tensorstudio.models.distributions import Gaussian
from tensorstudio.models.factorization import linked_nodes, model_of
from tensorstudio.models.full_gaussian import FullGaussian
from tensorstudio.numerics.multilinear import total, unfold

_ROUNDING = 1e-16  # Stands in for the singular value of columns that repeat each other.
_VANISHED = 1e-100  # A norm whose inverse square would be near overflowing.


def block_loadings(result: Result, fit: Factorization) -> Loadings:
    """Return the loadings of one of a result's fits."""
    sigmas = result.noise.sigmas if result.noise else result.noise_sigma or 0
    return loadings_of(fit, float(np.mean(np.square(sigmas))))


def loadings_of(fit: Factorization, noise_variance: float) -> Loadings:
    """Return a fit's loadings. `noise_variance` is the mean square that the fit leaves unexplained."""
    network, order = _Network(fit), len(fit.factors)
    network.turn_to_principal_axes()
    explained = network.sort(noise_variance)
    network.choose_signs()
    weights = network.normalise()
    means = network.model.exported([q.mean for q in network.nodes], order)
    stds = network.model.exported([np.sqrt(q.variance) for q in network.nodes], order)
    core = None if fit.core is None else means[order]
    return Loadings(
        tuple(means[:order]), tuple(stds[:order] if fit.variances else ()), weights, explained, core
    )


class _Network:
    """A fit's nodes, with the changes that leave their product as it is."""

    def __init__(self, fit: Factorization) -> None:
        self.model, self.order = model_of(fit), len(fit.factors)
        self.links = self.model.links(self.order)
        variances = fit.variances or tuple(map(np.zeros_like, fit.nodes))
        factors = [np.moveaxis(factor, self.model.data_axis, 0) for factor in variances[: self.order]]
        self.nodes = [
            Gaussian(mean.astype(float), variance.astype(float))
            for (mean, _), variance in zip(
                linked_nodes(fit), (*factors, *variances[self.order :]), strict=True
            )
        ]
        for node, covariance in enumerate(fit.covariances):
            q = self.nodes[node]
            self.nodes[node] = FullGaussian(q.mean, q.variance, covariance=covariance, log_determinant=0)
        indices = sorted({index for links in self.links for index in links if index is not None})
        # For each rank, the nodes that it joins, each with the axis.
        self.ends = [
            [(node, links.index(index)) for node, links in enumerate(self.links) if index in links]
            for index in indices
        ]

    def turn_to_principal_axes(self) -> None:
        """Where a rank joins a matrix to just one other node, any basis would do: take that of the HOSVD."""
        free = [ends for ends in self.ends if len(ends) == 2 and self.nodes[ends[0][0]].mean.ndim == 2]
        given, steps = self.nodes[:], []
        for (node, _), other in free:
            lengths = self._lengths(node, 1)
            _, sizes, turn = np.linalg.svd(self.nodes[node].mean / lengths, full_matrices=False)
            sizes = sizes.clip(_ROUNDING)[:, None]
            steps.append((turn / lengths / sizes, turn * lengths * sizes))
            self._mix(*other, steps[-1][1])
        unfoldings = [unfold(self.nodes[node].mean, axis) for _, (node, axis) in free]
        self.nodes = given  # Each end is mixed just once, since mixing may forget correlations.
        for ends, matrices, unfolding in zip(free, steps, unfoldings, strict=True):
            turn = np.linalg.eigh(unfolding @ unfolding.T)[1].T
            for end, matrix in zip(ends, matrices, strict=True):
                self._mix(*end, turn @ matrix)

    def sort(self, noise_variance: float) -> tuple[Array, ...]:
        """Order each rank by ⟨x, component⟩, which add up to ‖x‖². Return them as shares, noise included."""
        means = [q.mean for q in self.nodes]
        estimate = self.model.product(self.model.exported(means, self.order))
        whole = total(estimate, estimate) + estimate.size * noise_variance or 1
        explained = []
        for ends in self.ends:
            node, axis = ends[0]
            shares = unfold(self.model.contract(estimate, means, node) * means[node], axis).sum(1) / whole
            order = np.argsort(-shares, kind="stable")
            explained.append(shares[order])
            for node, axis in ends:
                q = self.nodes[node]
                self.nodes[node] = Gaussian(q.mean.take(order, axis), q.variance.take(order, axis))
        return tuple(explained)

    def choose_signs(self) -> None:
        """Make each column mostly positive. A sign that is left goes to the core, or the least clear mode."""
        for ends in self.ends:
            leans = np.zeros((len(ends), self.nodes[ends[0][0]].mean.shape[ends[0][1]]))
            for place, (node, axis) in enumerate(ends):
                if node < self.order:
                    columns = unfold(self.nodes[node].mean, axis) / self._lengths(node, axis)[:, None]
                    leans[place] = np.sum(columns * np.abs(columns), 1)
            signs = np.where(leans < 0, -1.0, 1.0)
            signs[np.abs(leans).argmin(0), np.arange(signs.shape[1])] *= signs.prod(0)
            for (node, axis), each in zip(ends, signs, strict=True):
                self.nodes[node] = self.nodes[node].scaled(axis, each)

    def normalise(self) -> tuple[Array, ...]:
        """Give each factor's columns the length 1, and return the weights. A core takes those up."""
        weights = []
        for ends in self.ends:
            sizes: Array = np.ones(1)
            for node, axis in ends:
                if node == self.order:
                    self.nodes[node] = self.nodes[node].scaled(axis, sizes)
                    sizes = self._lengths(node, axis)
                elif axis == self.nodes[node].mean.ndim - 1:
                    lengths = self._lengths(node, axis)
                    self.nodes[node], sizes = self.nodes[node].scaled(axis, 1 / lengths), sizes * lengths
            weights.append(sizes)
        return tuple(weights)

    def _lengths(self, node: int, axis: int) -> Array:
        """Return the norm of each slice, or 1 for one that has vanished."""
        lengths = np.linalg.norm(unfold(self.nodes[node].mean, axis), axis=1)
        return np.where(lengths > _VANISHED, lengths, 1)

    def _mix(self, node: int, axis: int, matrix: Array) -> None:
        self.nodes[node] = self.nodes[node].mixed(axis, matrix)
