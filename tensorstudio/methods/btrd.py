"""BTRD: Bayesian tensor ring decomposition."""

import math

from tensorstudio.bayes.ring import Ring
from tensorstudio.methods.bayesian import BayesianSolver
from tensorstudio.methods.sizing import Shape, Sizing


class _RingSizing(Sizing):
    model = Ring
    whole_values, block_values = 1.2e6, 2e5
    picture_iterations = 10

    def default_ranks(self) -> Shape:
        """Bond n lies between modes n − 1 and n."""
        shape = self.shape
        if self.is_tensor:
            return (1, min(100, max(12, min(shape) // 2))) if len(shape) == 2 else (6,) * len(shape)
        # The bond that closes the ring stays thin: the work grows with its product with each of the others.
        closing = 2 if self.axes.endswith("c") and shape[0] >= 16 else 1
        inner = [
            max(8, round(0.75 * min(shape[mode - 1], shape[mode]) / closing)) for mode in range(1, len(shape))
        ]
        if len(shape) > 2:
            inner[0] = max(4, round(0.75 * shape[0] / closing))
        if len(shape) > 3:
            inner[1] = max(8, round(0.75 * shape[2]))
        return (closing, *inner)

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
