"""The passes that fill a block, for each kind of data and of gap, and what a pass finds."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.tuned import FillPass
from tensorstudio.patches.search import Search
from tensorstudio.patches.settings import NonLocalSettings


class PassFindings(NamedTuple):
    """What the groups of one pass over a block found."""

    references: Array  # Flat indices into the block.
    patch: Triple
    ranks: Array  # Of each reference's group.
    evidence: float | None  # Per known value, in the data's units.


@dataclass(frozen=True)
class FillPlan:
    """Chooses the passes for a kind of data, with the effort and the sizes that the user set."""

    treated_as: str  # See `Layout.treated_as`.
    settings: NonLocalSettings

    def passes(self, known: Array) -> list[FillPass]:
        """Return the passes for a block with these known values (channel, depth, y, x)."""
        poolable = (known == known[0]).all()
        recipe = tuned.PASSES[self.treated_as]
        if self.treated_as == "video" and poolable and not known[0].any((1, 2)).all():
            recipe = tuned.PASSES["lost frames"]
        elif self.treated_as == "volume" and len(known) > 1:
            recipe = tuned.PASSES["series"]
        share, _ = tuned.EFFORTS[self.settings.effort]
        kinds = [kind for count, kind in recipe for _ in range(round(count * share))]
        kinds = kinds if poolable else [recipe[-1][1]] * len(kinds)
        smoothness, nugget = (np.geomspace(*ends, len(kinds)) for ends in (tuned.SMOOTHNESS, tuned.NUGGET))
        return [
            kind._replace(search=self._search(kind, len(known)), smoothness=alpha, nugget=nu)
            for kind, alpha, nu in zip(kinds, smoothness.tolist(), nugget.tolist(), strict=True)
        ]

    def _search(self, kind: FillPass, channels: int) -> Search:
        settings = self.settings
        patch, radius, step = kind.search.patch, kind.search.radius, kind.search.step
        if settings.patch_size:
            sizes = (self._in_space(patch, side) for side in range(settings.patch_size, 1, -1))
            patch = next(each for each in sizes if math.prod(each) * channels <= tuned.PATCH_VALUES)
            step = self._in_space(step, max(patch[2] - 1, 1))
        if settings.search_radius:
            radius = self._in_space(radius, settings.search_radius)
            radius = (min(radius[0], 8), *radius[1:])
        step = self._in_space(step, round(step[2] * tuned.EFFORTS[settings.effort][1]))
        return Search(patch, settings.group_size or kind.search.members, radius, step)

    def _in_space(self, sizes: Triple, size: int) -> Triple:
        return (size if self.treated_as == "volume" else sizes[0], size, size)
