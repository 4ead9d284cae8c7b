import numpy as np
import pytest

from tensorstudio.numerics.pyramid import Level, pyramid, smooth_fill


def whole(level):
    return tuple(slice(0, length) for length in level.extent)


def test_a_coarse_cell_is_the_mean_of_its_known_values():
    rng = np.random.default_rng(0)
    values, known = rng.random((3, 5, 7, 2)), rng.random((3, 5, 7, 2)) < 0.3
    half = Level(values, known).halved((1, 2))
    for z, y, x, channel in np.ndindex(half.values.shape):
        cell = z, slice(2 * y, 2 * y + 2), slice(2 * x, 2 * x + 2), channel
        assert half.known[z, y, x, channel] == known[cell].any()
        if known[cell].any():
            assert half.values[z, y, x, channel] == pytest.approx(values[cell][known[cell]].mean())


def test_a_ramp_survives_halving_and_enlarging():
    ramp = np.tensordot([1.0, 2, 3], np.indices((8, 10, 12)), 1)[..., None]
    box = slice(1, 7), slice(2, 7), slice(3, 11)
    half = Level(ramp, np.ones(ramp.shape, bool)).halved((0, 1, 2))
    assert half.enlarged(box)[0] == pytest.approx(ramp[box][..., 0])


def test_a_lost_frame_of_a_still_scene_starts_as_that_scene():
    values = np.repeat(np.random.default_rng(0).random((1, 9, 9, 1)), 6, 0)
    known = np.ones(values.shape, bool)
    known[3] = False
    fine, coarse = pyramid(Level(values * known, known), in_time=True)
    assert smooth_fill(fine, coarse, whole(fine), False)[0] == pytest.approx(values[..., 0])


def test_known_channels_lend_their_detail_to_a_missing_one():
    values = np.random.default_rng(0).random((1, 12, 12, 1)) + np.arange(3)
    known = np.ones(values.shape, bool)
    known[0, 5, 5, 1] = False
    fine, coarse = pyramid(Level(values * known, known), in_time=False)
    assert smooth_fill(fine, coarse, whole(fine), True)[1] == pytest.approx(values[..., 1], abs=0.01)
