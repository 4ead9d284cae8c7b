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
    """A dataset after some steps of damage, as `apply_damage` returns it. Its arrays are read-only.

    Attributes
    ----------
    source : Dataset
        The undamaged data.
    values : ndarray
        The values with any added noise. Those under a gap are left in place.
    missing : ndarray of bool
        True in the gaps. It has the shape of `values`.
    noise_sigma : float or None
        The standard deviation of the added noise, in the data's units, if one level was added everywhere.
    roi : ndarray of bool or None
        Where noise is to be measured and removed, if not everywhere. It has the shape of `values`.
    texture_source : ndarray of bool or None
        Where texture for wide holes may be taken from, if not from anywhere. It has the same shape.

    Examples
    --------
    >>> damaged = ts.apply_damage(ts.sample("cat"), ts.RandomNoise(level=0.1))
    >>> damaged.noise_sigma, damaged.is_noisy, bool(damaged.missing.any())
    (25.5, True, False)
    """

    source: Dataset
    values: Array
    missing: Mask
    noise_sigma: float | None = None
    roi: Mask | None = None
    texture_source: Mask | None = None

    @classmethod
    def untouched(cls, source: Dataset) -> Self:
        """Return the state before any step."""
        return cls(source, source.values, read_only(np.zeros(source.shape, bool)))

    def after(self, damage: "Damage") -> "Damaged":
        """Return the state after some more steps."""
        return reduce(lambda state, step: step.apply(state), damage, self)

    def with_missing(self, missing: Mask) -> Self:
        """Return this state with another mask of gaps."""
        return replace(self, missing=read_only(missing))

    def cropped(self, box: Region) -> Self:
        """Return the part within `box`, which is a slice for each leading axis."""
        source = self.source.with_values(self.source.values[box])
        values = self.values[box] if self.is_noisy else source.values
        roi, texture = (None if each is None else each[box] for each in (self.roi, self.texture_source))
        part = replace(self, source=source, values=values, missing=self.missing[box])
        return replace(part, roi=roi, texture_source=texture)

    def blanked(self) -> Array:
        """Return a copy of the values with the lowest value of the range in the gaps."""
        return np.where(self.missing, self.values.dtype.type(self.source.limits[0]), self.values)

    @property
    def data(self) -> Dataset:
        """`values` as a dataset like the source, to give to `restore`."""
        return self.source.with_values(self.values)

    @property
    def is_noisy(self) -> bool:
        """True if noise has been added."""
        return self.values is not self.source.values

    @cached_property
    def missing_share(self) -> float:
        """The share of the values that are gaps, from 0 to 1."""
        return np.count_nonzero(self.missing) / self.missing.size


@dataclass(frozen=True, kw_only=True)
class Step(ABC):
    """One edit: a frozen dataclass of JSON values, tuples or bytes, with a row in the project's schema."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words for the Undo menu."""

    @abstractmethod
    def apply(self, before: Damaged) -> Damaged:
        """Return the state after this step, sharing the arrays that it does not change."""

    def following(self, damage: "Damage") -> Self:
        """Return the step as it is to be stored after `damage`. Most do not depend on earlier steps."""
        return self

    def account(self, before: Damaged, after: Damaged) -> str:
        """Say what the step found, in words that can follow a comma. Most have nothing to tell."""
        return ""


Damage = tuple[Step, ...]


def as_damage(damage: Step | Iterable[Step]) -> Damage:
    """Return a caller's step or steps as a tuple, or raise InputError."""
    steps = tuple(damage) if isinstance(damage, Iterable) else (damage,)
    for step in steps:
        if not isinstance(step, Step):
            raise wrong("A step of damage", step, "one such as RandomGaps(share=0.7)")
    return steps


def apply_damage(source: Dataset, damage: Step | Iterable[Step]) -> Damaged:
    """Add gaps or noise to a dataset, which is itself left as it is.

    Parameters
    ----------
    source : Dataset or Result
        The data to damage.
    damage : step or iterable of steps
        Such as `RandomGaps`, `RandomNoise`, `MarkOutliers` or a scene's `damage`. They are applied in order.

    Returns
    -------
    Damaged
        Give its `data` and ``~missing`` to `restore`.

    Raises
    ------
    InputError
        If `source` is no dataset, or a step is no step or does not fit the data.

    Examples
    --------
    >>> damaged = ts.apply_damage(ts.sample("cat"), [ts.RandomGaps(share=0.7), ts.RandomNoise(level=0.1)])
    >>> print(f"{damaged.missing_share:.0%} missing, σ {damaged.noise_sigma}")
    70% missing, σ 25.5
    """
    return Damaged.untouched(as_dataset(source, "source")).after(as_damage(damage))
