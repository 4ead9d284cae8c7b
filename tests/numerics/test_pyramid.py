import numpy as np
import pytest

from tensorstudio.numerics.pyramid import Level, coarse_to_fine
from tensorstudio.numerics.tiles import whole
from tensorstudio.numerics.work import finish


def test_a_coarse_cell_is_the_mean_of_its_known_values():
    rng = np.random.default_rng(0)
    values, known = rng.random((3, 5, 7, 2)), rng.random((3, 5, 7, 2)) < 0.3
    half = finish(Level(values, known).reduced((1, 2)))
    for z, y, x, channel in np.ndindex(half.values.shape):
        cell = z, slice(2 * y, 2 * y + 2), slice(2 * x, 2 * x + 2), channel
        assert half.known[z, y, x, channel] == known[cell].any()
        if known[cell].any():
            assert half.values[z, y, x, channel] == pytest.approx(values[cell][known[cell]].mean())


def test_a_ramp_survives_halving_and_enlarging():
    ramp = np.tensordot([1.0, 2, 3], np.indices((8, 10, 12)), 1)[..., None]
    box = slice(1, 7), slice(2, 7), slice(3, 11)
    half = finish(Level(ramp, np.ones(ramp.shape, bool)).reduced((0, 1, 2)))
    assert half.enlarged(box) == pytest.approx(ramp[box])


def test_counts_weigh_the_means_of_a_second_reduction():
    half = finish(Level(np.array([1.0, 2, 6, 0]), np.array([1.0, 1, 1, 0])).reduced([0]))
    quarter = finish(half.reduced([0]))
    assert (quarter.values.item(), quarter.known.item(), quarter.scale.item()) == (3, 3, 4)


def test_a_cell_may_hold_more_values_than_a_byte_counts():
    small = finish(Level(np.full((32, 32), 5.0), np.ones((32, 32), bool)).reduced([0, 1], 16))
    assert small.known.all()
    assert (small.values == 5).all()


def test_the_walk_fills_from_the_coarsest_level_and_passes_on_only_what_the_finest_yields():
    def fill(level, *coarser):
        if coarser:
            np.copyto(level.values, coarser[0].enlarged(whole(level.values.shape)), where=~level.known)
        yield len(coarser)

    line = Level(np.r_[7.0, np.zeros(7)], np.arange(8) == 0)
    yielded = list(coarse_to_fine(line, lambda level: [] if level.known.all() else [0], fill))
    assert [each for each in yielded if each is not None] == [3]
    assert (line.values == 7).all()
