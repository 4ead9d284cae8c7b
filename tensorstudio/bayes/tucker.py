"""Tucker: x = G ×₁ U₁ ⋯ ×ₙ Uₙ, with a rank index between the core and each factor.

E[x²] has a term for each set of modes: the core is multiplied by the means of the modes outside the set,
squared, and multiplied by the variances of those within it.
"""

from collections.abc import Generator, Sequence

import numpy as np

from tensorstudio.bayes.model import Links, Model
from tensorstudio.bayes.multilinear import (
    Array,
    mode_inner,
    mode_product,
    mode_products,
    stored_as,
    unfold,
)
from tensorstudio.bayes.regression import Observations, Regression, Weigh
from tensorstudio.bayes.smoothness import starting_basis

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
    ) -> Generator[None, None, list[Array]]:
        """Project the data on a basis for each mode."""
        factors = []
        for mode, rank in enumerate(ranks):
            factors.append(starting_basis(unfold(filled, mode), rank, smooth[mode]))
            yield
        return [*factors, mode_products(filled, [factor.T.astype(filled.dtype) for factor in factors])]

    def regression(self, node: int, data: Observations) -> Regression:
        means = [data.cast(q.entries) for q in self.nodes[:-1]]
        variances = [data.cast(q.entry_variance) for q in self.nodes[:-1]]
        modes = [mode for mode in _short_first(data.values.shape) if mode != node]
        weights = _branches(data.known, [variance.T for variance in variances], modes)
        seconds = [(mean**2 + variance).T for mean, variance in zip(means, variances, strict=True)]
        reach = mode_products(data.known, seconds, skip=node)
        if node == self.order:
            return Regression(
                lambda core, weigh: _core_gradient(core, means, modes, weights, data, weigh), reach
            )

        layout = _short_first(data.values.shape)
        core = self.nodes[-1]
        ridge = mode_inner(reach, stored_as(data.cast(core.variance), layout), node)
        designs = _branches(stored_as(data.cast(core.mean), layout), means, modes)
        terms = [(designs[frozenset(modes) - unsure], weight, unsure) for unsure, weight in weights.items()]

        def gradient(entries: Array, weigh: Weigh) -> Array:
            pulls = [
                mode_inner(
                    weigh(mode_product(design, entries, node), weight, None if unsure else data.values),
                    design,
                    node,
                )
                for design, weight, unsure in terms
            ]
            return sum(pulls, weigh(entries, ridge))

        return Regression(
            gradient, sum((mode_inner(weight, design**2, node) for design, weight, _ in terms), ridge)
        )

    def variance(self, dtype: np.dtype) -> Array:
        means = [q.entries.astype(dtype) for q in self.nodes]
        variances = [q.entry_variance.astype(dtype) for q in self.nodes]
        seconds = [mean**2 + variance for mean, variance in zip(means[:-1], variances[:-1], strict=True)]
        spread = mode_products(variances[-1], seconds)
        for sure, design in _branches(means[-1], means, range(self.order)).items():
            if len(sure) < self.order:
                term = design**2
                for mode in set(range(self.order)) - sure:
                    term = mode_product(term, variances[mode], mode)
                spread += term
        return spread


def _short_first(shape: Sequence[int]) -> list[int]:
    return sorted(range(len(shape)), key=lambda mode: shape[mode] if shape[mode] < 32 else 32)


def _branches(tensor: Array, matrices: Sequence[Array], modes: Sequence[int]) -> dict[Modes, Array]:
    """Return the tensor multiplied by the matrices of each subset of `modes`."""
    branches: dict[Modes, Array] = {frozenset(): tensor}
    for mode in modes:
        branches |= {
            done | {mode}: mode_product(each, matrices[mode], mode) for done, each in branches.items()
        }
    return branches


def _core_gradient(
    core: Array,
    means: list[Array],
    modes: list[int],
    weights: dict[Modes, Array],
    data: Observations,
    weigh: Weigh,
) -> Array:
    """Walk the tree of subsets, so that terms share the products that they have in common."""

    def descend(tensor: Array, left: list[int], unsure: Modes) -> Array:
        if not left:
            return weigh(tensor, weights[unsure], None if unsure else data.values)
        mode, *rest = left
        pull = mode_product(
            descend(mode_product(tensor, means[mode], mode), rest, unsure), means[mode].T, mode
        )
        pull += descend(tensor, rest, unsure | {mode})  # Last, since it overwrites the tensor.
        return pull

    return descend(stored_as(core, modes), modes[::-1], frozenset())
