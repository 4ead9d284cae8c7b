"""Telling what lies around a scan from the gaps in it."""

import numpy as np
import pytest
from scipy import ndimage

from tensorstudio.methods.background import surround, zeros_around

SHAPE = (40, 44, 30)


def ball(centre=(20, 22, 15), radius=13):
    return sum((axis - at) ** 2 for axis, at in zip(np.indices(SHAPE), centre, strict=True)) <= radius**2


def without(present, *parts):
    absent = ~present
    for part in parts:
        absent[part] = True
    return absent


def test_narrow_clefts_are_outside_and_cavities_are_not():
    cleft = without(ball(), np.s_[20, :20, 5:25])
    assert np.array_equal(surround(without(~cleft, np.s_[14:17, 26:29, 14:17])), cleft)


def test_a_pit_where_the_box_cuts_the_body_is_outside_unless_there_are_other_holes():
    absent = without(ball((20, 22, 4)), (20, 22, 0))
    assert np.array_equal(surround(absent), absent)
    assert np.array_equal(surround(without(~absent, (20, 22, 5))), ~ball((20, 22, 4)))


def test_a_thin_ribbon_is_not_taken_for_scattered_gaps():
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=SHAPE), 2.5)
    absent = ~(ball() & (abs(field) < 0.6 * field.std()))
    assert surround(absent)[absent].mean() > 0.99


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("lost", [slice(15, 16), slice(12, 16)])
def test_lost_slices_are_gaps_within_the_outline_of_their_neighbours(axis, lost):
    index = (slice(None),) * axis + (lost,)
    around = surround(without(ball(), index))
    assert not around[ball(radius=11)].any()
    assert around[~ball(radius=16)].all()


def test_nothing_bridges_two_bodies():
    absent = ~(ball((8, 22, 15), 5) | ball((31, 22, 15), 5))
    assert np.array_equal(surround(absent), absent)


@pytest.mark.parametrize(
    "part", [np.s_[:, :, 9], np.s_[:, 3:30], np.s_[0, 0, 0], np.s_[:, 0, 0], np.s_[:8, 10:20, 10:20]]
)
def test_gaps_that_reach_the_sides_of_a_full_volume_are_still_gaps(part):
    assert surround(without(np.ones(SHAPE, bool), part)) is None


def test_the_thin_wedge_that_reslicing_leaves_is_outside():
    absent = without(np.ones(SHAPE, bool), np.s_[:15, :, 0], np.s_[:5, :, 1])
    assert np.array_equal(surround(absent), absent)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.03, 0.12, 0.5, 0.9, 0.99])
@pytest.mark.parametrize("draws", [SHAPE, (1, *SHAPE[1:])], ids=["voxels", "rows"])
def test_what_is_dropped_at_random_is_no_surround(draws, share, seed):
    absent = np.broadcast_to(np.random.default_rng(seed).random(draws) < share, SHAPE)
    assert surround(absent) is None


@pytest.mark.parametrize("share", [0.02, 0.15, 0.5])
def test_random_gaps_in_a_masked_scan_are_told_from_its_surround(share):
    around = surround(~ball(radius=10) | (np.random.default_rng(0).random(SHAPE) < share))
    assert not around[ball(radius=7)].any()
    assert around[~ball(radius=13)].mean() > 0.95


def test_zeros_carry_on_through_a_hole_across_the_outline():
    known = np.ones(SHAPE, bool)
    known[2:14, 18:26, 12:18] = False
    background = zeros_around(1.0 * ball() * known, known, None)
    assert background[~ball()].mean() > 0.999
    assert not background[ball(radius=12)].any()


def test_sparse_counts_have_no_zeroed_background():
    counts = np.random.default_rng(0).poisson(0.3, SHAPE)
    assert zeros_around(counts, np.ones(SHAPE, bool), None) is None
