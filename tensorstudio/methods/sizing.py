"""How large a model is made: its blocks and starting ranks follow from the data's shape."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from tensorstudio.bayes.model import Model
from tensorstudio.errors import InputError
from tensorstudio.methods.blocks import block_layout
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost

Shape = tuple[int, ...]

_MOST_AXES = 8
_WHOLE_SIDE, _BLOCK_SIDE = 1024, 256  # Along ordered axes.
_MOST_BYTES = 16e9
_PRODUCTS_A_SECOND, _NUMBERS_A_SECOND = 5e10, 1e9


class Sizing(ABC):
    """The plan for one problem. Every block has the same `shape`, with at least two axes."""

    model: ClassVar[type[Model]]
    whole_values: ClassVar[float]  # Data up to this size gets one fit.
    block_values: ClassVar[float]
    starts_tensors_at_random: ClassVar[bool] = True
    picture_iterations: ClassVar[int] = 12

    def __init__(self, problem: Problem, max_rank: int | Shape | None, block_size: int | None) -> None:
        if len(problem.axes) > _MOST_AXES:
            raise InputError(
                f"The tensor has {len(problem.axes)} axes, and the models take up to {_MOST_AXES}. Merge some."
            )
        self.is_tensor = problem.kind == "tensor"
        self.axes = problem.axes.ljust(2, "n")
        whole = (*problem.values.shape, 1)[: len(self.axes)]
        self.side = block_size or self._side(whole)
        self.shape = tuple(block_layout(length, self.side)[1] for length in whole)
        self.size = math.prod(self.shape)
        self.ranks = self.supported(self._wanted(max_rank))
        self.iterations = 300 if self.is_tensor else self.picture_iterations
        # Exact ranks are told apart by gains in the bound that float32 would blur.
        self.dtype = np.dtype(np.float64 if self.size <= (2**20 if self.is_tensor else 2**14) else np.float32)
        if (needed := self.cost(1).bytes) > _MOST_BYTES:
            raise InputError(
                f"Ranks {self.ranks} on blocks of {self.shape} would need about {needed / 1e9:.0f} GB of memory. "
                "Lower max_rank or block_size."
            )

    @abstractmethod
    def default_ranks(self) -> Shape: ...

    @abstractmethod
    def supported(self, ranks: Shape) -> Shape:
        """Lower any rank that is more than a block could use."""

    @abstractmethod
    def work(self) -> tuple[float, float]:
        """Return the multiplications in one iteration at the starting ranks, and the numbers that it holds."""

    def cost(self, iterations: int) -> Cost:
        """Forecast one block. A plain tensor sheds most of its rank early, and seldom needs every iteration."""
        products, numbers = self.work()
        words = self.dtype.itemsize / 4
        each = 0.005 + words * (products / _PRODUCTS_A_SECOND + 4 * numbers / _NUMBERS_A_SECOND)
        return Cost(each * (min(iterations, 30) if self.is_tensor else iterations), 4 * words * numbers)

    def _side(self, whole: Shape) -> int:
        if self.is_tensor:
            side, limit = max(whole), 2**24
        elif math.prod(whole) <= self.whole_values and max(whole) <= _WHOLE_SIDE:
            return max(whole)
        else:
            side, limit = _BLOCK_SIDE, int(self.block_values)
        while math.prod(min(length, side) for length in whole) > limit:
            side = int(0.95 * side)
        return side

    def _wanted(self, max_rank: int | Shape | None) -> Shape:
        default = self.default_ranks()
        ranks = default if max_rank is None else max_rank if isinstance(max_rank, tuple) else (max_rank,)
        if len(ranks) not in (1, len(default)):
            each = "bond" if self.model.name == "ring" else "mode"
            several = f", or {len(default)}: one for each {each}" if len(default) > 1 else ""
            raise InputError(f"max_rank has {len(ranks)} numbers, which does not fit. Give one{several}.")
        return ranks * (len(default) // len(ranks))
