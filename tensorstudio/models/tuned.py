"""The models' tuned numbers. Each model's own ranks and block sizes stand in its file.

Unless a note says otherwise, a number was set by trial, and the values tried are not on record.
`python -m benchmarks.tune models` shows what moving each one does.
"""

# Convergence
TOLERANCE = 5e-5  # A fit has converged when an iteration gains fewer nats than this for each known value.
QUICK_STEPS, THOROUGH_STEPS = 3, 4  # Of conjugate gradients in an update: on pictures, and on plain tensors.
TENSOR_ITERATIONS = 300  # A guard: planted tensors need a fraction of it.
# A picture's estimate settles long before its bound, so its iterations follow from the operations in one.
ITERATIONS, MOST_ITERATIONS, FEWEST_ITERATIONS = 10, 25, 6
QUICK_FIT = 5e10  # A whole fit gets more iterations while they take no more operations than this in all.
HUGE_ITERATION = 7.7e10  # An iteration of more operations than this gets the fewest.

# Pruning. A component is put up for deletion when its energy in the known values is under so many σ².
QUICK_FAINT, THOROUGH_FAINT = 30, 0.01
TRIAL_SWEEPS = 10  # Given to a plain tensor's fit to make up for the deletion of its weakest component.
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

# Noise in a scan is measured in this share of its cells, the flattest. With every cell, the anatomy in a scan
# of thick slices made σ two thirds larger.
FLATTEST = 0.25
# The share of that variance below which 1/τ may not fall. Held at the whole, a T1 head lost up to 1.4 dB.
NOISE_FLOOR = 0.5
