"""BTC: Bayesian Tucker completion."""

import math

from tensorstudio.bayes.tucker import Tucker
from tensorstudio.methods.bayesian import BayesianSolver, Shape


class BTC(BayesianSolver):
    model_type = Tucker
    rank_names = "mode"

    def block_side(self) -> int:
        return 256

    def default_ranks(self) -> Shape:
        return tuple(min(size, 16) if self.is_tensor else max(16, size // 2) for size in self.shape)

    def highest_ranks(self, wanted: Shape) -> Shape:
        return tuple(
            min(rank, size, math.prod(self.shape) // size)
            for rank, size in zip(wanted, self.shape, strict=True)
        )

    def pass_cost(self) -> tuple[float, float]:
        size = math.prod(self.shape)
        return 4 * size * max(self.starting_ranks), 16 * size
