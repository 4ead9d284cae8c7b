"""The tuned numbers of texture.

Unless its note gives another ground, a number was chosen by eye, on thirty holes in photographs, five of
them in crops of one texture each. None is known to be an optimum.
"""

WIDE, NARROW = 7.5, 4.0
"""A hole gets texture if it lies this far from a known pixel somewhere, and then wherever it is half as wide.
Thinner gaps are within the reach of the smooth fill's patches."""
PATCH, STEP = 9, 3
"""The side of a patch and the step between references, at every level."""
COARSEST_DEPTH = 12.0
"""The picture is halved until no place in the hole is further than this from its rim."""
MARGIN, LEAST_MARGIN = 3.0, 80
"""Texture is taken from within so many times the hole's depth of it, and at least so many pixels."""
ROUNDS, SMALL_HOLE, FEW_ROUNDS = 8, 10_000, 3
"""How often a reduced copy is matched and blended if its hole has at most so many pixels, and how often the
others are. Their shapes are settled by then."""
TRIES, FEWEST_TRIES, MOST_TRIES = 8_000, 1, 64
"""How many random windows a level's first round searches, and the limits for one reference. The nth round
searches 1/n² as many."""
GRAIN_WEIGHT, GRAIN_BLUR = 3.6, 1.5
"""How much the strength of the grain counts beside colour, and over how many pixels it is measured."""
GUIDE_WEIGHT = 0.6
"""How much the coarser fill counts in a match, beside pixels that are known or already laid."""
COHERENCE, FINEST_COHERENCE = 0.1, 0.6
"""The share of its cost that a match is spared if all its neighbours are copied from the same piece.
Small pieces let lines meet, on the small copies. Large ones keep the grain, at full size."""
FARNESS = 0.4
"""The share by which a match's cost rises for each depth of the hole that it lies away."""
WHIM = 0.15
"""The spread of the random factor on each area's cost, by which another seed takes other pieces."""
SOFT, SHARP = 2.5, 0.8
"""The standard deviation of a patch's weights in the blend, in pixels: at first, and in the last one."""
SEAM_LENGTH, SWEEPS = 5.0, 24
"""A step between two pieces fades over this many pixels. So many sweeps of over-relaxation settle that."""
GUIDE_SHARE = 0.5
"""How far the mean colour of each patch is drawn to the coarser fill's, so that a wide step fades widely."""
SHADING_WIDTH, SHADING_LIMIT = 0.35, 3.5
"""At the end, shading wider than this share of the hole's depth is drawn to the smooth fill's, by up to so
many times the grain, which hides it. Beside a clean edge there is no grain, and a smudge would show."""
