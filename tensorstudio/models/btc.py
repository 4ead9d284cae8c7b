"""BTC: Bayesian Tucker completion."""

import math

from tensorstudio.models.sizing import Shape, Sizing
from tensorstudio.models.solver import BayesianSolver
from tensorstudio.models.tucker import Tucker

_SHORT = 24  # A mode up to this size starts at full rank.
_LARGEST_CORE = 2e6


class _TuckerSizing(Sizing):
    model = Tucker

    starts_tensors_at_random = False

    def most_values(self) -> tuple[float, float]:
        return 1.2e7, 2e6

    def default_ranks(self) -> Shape:
        if self.is_tensor:
            longest = round(2e5 ** (1 / len(self.shape)))
            return tuple(min(100, longest, max(12, size // 2)) for size in self.shape)
        long_axes = max(1, sum(size > _SHORT for size in self.shape))
        share = min(self.detail, (_LARGEST_CORE / self.size) ** (1 / long_axes))
        return tuple(max(_SHORT, round(share * size)) for size in self.shape)

    def supported(self, ranks: Shape) -> Shape:
        return tuple(min(rank, size, self.size // size) for rank, size in zip(ranks, self.shape, strict=True))

    def work(self) -> tuple[float, float]:
        terms = math.prod(size + rank for size, rank in zip(self.shape, self.ranks, strict=True))
        return 9 * terms * sum(self.ranks), 3 * terms + 4 * self.size + 24 * math.prod(self.ranks)


class BTC(BayesianSolver):
    sizing_type = _TuckerSizing
