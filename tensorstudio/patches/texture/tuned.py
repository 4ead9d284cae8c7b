"""The tuned numbers of texture.

Unless its note gives another ground, a number was chosen by eye, on holes in the main set of
docs/benchmarks.md and in five crops of one texture each. None is known to be an optimum.
"""

WIDE, NARROW = 7.5, 4.0
"""A hole gets texture if it lies this far from a known pixel somewhere, and then wherever it is half as wide.
Thinner gaps are within the reach of the smooth fill's patches."""
CHANCE = 1e-3
"""Scattered gaps leave a hole by chance too. One counts as wide only if it is less likely than this."""
PATCH, STEP = 9, 3
"""The side of a patch and the step between references, at every level."""
COARSEST_DEPTH = 9.0
"""The picture is halved until no place in the hole is further than this from its rim."""
MARGIN, LEAST_MARGIN = 4.0, 80
"""Texture is taken from within so many times the hole's depth of it, and at least so many pixels."""
ROUNDS, FINEST_ROUNDS = 4, 2
"""How often a level is matched and blended."""
TRIES, FEWEST_TRIES, MOST_TRIES = 12_000, 2, 48
"""How many random windows one round searches, and the limits for one reference. These set the speed."""
GRAIN_WEIGHT, GRAIN_BLUR = 2.0, 1.5
"""How much the strength of the grain counts beside colour, and over how many pixels it is measured."""
GUIDE_WEIGHT = 0.6
"""How much the coarser fill counts in a match, beside pixels that are known or already laid."""
COHERENCE = 0.4
"""The share of its cost that a match is spared if all its neighbours are copied from the same piece."""
FARNESS = 0.15
"""The share by which a match's cost rises for each depth of the hole that it lies away."""
WHIM = 0.15
"""The spread of the random factor on each area's cost, by which another seed takes other pieces."""
SOFT, SHARP = 2.5, 1.0
"""The standard deviation of a patch's weights in the blend, in pixels: at first, and in the last one."""
SHAPE_LENGTH, SHAPE_SHARE, SWEEPS = 4.0, 0.5, 24
"""Over more than this length, colours follow the coarser fill by this share, and else the copied patches.
So many sweeps of over-relaxation settle that."""
