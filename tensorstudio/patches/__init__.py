"""Groups of similar patches: one engine for pictures, video and volumes.

Data is a stack with the axes (depth, y, x, channel). The modules that hold kernels import numba,
which is slow, so the methods import them only once a run has begun. `import scipy` is quick:
SciPy loads a subpackage when it is first named.
"""
