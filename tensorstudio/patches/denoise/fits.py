"""What a filter is given, and what it returns."""

from typing import NamedTuple

from tensorstudio.data.dataset import Array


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
