"""BCPF, the CP model: x = ∑ᵣ ∏ₙ Uₙ[iₙ, r]."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models import tuned
from tensorstudio.models.model import Links, Model
from tensorstudio.models.notation import Notation
from tensorstudio.models.papers import CP_PAPER
from tensorstudio.models.regression import Observations, Quadratic, Regression, Weigh
from tensorstudio.models.sizing import Shape, Sizing
from tensorstudio.models.smoothness import starting_basis
from tensorstudio.models.solver import BayesianSolver
from tensorstudio.numerics.multilinear import cp_contract, cp_tensor, leading_vectors, unfold
from tensorstudio.numerics.work import Work

_COLUMNS = 1024  # Of the second moments, contracted between two pauses.


class CP(Model):
    """Bayesian CP factorization, with one rank that joins every factor.

    Gui's thesis gives the likelihood (2.3), the priors (2.4) to (2.6), and the updates of the factors (2.12),
    λ (2.15) and τ (2.18). Those are for a complete tensor; here the sums run over the known values.
    """

    name = "cp"
    notation = Notation(r"\Sigma_r\,\Pi_n\,U_n[i_n,r]", paper=CP_PAPER)

    @staticmethod
    def links(order: int) -> list[Links]:
        return [(None, 0)] * order

    @staticmethod
    def product(nodes: Sequence[Array]) -> Array:
        return cp_tensor(nodes)

    @staticmethod
    def contract(tensor: Array, nodes: Sequence[Array], node: int) -> Array:
        return cp_contract(tensor, nodes, node)

    @staticmethod
    def tensorly_extras(nodes: Sequence[Array]) -> dict[str, Array]:
        return {"weights": np.ones(nodes[0].shape[1])}

    @staticmethod
    def start(
        filled: Array, ranks: Sequence[int], smooth: Sequence[bool], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Split the data into orthogonal rank-one layers by nested projections, and keep the strongest."""
        (rank,) = ranks
        order = np.argsort(filled.shape, kind="stable")
        frequencies = math.prod(filled.shape[mode] for mode in order[:-1] if smooth[mode])
        rests = filled.transpose(order)[None]
        columns: list[Array] = []
        for mode in order[:-1]:
            vectors, parts = [], []
            for rest in rests:
                vectors.append(
                    starting_basis(unfold(rest, 0), rank, smooth[mode] and 3 * rank >= frequencies).T
                )
                parts.append(vectors[-1].astype(rest.dtype) @ unfold(rest, 0))
                yield
            candidates = np.concatenate(parts)
            best = np.argsort(-np.einsum("ij,ij->i", candidates, candidates), kind="stable")[:rank]
            columns = [each[best // len(parts[0])] for each in columns] + [np.concatenate(vectors)[best]]
            rests = candidates[best].reshape(len(best), *rests.shape[2:])
        columns.append(rests)
        spare = [
            tuned.SPARE_SCALE * rng.standard_normal((rank - len(each), each.shape[1])) for each in columns
        ]
        return [np.vstack([columns[place], spare[place]]).T.copy() for place in np.argsort(order)]

    @classmethod
    def published_start(
        cls, filled: Array, ranks: Sequence[int], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Take each factor from the SVD of an unfolding, as U √S, and pad it with standard normals."""
        factors = []
        for mode, size in enumerate(filled.shape):
            vectors = leading_vectors(unfolding := unfold(filled, mode), ranks[0])
            singular = np.linalg.norm(vectors.T @ unfolding, axis=1)
            spare = rng.standard_normal((size, ranks[0] - len(singular)))
            factors.append(np.hstack([vectors * np.sqrt(singular), spare]))
            yield
        return factors

    def curvatures(self, node: int, weights: Array) -> Work[Array]:
        """The matrices are symmetric, so only their upper triangles are contracted."""
        (rank,), triangles = self.ranks, self._triangles()
        rows, columns = np.triu_indices(rank)
        curvatures = np.empty((weights.shape[node], rank, rank))
        for start in range(0, len(rows), _COLUMNS):
            part = slice(start, start + _COLUMNS)
            sums = cp_contract(weights, [each[:, part] for each in triangles], node)
            curvatures[:, rows[part], columns[part]] = curvatures[:, columns[part], rows[part]] = sums
            yield
        return curvatures

    def mean_square(self) -> Array:
        first, *rest = self._triangles()
        rows, columns = np.triu_indices(*self.ranks)
        return cp_tensor([first * np.where(rows == columns, 1, 2), *rest])

    def _triangles(self) -> list[Array]:
        return [q.row_moments(len(q.mean))[:, *np.triu_indices(*self.ranks)] for q in self.nodes]

    def regression(self, node: int, data: Observations) -> Work[Regression | Quadratic]:
        if data.is_complete:
            grams = [q.column_gram for mode, q in enumerate(self.nodes) if mode != node]
            return Quadratic.by_rows(reduce(np.multiply, grams), *self.projection(node, data))
        means = [data.cast(q.entries) for q in self.nodes]
        ridge = np.zeros_like(means[node])
        for term in self._variance_terms(data.values.dtype, node):
            ridge += cp_contract(data.weights, term, node)
            yield

        def gradient(entries: Array, weigh: Weigh) -> Work[Array]:
            prediction = cp_tensor([*means[:node], entries, *means[node + 1 :]])
            misfit = weigh(prediction, data.weights, data.values)
            yield
            return cp_contract(misfit, means, node) + weigh(entries, ridge)

        return Regression(gradient, ridge + cp_contract(data.weights, [mean**2 for mean in means], node))

    def independent_variance(self, dtype: np.dtype) -> Array:
        return np.asarray(sum(map(cp_tensor, self._variance_terms(dtype))))

    def _variance_terms(self, dtype: np.dtype, skip: int | None = None) -> Iterator[list[Array]]:
        """Write ∏ E[u²] − ∏ E[u]² as a sum of positive products, one for each mode but `skip`."""
        squares = [(q.entries**2).astype(dtype) for q in self.nodes]
        for mode, q in enumerate(self.nodes):
            if mode != skip:
                variance = q.entry_variance.astype(dtype)
                yield [*squares[:mode], variance, *squares[mode + 1 :]]
                squares[mode] = squares[mode] + variance


class CPSizing(Sizing):
    """The CP rank: enough layers for the frequencies that the known values could pin down."""

    def default_ranks(self) -> Shape:
        if self.is_tensor:
            return (min(60, max(15, self.size // (8 * sum(self.shape)))),)
        colour = self.axes.endswith("c")
        *shorter, _ = sorted(self.shape[:-1] if colour else self.shape)
        # Enough for a layer at each frequency of the shorter axes, in each colour.
        layers = math.prod(shorter) * self.detail * (3 if colour else 1.1)
        return (max(4, round(min(layers, max(400, 2 * shorter[-1])))),)

    def published_ranks(self) -> Shape:
        return (min(self.default_ranks()[0], 100),)  # 100 is the published choice for pictures.

    def full_work(self, ranks: Shape) -> tuple[float, float]:
        order, rows, (rank,) = len(self.shape), sum(self.shape), ranks
        halves = self.size ** (1 - order // 2 / order)
        return order * self.size * rank**2 / 2 + 4 * rows * rank**3, (halves + 6 * rows) * rank**2

    def supported(self, ranks: Shape) -> Shape:
        return (min(ranks[0], self.size // max(self.shape)),)

    def work(self, ranks: Shape) -> tuple[float, float]:
        order, (rank,) = len(self.shape), ranks
        halves = self.size ** (1 - order // 2 / order)
        return order * (6 + order) * self.size * rank, 6 * self.size + 4 * rank * (
            halves + 8 * sum(self.shape)
        )


class BCPF(BayesianSolver):
    """`bcpf`: the CP model as a method."""

    model_type = CP
    sizing_type = CPSizing
