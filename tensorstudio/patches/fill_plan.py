"""The passes that fill a block, for each kind of data."""

from dataclasses import dataclass, replace

import numpy as np

from tensorstudio.patches.search import Search


@dataclass(frozen=True)
class FillPass:
    search: Search
    conditioned: int  # How many of a group's members, nearest first, are filled.
    pooled: bool = False  # This and the next two are `GroupModel`'s.
    smoothness: float = 0
    nugget: float = 0


# Large patches carry structure across solid gaps; small ones, with their channels joint, add the detail.
_LARGE = {
    "picture": FillPass(Search((1, 9, 9), 100, (0, 15, 15), (1, 7, 7)), 4, True),
    "video": FillPass(Search((3, 6, 6), 80, (3, 5, 7), (2, 5, 5)), 4, True),
    "volume": FillPass(Search((5, 5, 5), 100, (4, 4, 7), (4, 4, 4)), 4, True),
}
_SMALL = {
    "picture": FillPass(Search((1, 6, 6), 60, (0, 15, 15), (1, 5, 5)), 8),
    "video": FillPass(Search((2, 5, 5), 60, (4, 4, 7), (2, 4, 4)), 6),
    "volume": FillPass(Search((4, 4, 4), 80, (4, 4, 7), (3, 3, 3)), 8),
}
_COUNTS = {"fast": (2, 2), "normal": (5, 3), "best": (8, 6)}
# From the first pass to the last: a group's own covariance is trusted more as the fill improves.
_SMOOTHNESS, _NUGGET = (0.15, 0.01), (0.1, 0.005)


def fill_passes(family: str, effort: str, shared_gaps: bool) -> list[FillPass]:
    large, small = _COUNTS[effort]
    kinds = [(_LARGE if shared_gaps else _SMALL)[family]] * large + [_SMALL[family]] * small
    falling = np.geomspace(*np.transpose([_SMOOTHNESS, _NUGGET]), len(kinds)).tolist()
    return [
        replace(kind, smoothness=smoothness, nugget=nugget)
        for kind, (smoothness, nugget) in zip(kinds, falling, strict=True)
    ]
