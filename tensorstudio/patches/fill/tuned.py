"""The tuned numbers of filling.

Unless its note gives another ground, a number was chosen by trial on the main set of docs/benchmarks.md.
The values that were tried are not on record, and none is known to be an optimum.
`python -m benchmarks.tune filling` shows what moving one does.
"""

from typing import NamedTuple

from tensorstudio.patches.search import Search


class FillPass(NamedTuple):
    """One sweep over the references of a block."""

    search: Search
    conditioned: int  # How many of a group's members, nearest first, are filled.
    pooled: bool = False  # This and the next two are `GroupModel`'s.
    smoothness: float = 0
    nugget: float = 0


PASSES = {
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
"""How often each kind of pass is made. Large patches carry structure across solid gaps; small ones, with
their channels modelled jointly, add the detail."""
EFFORTS = {"fast": (0.45, 1.0), "normal": (1.0, 1.0), "best": (1.3, 0.68)}
"""The number of passes and the step between references, as multiples of those above."""
SMOOTHNESS, NUGGET = (0.15, 0.015), (0.1, 0.005)
"""α and ν of docs/filling.md, in the first pass and the last: groups earn trust as the fill improves."""
PRIOR_LENGTH, CHANNEL_CORRELATION = 2.0, 0.97
"""The smoothness prior: its Matérn length in pixels, and the correlation of its channels."""
OVERSHOOT, MOMENTUM = 1.2, 0.6
"""Over-relaxation and momentum. Each pass learns from the last one's fill, and so moves only part way."""
SHIFTS = 0.5, 0.618, 0.57
"""How far the grid of references moves from pass to pass along each axis, in steps. A rule of thumb."""
BLOCKS = {
    "picture": ((1, 384, 384), (0, 24, 24)),
    "video": ((32, 128, 192), (8, 12, 12)),
    "volume": ((64, 80, 96), (6, 6, 9)),
}
"""The largest block, and the margin in which its patches find their matches."""
PATCH_VALUES = 600
"""A patch size that the user sets is lowered to so many values, since the cost grows as their cube."""
SMALLEST_LEVEL = 24
"""A reduced copy shorter than this has no similar patches to offer. A rule of thumb."""
FADE = 0.1
"""The smooth first guess is corrected less and less where the known values nearby weigh under this."""
HUE_ROUNDS = 5
"""How often, in that guess, the known colours of a pixel lend their detail to its missing ones."""
SURROUNDINGS = 9
"""Deep in a hole, the variance is that of a window so many patches wide. It is calibrated afterwards."""
NOISE_PLACES = 120
"""The noise is measured around so many places. Few do, as it only says how closely to follow the data."""
BUNDLE_VOLUMES = 3
"""How many volumes of a series are filled jointly: as many as a picture has colours."""
TREND_REACH, PLACES_A_PREDICTOR = 4, 10
"""A volume is regressed on others within so many voxels of its gaps, with the usual ten places for each."""
