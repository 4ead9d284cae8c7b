"""The second moments of a Tucker model whose rows have full covariances.

E[G ⊗ G] has the square of the core's size, so it is formed only for a small core. All else goes through one
mode, the pivot: for each of its rows there is one matrix over the core's other modes.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models.distributions import Gaussian
from tensorstudio.models.full_gaussian import FullGaussian, paired, unpaired
from tensorstudio.numerics.multilinear import mode_inner, mode_product, mode_products, unfold
from tensorstudio.numerics.work import Work


def held_numbers(shape: Sequence[int], ranks: Sequence[int]) -> list[int]:
    """Return the size of those matrices, were each mode the pivot."""
    return [size * (math.prod(ranks) // rank) ** 2 for size, rank in zip(shape, ranks, strict=True)]


class TuckerMoments:
    """Sums over the known values, and E[x²], for these factors and this core."""

    def __init__(self, nodes: Sequence[Gaussian]) -> None:
        *factors, self.core = nodes
        shape, self.ranks = [len(q.mean) for q in factors], self.core.mean.shape
        self.pivot = int(np.argmin(held_numbers(shape, self.ranks)))
        self.others = [mode for mode in range(len(shape)) if mode != self.pivot]
        self.sides = tuple(self.ranks[mode] for mode in self.others)
        self.rows = [q.row_moments(len(q.mean)) for q in factors]
        self.flat = [each.reshape(len(each), -1) for each in self.rows]
        self.mean, self.variance = (unfold(each, self.pivot) for each in (self.core.mean, self.core.variance))

    def curvatures(self, node: int, weights: Array) -> Work[Array]:
        """Return ∑ weight · E[φφᵀ] for each row of a factor, as in Gui's (3.11), or for the core (3.8)."""
        if node in self.others:
            through = self._through_core()
            yield
            sums = weights
            for mode in self.others:
                sums = sums if mode == node else mode_product(sums, self.flat[mode].T, mode)
            return mode_inner(sums, through, node).reshape(self.rows[node].shape)
        sums = self._other_sums(weights)
        yield
        if node != self.pivot:
            both = np.tensordot(self.flat[self.pivot], paired(sums, self.sides), (0, 0))
            return unpaired(np.moveaxis(both, 0, self.pivot), self.ranks)
        if isinstance(self.core, FullGaussian):
            curvatures = paired(sums, self.sides).reshape(len(sums), -1) @ self._core_moments().T
            return curvatures.reshape(self.rows[node].shape)
        curvatures = self.mean @ (sums.reshape(-1, sums.shape[2]) @ self.mean.T).reshape(*sums.shape[:2], -1)
        np.einsum("iaa->ia", curvatures)[...] += np.einsum("ijj->ij", sums) @ self.variance.T
        return curvatures

    def core_map(self, weights: Array) -> tuple[Callable[[Array], Work[Array]], Array]:
        """Return the product with the core's A, which is never formed, and its diagonal."""
        sums, rows = self._other_sums(weights), self.rows[self.pivot]

        def product(core: Array) -> Work[Array]:
            mixed = rows.reshape(-1, rows.shape[2]) @ unfold(core, self.pivot)
            yield
            return self._folded((mixed.reshape(*rows.shape[:2], -1) @ sums).sum(0))

        return product, self._folded(np.einsum("iaa->ai", rows) @ np.einsum("ijj->ij", sums))

    def mean_square(self) -> Array:
        """Return E[x²]: the first term of Gui's (3.17)."""
        return mode_products(self._through_core(), self.flat, skip=self.pivot)

    def _other_sums(self, weights: Array) -> Array:
        """Return Gui's Φ (3.12): for each row of the pivot, the sum of ⊗ E[u uᵀ] over the other modes."""
        sums = mode_products(weights, [each.T for each in self.flat], skip=self.pivot)
        return unpaired(np.moveaxis(sums, self.pivot, 0), self.sides)

    def _through_core(self) -> Array:
        """Return E[Gᵀ u uᵀ G] for each row u of the pivot, paired, and with the pivot in its place."""
        rows = self.rows[self.pivot]
        if isinstance(self.core, FullGaussian):
            pairs = (self.flat[self.pivot] @ self._core_moments()).reshape(-1, *np.square(self.sides))
        else:
            matrices = self.mean.T @ (rows @ self.mean)
            np.einsum("ijj->ij", matrices)[...] += np.einsum("iaa->ia", rows) @ self.variance
            pairs = paired(matrices, self.sides)
        return np.moveaxis(pairs, 0, self.pivot)

    def _core_moments(self) -> Array:
        return unfold(paired(self.core.row_moments(1), self.ranks)[0], self.pivot)

    def _folded(self, unfolding: Array) -> Array:
        return np.moveaxis(unfolding.reshape(-1, *self.sides), 0, self.pivot)
