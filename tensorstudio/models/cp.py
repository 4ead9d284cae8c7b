"""CP: x = ∑ᵣ ∏ₙ Uₙ[iₙ, r], with one rank index that joins every factor."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tensorstudio.models.model import Links, Model
from tensorstudio.models.regression import Observations, Regression, Weigh
from tensorstudio.models.smoothness import starting_basis
from tensorstudio.numerics.multilinear import Array, Work, cp_contract, cp_tensor, unfold


class CP(Model):
    name = "cp"

    @staticmethod
    def link(order: int) -> list[Links]:
        return [(None, 0)] * order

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
        spare = [0.05 * rng.standard_normal((rank - len(each), each.shape[1])) for each in columns]
        return [np.vstack([columns[place], spare[place]]).T.copy() for place in np.argsort(order)]

    def regression(self, node: int, data: Observations) -> Work[Regression]:
        means = [data.cast(q.entries) for q in self.nodes]
        ridge = np.zeros_like(means[node])
        for term in self._spread(data.values.dtype, node):
            ridge += cp_contract(data.weights, term, node)
            yield

        def gradient(entries: Array, weigh: Weigh) -> Work[Array]:
            prediction = cp_tensor([*means[:node], entries, *means[node + 1 :]])
            misfit = weigh(prediction, data.weights, data.values)
            yield
            return cp_contract(misfit, means, node) + weigh(entries, ridge)

        return Regression(gradient, ridge + cp_contract(data.weights, [mean**2 for mean in means], node))

    def variance(self, dtype: np.dtype) -> Array:
        return np.asarray(sum(map(cp_tensor, self._spread(dtype))))

    def _spread(self, dtype: np.dtype, skip: int | None = None) -> Iterator[list[Array]]:
        """Write ∏ E[u²] − ∏ E[u]² as a sum of positive products, one for each mode but `skip`."""
        squares = [(q.entries**2).astype(dtype) for q in self.nodes]
        for mode, q in enumerate(self.nodes):
            if mode != skip:
                variance = q.entry_variance.astype(dtype)
                yield [*squares[:mode], variance, *squares[mode + 1 :]]
                squares[mode] = squares[mode] + variance
