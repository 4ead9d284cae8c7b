"""Damage as a tuple of small, seeded steps, so that undo and projects keep no copies of the data."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask, Region, read_only, wrong
from tensorstudio.data.result import as_dataset


@dataclass(frozen=True, eq=False)
class Damaged:
    """A dataset after some steps. `values` has the noise; what stands under a gap is left in place."""

    source: Dataset
    values: Array
    missing: Mask  # The shape of `values`.
    noise_sigma: float | None = None  # In the data's units, if one level was added everywhere.
    roi: Mask | None = None  # The shape of `values`: noise is measured and removed only here.

    @classmethod
    def untouched(cls, source: Dataset) -> Self:
        return cls(source, source.values, read_only(np.zeros(source.shape, bool)))

    def after(self, damage: "Damage") -> "Damaged":
        return reduce(lambda state, step: step.apply(state), damage, self)

    def with_missing(self, missing: Mask) -> Self:
        return replace(self, missing=read_only(missing))

    def cropped(self, box: Region) -> Self:
        source = self.source.with_values(self.source.values[box])
        values = self.values[box] if self.is_noisy else source.values
        roi = None if self.roi is None else self.roi[box]
        return replace(self, source=source, values=values, missing=self.missing[box], roi=roi)

    def blanked(self) -> Array:
        """Return a copy of the values with the lowest value of the range in the gaps."""
        return np.where(self.missing, self.values.dtype.type(self.source.limits[0]), self.values)

    @property
    def data(self) -> Dataset:
        return self.source.with_values(self.values)

    @property
    def is_noisy(self) -> bool:
        return self.values is not self.source.values

    @cached_property
    def missing_share(self) -> float:
        return np.count_nonzero(self.missing) / self.missing.size


@dataclass(frozen=True, kw_only=True)
class Step(ABC):
    """One edit. A step is a frozen dataclass whose fields are JSON values, tuples of them, or bytes."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words for the Undo menu."""

    @abstractmethod
    def apply(self, before: Damaged) -> Damaged:
        """Return the state after this step, sharing the arrays that it does not change."""


Damage = tuple[Step, ...]


def as_damage(damage: Step | Iterable[Step]) -> Damage:
    steps = tuple(damage) if isinstance(damage, Iterable) else (damage,)
    for step in steps:
        if not isinstance(step, Step):
            raise wrong("A step of damage", step, "one such as RandomGaps(share=0.7)")
    return steps


def apply_damage(source: Dataset, damage: Step | Iterable[Step]) -> Damaged:
    return Damaged.untouched(as_dataset(source, "source")).after(as_damage(damage))
