"""BTRD: Bayesian tensor ring decomposition."""

import math

from tensorstudio.models.ring import Ring
from tensorstudio.models.sizing import Shape, Sizing
from tensorstudio.models.solver import BayesianSolver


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
        """Add up the arcs: each is weighted once, and multiplied out often, for every core in it."""
        order, shape, ranks = len(self.shape), self.shape * 2, self.ranks * 2
        products = numbers = 0
        for first in range(order):
            for last in range(first + 1, first + order):
                ends = ranks[first] * ranks[last]
                size = ends * math.prod(shape[first:last])
                inner = max(ranks[first + 1 : last], default=0)
                products += (last - first) * (8 * size * inner + 2 * self.size * ends)
                numbers += size
        return products, 4 * numbers + 6 * self.size


class BTRD(BayesianSolver):
    sizing_type = _RingSizing
