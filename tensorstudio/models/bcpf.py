"""BCPF: Bayesian CP factorization."""

import math

from tensorstudio.models.cp import CP
from tensorstudio.models.sizing import Shape, Sizing
from tensorstudio.models.solver import BayesianSolver


class _CPSizing(Sizing):
    model = CP

    def most_values(self) -> tuple[float, float]:
        return (8e5, 2e5) if self.axes.startswith("yx") else (3e5, 1.5e5)

    def default_ranks(self) -> Shape:
        if self.is_tensor:
            return (min(60, max(15, self.size // (8 * sum(self.shape)))),)
        colour = self.axes.endswith("c")
        *shorter, _ = sorted(self.shape[:-1] if colour else self.shape)
        # Enough for a layer at each frequency of the shorter axes, in each colour.
        layers = math.prod(shorter) * self.detail * (3 if colour else 1.1)
        return (max(4, round(min(layers, max(400, 2 * shorter[-1])))),)

    def supported(self, ranks: Shape) -> Shape:
        return (min(ranks[0], self.size // max(self.shape)),)

    def work(self) -> tuple[float, float]:
        order, (rank,) = len(self.shape), self.ranks
        halves = self.size ** (1 - order // 2 / order)
        return order * (6 + order) * self.size * rank, 6 * self.size + 4 * rank * (
            halves + 8 * sum(self.shape)
        )


class BCPF(BayesianSolver):
    sizing_type = _CPSizing
