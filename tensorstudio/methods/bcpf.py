"""BCPF: Bayesian CP factorization."""

from tensorstudio.bayes.cp import CP
from tensorstudio.methods.bayesian import BayesianSolver
from tensorstudio.methods.sizing import Shape, Sizing


class _CPSizing(Sizing):
    model = CP
    whole_values, block_values = 1.5e6, 2e5
    picture_iterations = 15

    def default_ranks(self) -> Shape:
        if self.is_tensor:
            return (min(60, max(10, self.size // (8 * sum(self.shape)))),)
        places = self.size // 3 if self.axes.endswith("c") else self.size
        return (min(400, max(4, round(1.4 * places / sum(self.shape)))),)

    def supported(self, ranks: Shape) -> Shape:
        return (min(ranks[0], self.size // max(self.shape)),)

    def work(self) -> tuple[float, float]:
        order, (rank,) = len(self.shape), self.ranks
        halves = self.size ** (1 - order // 2 / order)
        return order * (8 + order) * self.size * rank, 6 * self.size + 4 * rank * (
            halves + 8 * sum(self.shape)
        )


class BCPF(BayesianSolver):
    sizing_type = _CPSizing
