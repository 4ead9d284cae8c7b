import numpy as np
import pytest
from scipy.fft import dctn, idctn

from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.denoise.sliding import TAPER, slide
from tensorstudio.patches.search import Search
from tests.patches.making import normal, rms


def sliding(step, depth=1, **settings):
    return Pass("slide", Search((depth, 8, 8), 1, (0, 0, 0), (max(depth // 2, 1), step, step)), **settings)


def window_by_window(given, pilot, level, step, power):
    height, width = given.shape
    given, pilot, level = (np.pad(each, (4, 24), "symmetric") for each in (given, pilot, level))
    total, weights = np.zeros((2, *given.shape))
    for y in range(0, height + step, step):
        for x in range(0, width + 4, step):
            box = np.s_[y : y + 8, x : x + 8]
            ratio = (dctn(pilot[box], norm="ortho") / level[y + 4, x + 4]) ** (2 * power)
            gains = ratio / (ratio + 1)
            gains[0, 0] = 1
            weight = np.outer(TAPER, TAPER) / (1 + np.square(gains).sum())
            total[box] += weight * idctn(gains * dctn(given[box], norm="ortho"), norm="ortho")
            weights[box] += weight
    return total[4 : 4 + height, 4 : 4 + width] / weights[4 : 4 + height, 4 : 4 + width]


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize(("height", "width", "step"), [(1, 1, 2), (9, 28, 2), (5, 61, 3), (6, 300, 4)])
def test_it_is_the_filter_taken_window_by_window(height, width, step, alone):
    block = normal((1, height, width, 2)).astype(np.float32)
    pilot = block if alone else normal(block.shape, 1).astype(np.float32)
    level = 1 + abs(normal(block.shape[:3], 2)).astype(np.float32)

    result = slide(sliding(step), block, pilot, level)

    for channel in range(2):
        planes = block[0, ..., channel], pilot[0, ..., channel], level[0]
        expected = window_by_window(*planes, step, 4 if alone else 1)
        np.testing.assert_allclose(result[0, ..., channel], expected, atol=1e-4)


def test_a_window_that_spans_frames_gains_from_them():
    clean = 3 * normal((1, 24, 24, 1)) + np.full((7, 1, 1, 1), 50)
    noisy, level = (clean + normal(clean.shape, 1)).astype(np.float32), np.ones((7, 24, 24), np.float32)

    errors = [rms(slide(sliding(2, depth, noise_scale=7), noisy, noisy, level) - clean) for depth in (1, 4)]

    assert errors[1] < 0.7 * min(errors[0], 1)
