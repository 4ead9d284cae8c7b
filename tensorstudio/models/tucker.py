"""BTC, the Tucker model: x = G ×₁ U₁ ⋯ ×ₙ Uₙ.

E[x²] has a term for each set of modes: the core is multiplied by the means of the modes outside the set,
squared, and multiplied by the variances of those within it.
"""

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models import tuned
from tensorstudio.models.model import Links, Model
from tensorstudio.models.notation import COLUMN, RELEVANCE, Notation, gamma_update, gaussian_update
from tensorstudio.models.papers import TUCKER_PAPER
from tensorstudio.models.regression import Observations, Quadratic, Regression, Weigh
from tensorstudio.models.sizing import Shape, Sizing
from tensorstudio.models.smoothness import starting_basis
from tensorstudio.models.solver import BayesianSolver
from tensorstudio.models.tucker_moments import TuckerMoments, held_numbers
from tensorstudio.numerics.multilinear import mode_inner, mode_product, mode_products, stored_as, unfold
from tensorstudio.numerics.work import Work

Modes = frozenset[int]


class Tucker(Model):
    """Bayesian Tucker completion, with a rank between the core and each factor.

    Gui's thesis gives the likelihood (3.4), the priors (3.5), and the updates of the core (3.7, 3.8), the
    factors (3.10, 3.11) and λ (3.15). The last needs the core's second moments, which the thesis leaves out.
    """

    name = "tucker"
    notation = Notation(
        r"\Sigma_{r_1\ldots r_N}\,G[r_1\ldots r_N]\,\Pi_n\,U_n[i_n,r_n]",
        {
            "core": gaussian_update(r"\langle\beta\rangle\,\Pi_n\langle\lambda_{n r_n}\rangle", "core"),
            "factor": gaussian_update(r"\langle\lambda_{nr}\rangle\,S", "factor"),
            "lambda": gamma_update(
                r"\lambda_{nr}",
                r"(I_n+\Pi_{k\neq n}R_k)",
                rf"({COLUMN}+\langle\beta\rangle\,\Sigma_{{r_n=r}}\langle g^2\rangle"
                r"\,\Pi_{k\neq n}\langle\lambda_{k r_k}\rangle)",
                RELEVANCE + " It governs a column of the factor and a slice of the core.",
            ),
            "beta": gamma_update(
                r"\beta",
                r"\Pi_n R_n",
                r"\Sigma\,\langle g^2\rangle\,\Pi_n\langle\lambda_{n r_n}\rangle",
                "One precision sets the scale of the whole core, so each λ need only say what is relevant.",
            ),
        },
        paper=TUCKER_PAPER,
    )

    @staticmethod
    def links(order: int) -> list[Links]:
        return [*((None, mode) for mode in range(order)), tuple(range(order))]

    @staticmethod
    def arrange(tensor: Array) -> Array:
        # A short last axis, such as colour, would break the other products into many thin ones.
        return stored_as(tensor, _short_first(tensor.shape))

    @staticmethod
    def product(nodes: Sequence[Array]) -> Array:
        return mode_products(nodes[-1], nodes[:-1])

    @staticmethod
    def contract(tensor: Array, nodes: Sequence[Array], node: int) -> Array:
        projected = mode_products(tensor, [factor.T for factor in nodes[:-1]], skip=node)
        return projected if node == tensor.ndim else mode_inner(projected, nodes[-1], node)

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

    def has_covariance(self, node: int) -> bool:
        return self.options.full and (node < self.order or self.nodes[node].mean.size <= tuned.FULL_CORE)

    def curvatures(self, node: int, weights: Array) -> Work[Array]:
        return TuckerMoments(self.nodes).curvatures(node, weights)

    def mean_square(self) -> Array:
        return TuckerMoments(self.nodes).mean_square()

    def regression(self, node: int, data: Observations) -> Work[Regression | Quadratic]:
        if self.options.full:  # Then only a core that is too large for a covariance comes here.
            return Quadratic(*TuckerMoments(self.nodes).core_map(data.weights), *self.projection(node, data))
        if data.is_complete:
            return self._by_grams(node, data)
        means = [data.cast(q.entries) for q in self.nodes[:-1]]
        variances = [data.cast(q.entry_variance) for q in self.nodes[:-1]]
        layout = _short_first(data.values.shape)
        modes = [mode for mode in layout if mode != node]
        weights = yield from _branches(data.weights, [variance.T for variance in variances], modes)
        seconds = [(mean**2 + variance).T for mean, variance in zip(means, variances, strict=True)]
        curvature = mode_products(data.weights, seconds, skip=node)
        yield
        if node == self.order:
            return Regression(partial(_core_gradient, means, modes, weights, data.values), curvature)

        core = self.nodes[-1]
        ridge = mode_inner(curvature, stored_as(data.cast(core.variance), layout), node)
        designs = yield from _branches(stored_as(data.cast(core.mean), layout), means, modes)
        terms = [
            (designs[frozenset(modes) - varying], weight, None if varying else data.values)
            for varying, weight in weights.items()
        ]

        def gradient(entries: Array, weigh: Weigh) -> Work[Array]:
            adjoint = weigh(entries.copy(), ridge)
            for design, weight, target in terms:
                adjoint += mode_inner(
                    weigh(mode_product(design, entries, node), weight, target), design, node
                )
                yield
            return adjoint

        return Regression(
            gradient, sum((mode_inner(weight, design**2, node) for design, weight, _ in terms), ridge)
        )

    def _by_grams(self, node: int, data: Observations) -> Quadratic:
        """With no gaps, the core's A is the Kronecker product of the factors' E[UᵀU]."""
        *factors, core = self.nodes
        grams, layout = [q.column_gram for q in factors], _short_first(data.values.shape)
        if node < self.order:
            ridge = mode_products(core.variance, [gram.diagonal()[None] for gram in grams], skip=node)
            mean = stored_as(core.mean, layout)
            matrix = mode_inner(mode_products(mean, grams, skip=node), mean, node)
            return Quadratic.by_rows(matrix + np.diag(ridge.ravel()), *self.projection(node, data))

        def product(entries: Array) -> Work[Array]:
            yield
            return mode_products(stored_as(entries, layout), grams)

        diagonal = reduce(np.multiply.outer, [gram.diagonal() for gram in grams])
        return Quadratic(product, diagonal, *self.projection(node, data))

    def independent_variance(self, dtype: np.dtype) -> Array:
        *means, core = [q.entries.astype(dtype) for q in self.nodes]
        *variances, core_variance = [q.entry_variance.astype(dtype) for q in self.nodes]

        def squares(tensor: Array, mode: int, means_only: bool) -> Array:
            """Sum the terms over the sets of modes from `mode` on, leaving out the empty set."""
            if mode == self.order:
                return np.zeros_like(tensor) if means_only else tensor**2
            below = squares(mode_product(tensor, means[mode], mode), mode + 1, means_only)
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

    def descend(tensor: Array, left: list[int], varying: Modes) -> Work[Array]:
        if not left:
            yield
            return weigh(tensor, weights[varying], None if varying else values)
        mode, *rest = left
        adjoint = yield from descend(mode_product(tensor, means[mode], mode), rest, varying)
        adjoint = mode_product(adjoint, means[mode].T, mode)
        adjoint += yield from descend(tensor, rest, varying | {mode})  # Last, since it overwrites the tensor.
        return adjoint

    return descend(stored_as(core, modes), modes[::-1], frozenset())


