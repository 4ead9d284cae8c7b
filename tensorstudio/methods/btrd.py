"""BTRD: Bayesian tensor ring decomposition."""

import math

from tensorstudio.bayes.ring import Ring
from tensorstudio.methods.bayesian import BayesianSolver
from tensorstudio.methods.sizing import Shape, Sizing


class _RingSizing(Sizing):
    model = Ring

    def most_values(self) -> tuple[float, float]:
        return (8e5, 2e5) if self.axes.startswith("yx") else (2e5 if "c" in self.axes else 1e5, 6e4)

    def default_ranks(self) -> Shape:
        """Bond n lies between modes n − 1 and n."""
        shape, share = self.shape, min(1, 1.15 * self.detail)
        if self.is_tensor:
            return (1, min(100, max(12, min(shape) // 2))) if len(shape) == 2 else (6,) * len(shape)
        # The bond that closes the ring stays thin: the work grows with its product with each of the others.
        closing = 2 if self.axes == "yxc" and shape[0] >= 16 else 1
        sides = [shape[0] / closing, *shape[2:]]
        return (closing, *(max(8, round(share * side)) for side in sides))

    def supported(self, ranks: Shape) -> Shape:
        """A bond can use no more than a neighbouring core's size times that core's other bond."""
        order, lowered = len(ranks), list(ranks)
        for bond in [*range(order)] * 2:
            left, right = lowered[bond - 1], lowered[(bond + 1) % order]
            lowered[bond] = min(lowered[bond], left * self.shape[bond - 1], right * self.shape[bond])
        return tuple(lowered)

    def work(self) -> tuple[float, float]:
        shape, ranks = self.shape * 2, self.ranks * 2
        order = len(self.shape)
        products = numbers = 0
        for first in range(order):
            for length in range(1, order):
                size = math.prod(shape[first : first + length]) * ranks[first] * ranks[first + length]
                numbers += size
                products += length * (
                    8 * size * max(ranks[first + 1 : first + length], default=0)
                    + self.size * ranks[first] * ranks[first + length]
                )
        return products, 4 * numbers + 6 * self.size


class BTRD(BayesianSolver):
    sizing_type = _RingSizing
