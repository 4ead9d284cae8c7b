"""How large a model is made: its blocks and starting ranks follow from the data's shape."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from tensorstudio.errors import InputError
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost
from tensorstudio.models import tuned
from tensorstudio.models.model import Model
from tensorstudio.models.settings import ModelSettings
from tensorstudio.numerics.tiles import block_layout, side_within

Shape = tuple[int, ...]

_MOST_AXES = 8
_WHOLE_SIDE, _BLOCK_SIDE = 512, 160  # Along ordered axes.
_TENSOR_VALUES = 2**24
_MOST_BYTES = 16e9
_WEIGHING_BYTES = 64  # For each value, while a plain tensor's weights are fitted.
_OVERHEAD, _HANDLING = 2.5e8, 200  # In multiplications: of an iteration, and of each number that it holds.
_RATE, _THREADED_RATE = 5e10, 7.7e10  # Operations a second, for the forecast alone.


class Sizing(ABC):
    """The plan for one problem. Every block has the same `shape`, with at least two axes."""

    starts_tensors_at_random: ClassVar[bool] = True

    def __init__(self, model: type[Model], problem: Problem, settings: ModelSettings) -> None:
        if len(problem.axes) > _MOST_AXES:
            raise InputError(
                f"The tensor has {len(problem.axes)} axes, but a model takes up to {_MOST_AXES}. Merge some."
            )
        self.model, self.is_tensor = model, problem.kind == "tensor"
        self.published, self._is_given = settings.published, settings.max_rank is not None
        self.axes = problem.axes.ljust(2, "n")
        whole = (*problem.values.shape, 1)[: len(self.axes)]
        self.side = settings.block_size or self._side(whole)
        self.shape = tuple(block_layout(length, self.side)[1] for length in whole)
        self.size, self.is_whole = math.prod(self.shape), self.shape == whole
        # The share of each axis's frequencies that the known values could pin down, and a little more.
        self.detail = min(
            1.0, tuned.DETAIL_MARGIN * math.sqrt(np.count_nonzero(problem.observed) / problem.observed.size)
        )
        self.ranks = self.supported(self._wanted(settings.max_rank))

        # Exact ranks are told apart by gains in the bound that float32 would blur.
        is_exact = self.published or self.size <= (2**20 if self.is_tensor else 2**14)
        self.dtype = np.dtype(np.float64 if is_exact else np.float32)
        self._may_be_full = self.is_tensor and is_exact and settings.smooth_axes is None
        # Factors are handed out exactly, unless there are many blocks of data that is no more exact itself.
        self.kept_dtype = np.dtype(np.float64) if self.is_whole else problem.values.dtype
        if (needed := self.cost(1).bytes) > _MOST_BYTES:
            raise InputError(
                f"Ranks {self.ranks} on blocks of {self.shape} need about {needed / 1e9:.0f} GB "
                "of memory. Lower max_rank or block_size."
            )

    def most_values(self) -> tuple[float, float]:
        """Return the most values that get one fit, and the most in a block of anything larger."""
        return (8e5, 2e5) if self.axes.startswith("yx") else (3e5, 1.5e5)

    @abstractmethod
    def default_ranks(self) -> Shape:
        """Return where the ranks start, unless the user says."""

    def published_ranks(self) -> Shape:
        """Return where they start with full covariances, which cost far more."""
        return self.default_ranks()

    def supported(self, ranks: Shape) -> Shape:
        """Lower any rank that is more than a block could use."""
        return ranks

    @abstractmethod
    def work(self, ranks: Shape) -> tuple[float, float]:
        """Return the multiplications in one iteration at these ranks, and the numbers held."""

    def full_work(self, ranks: Shape) -> tuple[float, float]:
        """Return the same with full covariances."""
        return self.work(tuple(rank**2 for rank in ranks))

    def may_grow_to(self, ranks: Shape) -> bool:
        """Say whether births may raise the ranks to these. They pass their start only if that is cheap."""
        if self.published or self.supported(ranks) != ranks:
            return False
        within = all(rank <= start for rank, start in zip(ranks, self.ranks, strict=True))
        return within or (
            not self._is_given and self.operations(ranks, self._may_be_full) < tuned.CHEAP_ITERATION
        )

    def affords_covariances(self, ranks: Shape) -> bool:
        """Say whether a fit at these ranks should take full covariances from now on."""
        return self._may_be_full and self.operations(ranks, full=True) < tuned.FULL_ITERATION

    def limited(self, ranks: Shape, converged: bool) -> tuple[int, ...]:
        """Return the index of each rank that has not fallen from its start, and might have been higher."""
        raised = [
            tuple(rank + (each == index) for each, rank in enumerate(ranks)) for index in range(len(ranks))
        ]
        return tuple(
            index
            for index, higher in enumerate(raised)
            if ranks[index] >= self.ranks[index]
            and self.supported(higher)[index] > ranks[index]
            and not (converged and self.is_tensor and self.may_grow_to(higher))
        )

    @property
    def iterations(self) -> int:
        """The most iterations that a block gets by default."""
        if self.is_tensor:
            affordable = tuned.TENSOR_FIT / self.operations(self.ranks, self.affords_covariances(self.ranks))
            return round(min(max(affordable, tuned.FEWEST_TENSOR_ITERATIONS), tuned.MOST_TENSOR_ITERATIONS))
        if self.published:
            return tuned.MOST_ITERATIONS
        if (operations := self.operations(self.ranks)) > tuned.HUGE_ITERATION:
            return tuned.FEWEST_ITERATIONS
        affordable = round(tuned.QUICK_FIT / operations) if self.is_whole else 0
        return min(max(affordable, tuned.ITERATIONS), tuned.MOST_ITERATIONS)

    def operations(self, ranks: Shape, full: bool = False) -> float:
        """Return the work of one iteration, in float32 multiplications."""
        products, numbers = self.full_work(ranks) if full else self._work(ranks)
        return _OVERHEAD + self.dtype.itemsize / 4 * (products + _HANDLING * numbers)

    @property
    def is_threaded(self) -> bool:
        """True if one block's products use every core. Small ones gain little, and lose on shared cores."""
        return self.size > 2**20

    @property
    def parameters(self) -> int:
        """About how many numbers q has at the starting ranks, over 2."""
        shapes = self.model.node_shapes(self.shape, self.ranks)
        return sum(
            math.prod(each) * (math.prod(each[1:]) if self.published and node < len(self.shape) else 1)
            for node, each in enumerate(shapes)
        )

    def cost(self, iterations: int) -> Cost:
        """Forecast one block. A plain tensor sheds most of its rank early, and seldom runs to the limit."""
        each = self.operations(self.ranks) / (_THREADED_RATE if self.is_threaded else _RATE)
        count = min(iterations, 30) if self.is_tensor else iterations
        numbers = self._work(self.ranks)[1]
        if self._may_be_full:  # It takes full covariances once they are cheap.
            numbers = max(numbers, min(self.full_work(self.ranks)[1], tuned.FULL_ITERATION / 2 / _HANDLING))
        # Measured: with more than three axes, more partial products are held at once.
        memory = self.dtype.itemsize * numbers * max(1, len(self.shape) / 3)
        return Cost(count * each, memory + (_WEIGHING_BYTES * self.size if self.is_tensor else 0))

    def _work(self, ranks: Shape) -> tuple[float, float]:
        return self.full_work(ranks) if self.published else self.work(ranks)

    def _side(self, whole: Shape) -> int:
        if self.is_tensor:
            return side_within(whole, _TENSOR_VALUES)
        in_one, in_block = tuned.PUBLISHED_VALUES if self.published else self.most_values()
        if math.prod(whole) <= in_one and max(whole) <= _WHOLE_SIDE:
            return max(whole)
        return min(_BLOCK_SIDE, side_within(whole, in_block))

    def _wanted(self, max_rank: int | Shape | None) -> Shape:
        default = self.published_ranks() if self.published else self.default_ranks()
        ranks = default if max_rank is None else max_rank if isinstance(max_rank, tuple) else (max_rank,)
        if len(ranks) not in (1, len(default)):
            each = self.model.notation.rank_word
            several = f", or {len(default)}: one for each {each}" if len(default) > 1 else ""
            raise InputError(f"max_rank has {len(ranks)} numbers, which does not fit. Give one{several}.")
        return ranks * (len(default) // len(ranks))
