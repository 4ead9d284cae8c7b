"""BCPF: Bayesian CP factorization."""

import math

from tensorstudio.bayes.cp import CP
from tensorstudio.methods.bayesian import BayesianSolver, Shape


class BCPF(BayesianSolver):
    model_type = CP
    rank_names = "model"

    def block_side(self) -> int:
        return 256

    def default_ranks(self) -> Shape:
        return (min(max(self.shape), 30),) if self.is_tensor else (max(1, round(0.6 * max(self.shape))),)

    def highest_ranks(self, wanted: Shape) -> Shape:
        return (min(wanted[0], math.prod(self.shape) // max(self.shape)),)

    def pass_cost(self) -> tuple[float, float]:
        size = math.prod(self.shape)
        return 2 * size * self.starting_ranks[0], 8 * size
