"""The models' tuned numbers. Each model's own ranks and block sizes stand in its file.

Unless a note says otherwise, a number was set by trial, and the values tried are not on record.
`python -m benchmarks.tune models` shows what moving each one does.
"""

# Convergence
# A fit has converged when an iteration gains fewer nats than this for each known value: on pictures, and on
# plain tensors, where overlapping components are still moving at a looser tolerance.
QUICK_TOLERANCE, THOROUGH_TOLERANCE = 5e-5, 5e-6
SEARCH_GAIN = 1e-4  # At this gain a plain tensor first tries a component fewer, and one more.
FIRST_MOMENTUM, MOST_MOMENTUM = 0.5, 1.0  # Of extrapolation. It rises while the bound does, and else falls.
MOMENTUM_RISE, MOMENTUM_FALL = 1.15, 1.5
QUICK_STEPS, THOROUGH_STEPS = 3, 4  # Of conjugate gradients in an update: on pictures, and on plain tensors.
# A plain tensor's limit: planted ones need tens of iterations, and small real ones a few hundred. Between the
# two numbers, it is as many as take TENSOR_FIT operations at the starting ranks.
FEWEST_TENSOR_ITERATIONS, MOST_TENSOR_ITERATIONS, TENSOR_FIT = 100, 500, 1.5e12
# A picture's estimate settles long before its bound, so its iterations follow from the operations in one.
ITERATIONS, MOST_ITERATIONS, FEWEST_ITERATIONS = 10, 25, 6
QUICK_FIT = 5e10  # A whole fit gets more iterations while they take no more operations than this in all.
HUGE_ITERATION = 7.7e10  # An iteration of more operations than this gets the fewest.

# Pruning. A component is put up for deletion when its energy in the known values is under so many σ².
QUICK_FAINT, THOROUGH_FAINT = 30, 0.01
TRIAL_SWEEPS = 40  # The most that a fit gets to make up for a deletion or a birth.
FAILED_SWEEPS, FAILED_SWEEPS_AN_ITERATION = 200, 4  # The most for all failed trials: a limit on time.
ALIKE = 0.5  # The cosine between two components at which merging them is tried.
BIRTHS = 8  # The most in a row, between two iterations.
POWER_STEPS = 6  # Of the power method that finds a new component in the residual.
# A plain tensor gets full covariances while an iteration with them takes fewer operations than this. With
# overlapping components they converge in half the iterations, some 300 nats higher.
FULL_ITERATION = 1e10
# A rank rises above its start only within this. A large real tensor would otherwise go on gaining components.
CHEAP_ITERATION = 2.5e9
# τ times the data's variance: until a plain tensor first converges, and after. Unchecked, τ outruns the
# pruning on noise-free data, and freezes surplus components in place.
FIRST_NOISE_CAP, LAST_NOISE_CAP = 1e3, 1e8

# The start
FIRST_SNR = 400  # The data's variance over the first noise's. Too high a noise prunes faint detail for good.
SPARE_SCALE = 0.05  # Of components that the start has no use for: faint, but able to grow.
ANCHOR_WEIGHT = 0.25  # Of the first fill deep in a hole, against a known value. Less lets ripples through.
DETAIL_MARGIN = 1.2  # Starting ranks, over the share of the frequencies that the known values could pin down.
SHORT_MODE = 24  # A Tucker mode up to this size starts at full rank.
LARGEST_CORE = 2e6  # Entries of a Tucker core: a limit on time and memory.

# The likelihood
WEIGHING_GAIN = 0.1  # Weights are first tried when an iteration gains less than this for each known value.
WEIGHING_BACKOFF = 1.5  # And again at so many times the last try's iteration, and at convergence.
GROSS_ERROR = 5  # Gross errors have at least this many times the noise's SD.
# The nats that weights must gain to be taken up: for each known value, or else for each gross error. Mild
# tails and mildly uneven noise raise the bound too, but weighting for them raised the held-out error on
# TensorLy's IL2 and COVID tensors by 2% to 26%. Noise three times as strong in one slice of six gains 0.24.
WEIGHTS_GAIN, GROSS_ERROR_GAIN = 0.2, 10
MOST_TIES = 0.1  # They are not looked for if this share of the values are equal. A rule of thumb.
MOST_GROSS_ERRORS = 0.5  # Their share. With more, they would be the data.
# Own units are tried only if that gains this many nats a value with no model at all. Planted tensors
# of rank 3 gain about 0.2, and variables whose scales differ tenfold about 1.
UNITS_GAIN = 0.75
# Ways of seeing a tensor are compared on so many known values, after so many iterations.
TRIAL_VALUES, TRIAL_ITERATIONS = 20_000, 25

# The published models
PUBLISHED_SNR = 100  # τ at the start, for data of mean square 1.
FULL_CORE = 1000  # A Tucker core up to this size has a full covariance, whose inverse then takes about 0.1 s.
PUBLISHED_MOMENTS = 1e7  # Numbers in Tucker's largest array at the default ranks: a limit on time and memory.
PUBLISHED_VALUES = 2e5, 1.3e5  # The most in one fit, and in a block: a 256×256 picture, and a 50³ volume.

# Noise in a scan is measured in this share of its cells, the flattest. With every cell, the anatomy in a scan
# of thick slices made σ two thirds larger.
FLATTEST = 0.25
# The share of that variance below which 1/τ may not fall. Held at the whole, a T1 head lost up to 1.4 dB.
NOISE_FLOOR = 0.5
