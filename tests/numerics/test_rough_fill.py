import numpy as np
import pytest

from tensorstudio.numerics.rough_fill import rough_fill
from tensorstudio.numerics.work import finish


def filled(values, known):
    return finish(rough_fill(values * known, known.astype(values.dtype), range(values.ndim)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_single_gap_gets_the_value_of_least_curvature(dtype):
    for seed in range(200):
        line = np.random.default_rng(seed).normal(size=9).astype(dtype)
        least_bent = (4 * (line[3] + line[5]) - line[2] - line[6]) / 6
        assert filled(line, np.arange(9) != 4)[4] == pytest.approx(least_bent, abs=1e-4)


def test_a_lost_frame_of_a_still_scene_is_the_scene():
    still = np.tile(np.random.default_rng(0).normal(size=(10, 12)), (5, 1, 1))
    assert filled(still, np.indices(still.shape)[0] != 2) == pytest.approx(still, abs=0.01)
