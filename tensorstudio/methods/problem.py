"""All that a method is given: never the clean data, nor what stands under a gap."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tensorstudio.data.dataset import Array, Dataset, Kind, Mask, read_only
from tensorstudio.errors import InputError
from tensorstudio.settings import Setting

SEED = Setting(int, 0, "Seed", "The same seed gives the same result.")
_DENOISE = Setting(bool, None, "Also remove noise", "Replace the known values by their estimates too.")


@dataclass(frozen=True, eq=False)
class Problem:
    values: Array  # Zero in the gaps.
    observed: Mask  # The shape of `values`.
    kind: Kind
    axes: str
    denoise: bool
    seed: int

    @classmethod
    def pose(cls, data: Dataset, observed: ArrayLike | None, denoise: bool | None, seed: int) -> Self:
        """Check a user's arguments, and blank the gaps. NaN and infinity are gaps too."""
        known = np.isfinite(data.values)
        marked = np.True_ if observed is None else _checked_observed(observed, data)
        if observed is not None:
            known &= marked
        if not known.any():
            raise InputError("Every value is missing, so there is nothing to restore from. Leave some known.")
        if data.has_colour:
            for channel, colour in enumerate(("red", "green", "blue")):
                if not known[..., channel].any():
                    raise InputError(f"The whole {colour} channel is missing. Leave some of it known.")
        values = data.values if known.all() else np.where(known, data.values, 0)
        denoise = _DENOISE.checked("denoise", denoise)
        denoise = bool(marked.all()) if denoise is None else denoise
        seed = SEED.checked("seed", seed)
        return cls(read_only(values), read_only(known), data.kind, data.axes, denoise, seed)

    @cached_property
    def has_gaps(self) -> bool:
        return not self.observed.all()


def _checked_observed(observed: ArrayLike, data: Dataset) -> Mask:
    try:
        marked: Array = np.ma.filled(np.ma.asarray(observed), False)
    except ValueError as error:
        raise InputError("observed has rows of unequal length. Give an array of the data's shape.") from error
    if marked.shape not in (data.shape, data.grid):
        shapes = " or ".join(map(str, dict.fromkeys((data.shape, data.grid))))
        raise InputError(f"observed has shape {marked.shape}, which does not fit the data. Give {shapes}.")
    if marked.dtype != bool:
        if not np.isin(marked, (0, 1)).all():
            raise InputError(
                "observed holds values other than True and False. Give True where a value is known."
            )
        marked = marked.astype(bool)
    return marked if marked.shape == data.shape else marked[..., None]
