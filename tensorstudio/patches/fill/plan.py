"""The passes that fill a block, for each kind of data and of gap."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.patches.search import Search


@dataclass(frozen=True)
class FillPass:
    search: Search
    conditioned: int  # How many of a group's members, nearest first, are filled.
    pooled: bool = False  # This and the next two are `GroupModel`'s.
    smoothness: float = 0
    nugget: float = 0


# Large patches carry structure across solid gaps; small ones, with their channels joint, add the detail.
_RECIPES = {
    "picture": [
        (5, FillPass(Search((1, 9, 9), 120, (0, 15, 15), (1, 7, 7)), 4, pooled=True)),
        (3, FillPass(Search((1, 6, 6), 60, (0, 15, 15), (1, 5, 5)), 8)),
    ],
    "video": [
        (4, FillPass(Search((2, 7, 7), 80, (4, 3, 7), (2, 6, 6)), 6, pooled=True)),
        (2, FillPass(Search((2, 4, 4), 60, (4, 3, 7), (2, 4, 4)), 6)),
    ],
    # Only a large group reaches past the neighbours in the same frames, to patches that show real motion.
    "lost frames": [(4, FillPass(Search((4, 5, 5), 200, (6, 4, 7), (3, 5, 5)), 2, pooled=True))],
    "volume": [
        (4, FillPass(Search((4, 4, 4), 80, (3, 3, 7), (4, 4, 4)), 8, pooled=True)),
        (2, FillPass(Search((4, 4, 4), 80, (3, 3, 7), (3, 3, 3)), 8)),
    ],
    "series": [(6, FillPass(Search((3, 3, 3), 80, (3, 3, 7), (3, 3, 3)), 6))],
}
# The number of passes and the step between references, as multiples of the recipe's.
_EFFORTS = {"fast": (0.45, 1), "normal": (1, 1), "best": (1.3, 0.68)}
# From the first pass to the last: a group's own covariance is trusted more as the fill improves.
_FIRST_SMOOTHNESS_AND_NUGGET, _LAST_SMOOTHNESS_AND_NUGGET = (0.15, 0.1), (0.015, 0.005)
_MOST_VALUES = 600  # In a patch, since the cost grows as their cube.


@dataclass(frozen=True)
class FillPlan:
    """A family of data, and the user's choices. None leaves a size as the recipe has it."""

    family: str
    effort: str = "normal"
    patch_size: int | None = None
    group_size: int | None = None
    search_radius: int | None = None

    def passes(self, known: Array) -> list[FillPass]:
        """Return the passes for a block with these known values (channel, depth, y, x)."""
        poolable = (known == known[0]).all()
        recipe = _RECIPES[self.family]
        if self.family == "video" and poolable and not known[0].any((1, 2)).all():
            recipe = _RECIPES["lost frames"]
        elif self.family == "volume" and len(known) > 1:
            recipe = _RECIPES["series"]
        share, _ = _EFFORTS[self.effort]
        kinds = [
            kind if poolable else recipe[-1][1] for count, kind in recipe for _ in range(round(count * share))
        ]
        falling = np.geomspace(_FIRST_SMOOTHNESS_AND_NUGGET, _LAST_SMOOTHNESS_AND_NUGGET, len(kinds)).tolist()
        return [
            replace(kind, search=self._search(kind, len(known)), smoothness=smoothness, nugget=nugget)
            for kind, (smoothness, nugget) in zip(kinds, falling, strict=True)
        ]

    def _search(self, kind: FillPass, channels: int) -> Search:
        patch, radius, step = kind.search.patch, kind.search.radius, kind.search.step
        if self.patch_size:
            sizes = (self._in_space(patch, side) for side in range(self.patch_size, 1, -1))
            patch = next(each for each in sizes if math.prod(each) * channels <= _MOST_VALUES)
            step = self._in_space(step, max(patch[2] - 1, 1))
        if self.search_radius:
            radius = self._in_space(radius, self.search_radius)
            radius = (min(radius[0], 8), *radius[1:])
        step = self._in_space(step, round(step[2] * _EFFORTS[self.effort][1]))
        return Search(patch, self.group_size or kind.search.members, radius, step)

    def _in_space(self, sizes: Triple, size: int) -> Triple:
        return (size if self.family == "volume" else sizes[0], size, size)
