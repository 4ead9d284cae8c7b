"""The tuned numbers of the noise's inference.

Unless its note gives another ground, a number was chosen by trial, on the part of the `noise` benchmark that
is not held back. The values that were tried are not on record, and none is known to be an optimum.
`python -m benchmarks.tune noise` shows what moving one does.
"""

# Cells
MOST_CELLS = 24_000
"""The most cells that are measured. Limited by time."""
CELL_STEP = 4
"""Pixels between cells, unless that would make too many. Half a cell: a rule of thumb."""
TWIN_FRAMES, TWIN_SLICES = 6, 2
"""How far off a twin lies: beyond the frames that a codec copies noise across, or the slices sharing it."""
TWIN_WINDOW_WITHIN, TWIN_WINDOW_ACROSS = 48, 16
"""Places searched along y and x, for a twin in the cell's own plane and in another. Limited by time."""
KNOWN_SHARE = 0.85
"""The least share of a cell that must be known, and not filled in."""
PLATEAU_NOISE = 0.005
"""About the most noise that 8 bits or JPEG can flatten to a plateau, as a share of the data's range."""
LIVE_SHARE = 1 / 50
"""With a smaller share of the cells clear of flat colour, the data is a drawing or text, and has no noise."""

# The floor
FLATTEST, TYPICAL = (0, 0.15), (0.25, 0.5)
"""The quantiles between which the flattest and the typical cells lie, when ranked by energy."""
STEADY, UNSTEADY = 0.15, 0.65
"""The typical cells' excess over the flattest, up to which a floor is all noise, and from which none is.
It was measured as up to 0.15 in real noise, and from 0.6 in lawns and forests."""
TEXTURE_LEFT = 0.4
"""The texture in the flattest cells' highest band, as a share of that excess."""
WHITE_RISE = 1.25
"""A spectrum that rises by less than this factor towards low frequencies is made flat."""
QUIETEST_RING = 0.09
"""When rings are weighed by their inverse energy, none counts as quieter than this share of the loudest."""

# Cameras
BRIGHTNESS_BINS, CELLS_A_BIN = 8, 100
"""The most bins of brightness in which the level is measured, and the fewest cells in each."""
USUAL_BIN = 0.35
"""The quantile of the bins that is the level 1: below the median, as some hold nothing but texture."""
CHANCE_RATIO = 1.15
"""Two bins' floors may differ by this factor by chance alone."""
CURVE_LIMITS = 0.4, 3.0
"""The most that a tone curve lowers and raises the level by."""
CAMERA_SIGMA, CAMERA_RING = 0.035, 5.0
"""A camera's noise at a high ISO, as a share of the range, and the ring at which its energy has halved."""
BRIGHTNESS_OVER_COLOUR = 12
"""Cameras suppress the colours' noise, and leave up to this many times its energy in the brightness."""
LOW_RISE = 4.0
"""The most that real noise's energy rises from the third ring to the first."""
RISE_FOLLOWED = 0.7
"""The power to which a spectrum's rise is carried on into the first two rings, where texture hides it."""
GENTLE_SLOPE = 3.0
"""Energy falls by up to this factor over four rings in the grain of a clean picture."""
SHARED_GRAIN, THINNED = 0.45, 1.6
"""Noise exceeds a steeper floor by these powers of the slope: as twins share wide grain, and after JPEG."""
MOST_THINNED = 12
"""The most that JPEG or a camera's denoiser is taken to have lowered the floor by."""
CODEC_SHARE = 0.6
"""In a clip, the noise lies this share of the way from the flattest cells to the typical ones, in logs."""
UNEQUAL_CHANNELS = 1.7
"""The least ratio of energies at which white channels are given their own levels."""

# Blotches, and white noise on a part of a picture
BLOTCH_GAIN = 30
"""Blotches have up to this many times the energy that a cell's first ring shows of them."""
TEXTURE_IN_COLOUR = 0.6
"""The most of a texture's energy in brightness that is taken to show in its colours."""
WHITE_BANDS = 1.4
"""In white noise, the energies of a window's bands are within this factor."""
WHITE_ABOVE = 1.3
"""The least ratio of such noise's level to the rest. Fine texture under noise reaches 1.2."""
WHITE_BY_CHANCE = 4, 1 / 200
"""So many cells may look white by chance, as a count and as a share."""

# Scanners
BAND_DROP = 1.7
"""How much faster than anatomy's energy the floor falls at the edge of a zero-filled scan's band."""
FIELD_VOXELS, FIELD_SHARE = 4.0, 1 / 30
"""The level is smoothed by a Gaussian of the larger of these widths: in voxels, and of the field of view."""
SERIES_FIELD_VOXELS = 1.5
"""The same width for a series, where every voxel's volumes tell the level."""
EVEN_FIELD = 0.12
"""A level that varies by less than this share shows the anatomy, not the coils, and is made even."""
FIELD_PRIOR = 0.02
"""The weight of the whole scan's level, against that of cells which hold only noise."""
AIR_BRIGHTNESS = 0.3
"""A cell with this share of the tissue's typical brightness is as likely to be air as tissue."""
AIR_STD = 0.5, 0.82
"""The range of air's standard deviation, in sigmas. It brackets the chi law's, of 0.66 to 0.71."""
AIR_SKEW = 0.5
"""Air's skewness times the root of the number of coils. The chi law's tends to this for many coils."""

# Series
MANY_VOLUMES = 12
"""Enough volumes for some of a neighbourhood's components to hold nothing but noise."""
SERIES_WINDOW, FAINT_COMPONENTS = 5, 16
"""A neighbourhood's side, and how many of the faintest components are looked at there."""
DERIVED_COMPONENT = 0.1
"""A component this much fainter than most has no noise: some volume was made from the others."""
FEWEST_REPEATS = 10
"""Fewer repeats of one scan are averaged by their users, not tested for activation. A rule of thumb."""

# Between gaps
GAP_VALUES, GAP_PLACES = 24, 600
"""The known values taken around each place, and the places: enough for a level within a few percent."""
GAP_LENGTH, GAP_CHANNEL_CORRELATION = 2.5, 0.95
"""The signal's Gaussian process: its Matérn length in pixels, and the correlation of its channels."""

# Using the noise
SIGNAL_CORRELATION = 0.05
"""So much of the correlation from one frame or slice to the next is put down to the signal."""
UNEVEN = 1.3
"""The user is told that a level is uneven if its ninth decile is this many times its first."""
LEAST_SHARE = 0.3
"""What is thought clean is left as it is. So the filters assume at least this share of a channel's middle
frequencies in its others, and of the first channel in the rest, into which clipping and rounding leak it."""
WHITE_ERRORS = 3.0
"""A flat patch's spectrum is white if it is within so many standard errors of that: the usual three."""
