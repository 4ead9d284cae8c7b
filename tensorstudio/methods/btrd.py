"""BTRD: Bayesian tensor ring decomposition."""

import math

from tensorstudio.bayes.ring import Ring
from tensorstudio.methods.bayesian import BayesianSolver, Shape


class BTRD(BayesianSolver):
    model_type = Ring
    rank_names = "bond"

    def block_side(self) -> int:
        return 256

    def default_ranks(self) -> Shape:
        if self.problem.kind == "image":
            return (3, 40, 3)[: len(self.shape)]
        return (6,) * len(self.shape)

    def highest_ranks(self, wanted: Shape) -> Shape:
        return wanted

    def pass_cost(self) -> tuple[float, float]:
        size = math.prod(self.shape)
        return 4 * size * self.starting_ranks[0] * self.starting_ranks[1], 16 * size
