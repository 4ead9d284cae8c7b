"""The tuned numbers of inspection. Each is only a first guess at what the user then sets."""

# Of an overlay's non-zero voxels, the share that equal their neighbour if it holds labels. MRIcron's nine
# atlases have 0.76 to 0.93, and its four anatomical templates at most 0.23.
LABELS_ALIKE = 0.5
# Of an overlay's non-zero values, the share below zero from which it is a statistical map. Set by eye:
# ringing leaves a resampled scan a few percent.
MAP_NEGATIVE = 0.1
# Or the share of non-zero voxels below which it is a thresholded one. MRIcron's stripped brains have 0.2.
MAP_SPARSE = 0.05
# The percentiles of an overlay's non-zero sizes at which its colours begin and end. Set by eye.
MAP_PERCENTILES, SCAN_PERCENTILES = (90, 99.99), (0, 99.5)
# Bars of a histogram: more would each be under three points of the plot's width.
MOST_BINS = 64
