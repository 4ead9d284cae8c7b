import numpy as np
import pytest

from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.tiles import whole
from tensorstudio.numerics.work import finish
from tensorstudio.patches.fill.coarse_to_fine import axes_to_halve
from tensorstudio.patches.fill.smooth import smooth_fill


def pyramid(fine, in_time):
    return fine, finish(fine.reduced(axes_to_halve(fine, in_time)))


def test_a_lost_frame_of_a_still_scene_starts_as_that_scene():
    values = np.repeat(np.random.default_rng(0).random((1, 9, 9, 1)), 6, 0)
    known = np.ones(values.shape, bool)
    known[3] = False
    fine, coarse = pyramid(Level(values * known, known), in_time=True)
    assert smooth_fill(fine, coarse, whole(values.shape[:3]), False)[0] == pytest.approx(values[..., 0])


def test_known_channels_lend_their_detail_to_a_missing_one():
    values = np.random.default_rng(0).random((1, 12, 12, 1)) + np.arange(3)
    known = np.ones(values.shape, bool)
    known[0, 5, 5, 1] = False
    fine, coarse = pyramid(Level(values * known, known), in_time=False)
    assert smooth_fill(fine, coarse, whole(values.shape[:3]), True)[1] == pytest.approx(
        values[..., 1], abs=0.01
    )