class TuckerSizing(Sizing):
    """The Tucker ranks: a share of each mode, as far as the core stays affordable."""

    starts_tensors_at_random = False

    def default_ranks(self) -> Shape:
        if self.is_tensor:
            longest, share = round(2e5 ** (1 / len(self.shape))), max(self.detail, 0.5)
            return tuple(min(100, longest, max(12, int(share * size))) for size in self.shape)
        long_axes = max(1, sum(size > tuned.SHORT_MODE for size in self.shape))
        share = min(self.detail, (tuned.LARGEST_CORE / self.size) ** (1 / long_axes))
        return tuple(max(tuned.SHORT_MODE, round(share * size)) for size in self.shape)

    def published_ranks(self) -> Shape:
        ranks = self.supported(self.default_ranks())
        while min(held_numbers(self.shape, ranks)) > tuned.PUBLISHED_MOMENTS:
            ranks = tuple(min(rank, max(ranks) - 1) for rank in ranks)
        return ranks

    def full_work(self, ranks: Shape) -> tuple[float, float]:
        held, core = min(held_numbers(self.shape, ranks)), math.prod(ranks)
        core = core if core <= tuned.FULL_CORE else 0
        rows = sum(size * rank**2 for size, rank in zip(self.shape, ranks, strict=True))
        products = len(ranks) * (8 * held + self.size * max(ranks)) * max(ranks) + 3 * core**3
        return products, 5 * held + 6 * (core**2 + rows + self.size)

    def supported(self, ranks: Shape) -> Shape:
        return tuple(min(rank, size, self.size // size) for rank, size in zip(ranks, self.shape, strict=True))

    def work(self, ranks: Shape) -> tuple[float, float]:
        terms = math.prod(size + rank for size, rank in zip(self.shape, ranks, strict=True))
        return 9 * terms * sum(ranks), 3 * terms + 4 * self.size + 24 * math.prod(ranks)


class BTC(BayesianSolver):
    """`btc`: the Tucker model as a method."""

    model_type = Tucker
    sizing_type = TuckerSizing
