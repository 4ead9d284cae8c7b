"""What defines a pass, what its filter is given, and what the filter returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tensorstudio.data.dataset import Array
from tensorstudio.patches.search import Search


class Groups(NamedTuple):
    """What a filter is given, scaled so that the noise is thought to have a sigma of 1."""

    given: Array  # (group, member, value). The filter may write to it.
    pilot: Array  # The same patches of the previous pass's estimate; in the first pass, `given` itself.
    distances: Array  # (group, member): the mean squared difference from the reference, on the guide.
    shape: tuple[int, ...]  # A member's values as (depth, y, x, channel).


class Fit(NamedTuple):
    """What a filter returns. In the last pass it also gives each group's rank, sigma and evidence."""

    values: Array  # (group, member, value), perhaps of the first few members only.
    weights: Array  # (group, member) or (group, 1).
    rank: Array | None = None
    sigma: Array | None = None  # The noise found in the group.
    evidence: Array | None = None  # The log evidence per value.


@dataclass(frozen=True)
class Pass:
    """One sweep over the references of a block: a filter, and how its groups are found."""

    filter: str | Callable[[Groups], Fit]  # "slide", "survey", a name in mixing.FILTERS, or a function.
    search: Search
    channels: int = 1  # How many are filtered together.
    feedback: float = 1.0  # The share of what the previous pass removed that this one is given back.
    noise_scale: float = 1.0  # On the noise variance that a named filter assumes.
    guides: int | None = 1  # How many of the first channels patches are matched on; None for all.
    treated: int | None = None  # How many of the first channels it filters; None for all.
    neglected: float = 0.02  # Mixing leaves out what holds less than this share of the noise's variance.
    most: int | None = None  # It takes no more references than this, spread evenly; None for all.
    batch: int = 1 << 18  # Values in one call of the filter: few enough to stay in the processor's cache.

    @property
    def applied(self) -> bool:
        """False if the pass only measures the groups, and leaves the estimate as it was."""
        return self.filter != "survey"
