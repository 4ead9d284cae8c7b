"""The tuned numbers of denoising.

Unless its note gives another ground, a number was chosen by trial on the main set of docs/benchmarks.md.
The values that were tried are not on record, and none is known to be an optimum.
`python -m benchmarks.tune denoising` shows what moving one does.
"""

from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.search import Search


def _flat(patch: int, members: int, radius: int, step: int) -> Search:
    return Search((1, patch, patch), members, (0, radius, radius), (1, step, step))


def _cubic(patch: int, members: int, radius: int, step: int) -> Search:
    return Search((patch,) * 3, members, (radius,) * 3, (step,) * 3)


def _sliding(noise_scale: float, step: int, depth: tuple[int, int] = (1, 1), feedback: float = 1) -> Pass:
    """`depth` is the window's side and step along that axis. In a plane its side is always 8."""
    search = Search((depth[0], 8, 8), 1, (0, 0, 0), (depth[1], step, step))
    return Pass("slide", search, feedback=feedback, noise_scale=noise_scale)


PASSES = {
    "colour": [
        Pass("low_rank", _flat(5, 32, 15, 5), channels=3, noise_scale=1.15),
        Pass("shrink_core", _flat(4, 12, 15, 4)),
        Pass("mix_members", _flat(8, 64, 23, 8), feedback=0.65, noise_scale=1.5, neglected=0.1),
        Pass("mix_pixels", _flat(5, 80, 7, 6), channels=3, feedback=0.3, noise_scale=1.3, neglected=0.15),
        Pass("mix_members", _flat(6, 64, 15, 4), feedback=0.25, noise_scale=1.8),
    ],
    "picture": [
        Pass("low_rank", _flat(8, 24, 15, 5), noise_scale=1.3),
        Pass("shrink_core", _flat(5, 16, 15, 4), feedback=0.83, noise_scale=1.1),
        Pass("mix_members", _flat(6, 96, 7, 6), feedback=0.6, noise_scale=1.15, neglected=0.1),
        Pass("mix_pixels", _flat(6, 48, 23, 6), feedback=0.25, noise_scale=2.0, neglected=0.07),
        Pass("mix_members", _flat(8, 64, 23, 5), feedback=0.2, noise_scale=2.0),
    ],
    "video": [
        Pass("low_rank", Search((2, 4, 4), 32, (2, 5, 7), (2, 4, 4)), channels=3, noise_scale=1.2),
        Pass("shrink_core", Search((2, 6, 6), 16, (5, 7, 7), (2, 6, 6))),
        Pass("mix_members", Search((1, 8, 8), 64, (6, 5, 7), (1, 8, 8)), 1, 0.86, 1.15, neglected=0.04),
        Pass("mix_pixels", Search((2, 3, 3), 96, (4, 3, 3), (2, 3, 3)), 3, feedback=0.35, noise_scale=1.5),
    ],
    "volume": [
        Pass("low_rank", Search((6, 6, 6), 48, (3, 3, 7), (6, 6, 6)), noise_scale=1.1),
        Pass("shrink_core", _cubic(4, 16, 6, 4), noise_scale=1.1),
        Pass("mix_members", _cubic(4, 80, 6, 4), feedback=0.86, noise_scale=1.2, neglected=0.04),
        Pass("mix_pixels", _cubic(5, 64, 4, 5), feedback=0.42, noise_scale=1.8, neglected=0.07),
        Pass("mix_members", _cubic(4, 80, 6, 4), feedback=0.4, noise_scale=1.6),
    ],
    "series": [
        Pass("low_rank", _cubic(2, 32, 2, 2), channels=16, noise_scale=1.4),
        Pass("mix_pixels", _cubic(2, 64, 2, 3), channels=16, feedback=0.9, noise_scale=1.3, neglected=0.15),
        Pass("mix_pixels", _cubic(3, 64, 4, 3), channels=3, feedback=0.4, noise_scale=1.5),
    ],
}
"""The passes of `nonlocal` at the best effort. Normal effort leaves out the last of each list.
Passes gain most when consecutive ones model different modes of the group. Their sizes are from a search,
one number at a time, for the most PSNR less a price on CPU time, and were then checked on other data.
Reusing one pass's matches in the next lost 0.1 dB, and all matching takes only a seventh of the time."""
FAST_PASSES = {
    "colour": [
        _sliding(7, 3),
        Pass("mix_pixels", Search((1, 4, 4), 64, (0, 11, 15), (1, 9, 9)), 3, feedback=0.7, neglected=0.25),
        _sliding(1.5, 3, feedback=0.35),
    ],
    "picture": [
        _sliding(5.5, 2),
        Pass("mix_pixels", _flat(8, 48, 15, 9), noise_scale=1.15, neglected=0.25),
        _sliding(1.3, 3, feedback=0.25),
    ],
    "video": [
        _sliding(6, 4, (4, 4)),
        Pass("mix_pixels", Search((2, 5, 5), 48, (3, 3, 7), (2, 9, 9)), 3, feedback=0.83, neglected=0.35),
        Pass("mix_members", Search((1, 10, 10), 32, (4, 2, 7), (2, 12, 12)), 1, 0.5, 1.8, neglected=0.15),
        _sliding(1.7, 4, (4, 4), feedback=0.15),
    ],
    "volume": [
        Pass("low_rank", _cubic(5, 32, 3, 5), noise_scale=1.2),
        Pass("shrink_core", _cubic(4, 16, 3, 4)),
        Pass("mix_members", _cubic(4, 32, 3, 4), feedback=0.86, noise_scale=1.2),
    ],
    "series": [
        Pass("low_rank", _cubic(2, 16, 2, 2), channels=16, noise_scale=1.4),
        Pass("mix_pixels", _cubic(2, 64, 2, 4), channels=16, feedback=0.9, noise_scale=1.3, neglected=0.15),
    ],
}
"""The passes at the fast effort: for pictures, from the same search with a far higher price. Those of clips
are from some eighty lists, on five clips that include the second set's, at noise 25 and 50/255."""
FAST_CELLS = 2500, 1 / 1000
"""The fast effort measures the noise on so many cells, or so many a place if that is more. For time."""
SURVEYED = 24
"""The most groups that a tile's report rests on. Three percentiles and a mean need no more."""
SURVEYS = {
    "picture": _flat(8, 32, 15, 8),
    "video": Search((1, 8, 8), 32, (3, 7, 7), (3, 8, 8)),
    "volume": _cubic(4, 32, 4, 6),
}
"""The searches of the last pass, which only measures the groups for the plots. Sparse, to be quick."""
LOCAL_NOISE_SCALE, LOCAL_MEMBERS = 1.1, 16
"""For a series' local components: the first pass's `noise_scale`, and the group size of the other two.
Like the passes of a series, they rest on the `noise` benchmark's diffusion scan."""
SHARPENINGS = 3
"""How often the low-rank filter steepens the edge of its threshold. Each time costs two products."""
TILES = {
    "picture": ((1, 256, 256), (0, 12, 12)),
    "video": ((24, 96, 96), (3, 6, 6)),
    "volume": ((64, 64, 64), (4, 4, 4)),
}
"""The largest tile, and the margin in which its patches find their matches."""
FAST_TILES = TILES | {"picture": ((1, 512, 512), (0, 8, 8)), "video": ((16, 192, 192), (2, 6, 6))}
"""At the fast effort, setting up a smaller tile would cost as much as filtering it."""
TILE_VALUES = 3_000_000
"""The most values in a tile of a series, with all its volumes. It bounds a thread's memory."""
LEAST_RESIDUAL = 0.55
"""The least share of sigma that is removed in the dark. Clipping leaves 0.58 of it and a magnitude 0.66."""
KEPT_IN_REPEATS = 0.2
"""The share of the noise that a repeated scan keeps. A test of activation divides by what varies in time, and
with none left, the faintest trace of a neighbour's signal passes it. A planted activation tests it."""
COUNTS_COARSE = 0.8
"""The noise of counts at the coarser scale. That scale matters under one photon a pixel, where Anscombe's
transform leaves about this much."""
LIGHT_WIDTH = 12
"""The width of the Gaussian, in pixels, under which the light of photon counts is kept."""
GROUP_THRESHOLD = 3.0
"""The thesis's limit on a member's mean squared difference from its reference, in σ²: its 3σ²s."""
GROUP_RADII = {"picture": (0, 7, 7), "video": (3, 7, 7), "volume": (4, 4, 4)}
"""How far the thesis's two methods search."""
MOST_CHANGE = 6.0
"""They change a value by at most so many sigmas. More is not noise, but what a low rank could not reach."""
