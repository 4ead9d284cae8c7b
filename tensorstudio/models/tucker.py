"""Tucker: x = G ×₁ U₁ ⋯ ×ₙ Uₙ, with a rank index between the core and each factor.

E[x²] has a term for each set of modes: the core is multiplied by the means of the modes outside the set,
squared, and multiplied by the variances of those within it.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tensorstudio.models.model import Links, Model
from tensorstudio.models.regression import Observations, Regression, Weigh
from tensorstudio.models.smoothness import starting_basis
from tensorstudio.numerics.multilinear import (
    Array,
    Work,
    mode_inner,
    mode_product,
    mode_products,
    stored_as,
    unfold,
)

Modes = frozenset[int]


class Tucker(Model):
    name = "tucker"

    @staticmethod
    def link(order: int) -> list[Links]:
        return [*((None, mode) for mode in range(order)), tuple(range(order))]

    @staticmethod
    def arrange(tensor: Array) -> Array:
        # A short last axis, such as colour, would break the other products into many thin ones.
        return stored_as(tensor, _short_first(tensor.shape))

    @staticmethod
    def start(
        filled: Array, ranks: Sequence[int], smooth: Sequence[bool], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Project the data on a basis for each mode."""
        factors = []
        for mode, rank in enumerate(ranks):
            factors.append(starting_basis(unfold(filled, mode), rank, smooth[mode]))
            yield
        return [*factors, mode_products(filled, [factor.T.astype(filled.dtype) for factor in factors])]

    def regression(self, node: int, data: Observations) -> Work[Regression]:
        means = [data.cast(q.entries) for q in self.nodes[:-1]]
        variances = [data.cast(q.entry_variance) for q in self.nodes[:-1]]
        layout = _short_first(data.values.shape)
        modes = [mode for mode in layout if mode != node]
        weights = yield from _branches(data.weights, [variance.T for variance in variances], modes)
        seconds = [(mean**2 + variance).T for mean, variance in zip(means, variances, strict=True)]
        reach = mode_products(data.weights, seconds, skip=node)
        yield
        if node == self.order:
            return Regression(partial(_core_gradient, means, modes, weights, data.values), reach)

        core = self.nodes[-1]
        ridge = mode_inner(reach, stored_as(data.cast(core.variance), layout), node)
        designs = yield from _branches(stored_as(data.cast(core.mean), layout), means, modes)
        terms = [
            (designs[frozenset(modes) - unsure], weight, None if unsure else data.values)
            for unsure, weight in weights.items()
        ]

        def gradient(entries: Array, weigh: Weigh) -> Work[Array]:
            pull = weigh(entries.copy(), ridge)
            for design, weight, target in terms:
                pull += mode_inner(weigh(mode_product(design, entries, node), weight, target), design, node)
                yield
            return pull

        return Regression(
            gradient, sum((mode_inner(weight, design**2, node) for design, weight, _ in terms), ridge)
        )

    def variance(self, dtype: np.dtype) -> Array:
        *means, core = [q.entries.astype(dtype) for q in self.nodes]
        *variances, core_variance = [q.entry_variance.astype(dtype) for q in self.nodes]

        def squares(tensor: Array, mode: int, sure: bool) -> Array:
            """Sum the terms over the sets of modes from `mode` on, leaving out the empty set."""
            if mode == self.order:
                return np.zeros_like(tensor) if sure else tensor**2
            below = squares(mode_product(tensor, means[mode], mode), mode + 1, sure)
            return below + mode_product(squares(tensor, mode + 1, False), variances[mode], mode)

        seconds = [mean**2 + variance for mean, variance in zip(means, variances, strict=True)]
        return squares(core, 0, True) + mode_products(core_variance, seconds)


def _short_first(shape: Sequence[int]) -> list[int]:
    return sorted(range(len(shape)), key=lambda mode: shape[mode] if shape[mode] < 32 else 32)


def _branches(tensor: Array, matrices: Sequence[Array], modes: Sequence[int]) -> Work[dict[Modes, Array]]:
    """Return the tensor multiplied by the matrices of each subset of `modes`."""
    branches: dict[Modes, Array] = {frozenset(): tensor}
    for mode in modes:
        for done, branch in list(branches.items()):
            branches[done | {mode}] = mode_product(branch, matrices[mode], mode)
            yield
    return branches


def _core_gradient(
    means: list[Array],
    modes: list[int],
    weights: dict[Modes, Array],
    values: Array,
    core: Array,
    weigh: Weigh,
) -> Work[Array]:
    """Walk the tree of subsets, so that terms share the products that they have in common."""

    def descend(tensor: Array, left: list[int], unsure: Modes) -> Work[Array]:
        if not left:
            yield
            return weigh(tensor, weights[unsure], None if unsure else values)
        mode, *rest = left
        pull = yield from descend(mode_product(tensor, means[mode], mode), rest, unsure)
        pull = mode_product(pull, means[mode].T, mode)
        pull += yield from descend(tensor, rest, unsure | {mode})  # Last, since it overwrites the tensor.
        return pull

    return descend(stored_as(core, modes), modes[::-1], frozenset())
