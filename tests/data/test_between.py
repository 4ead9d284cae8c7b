import nibabel
import numpy as np
import pytest
from scipy.ndimage import center_of_mass, label

import tensorstudio as ts
from tensorstudio.data.between import FillBetween
from tensorstudio.data.extent import marked_slices, runs
from tensorstudio.data.strokes import Box, Grow, ImportedMask, Lasso, Stroke, WholeSlice
from tensorstudio.inspection.marked import marked_size

CLIP = ts.Dataset(np.zeros((21, 60, 120, 3), np.uint8), "video")
IN_TIME = FillBetween(axis=0, axes=(2, 1))


def gaps(data, *steps):
    damage = ()
    for step in steps:
        damage += (step.following(damage),)
    missing = ts.apply_damage(data, damage).missing
    return missing[..., 0] if data.has_colour else missing


def box(frame, y, x, height=12, width=6):
    return Box(span=((frame, frame + 1), (y, y + height), (x, x + width)))


def disc(frame, y, x, radius):
    return Stroke(span=((frame, frame + 1),), axes=(1, 2), points=((y, x),), radii=(radius, radius))


def test_a_box_walks_and_grows_through_any_number_of_keys():
    keys = box(2, 10, 0), box(12, 20, 100, 22, 16), box(17, 20, 50, 22, 16)
    out = [box(2 + n, 10 + n, 10 * n, 12 + n, 6 + n) for n in range(11)]
    back = [box(12 + n, 20, 100 - 10 * n, 22, 16) for n in range(6)]
    assert np.array_equal(gaps(CLIP, *keys, IN_TIME), gaps(CLIP, *out, *back))


def test_a_shape_that_only_moves_keeps_every_pixel():
    def hook(frame):
        points = tuple((x + 4 * frame, y) for x, y in ((3, 5), (20, 9), (9, 14), (14, 40), (2, 33)))
        return Lasso(span=((frame, frame + 1),), axes=(2, 1), points=tuple((x + 0.25, y) for x, y in points))

    assert np.array_equal(gaps(CLIP, hook(0), hook(20), IN_TIME), gaps(CLIP, *map(hook, range(21))))


def test_a_disc_swells_as_it_travels():
    filled, true = (
        gaps(CLIP, disc(0, 20, 10, 6), disc(20, 30, 90, 18), IN_TIME),
        gaps(CLIP, disc(10, 25, 50, 12)),
    )
    assert (filled[10] & true[10]).sum() > 0.95 * (filled[10] | true[10]).sum()


def test_a_thin_line_that_turns_never_vanishes():
    lines = [
        Stroke(span=((at, at + 1),), axes=(1, 2), points=ends, radii=(1, 1))
        for at, ends in ((0, ((5, 5), (45, 45))), (20, ((45, 65), (5, 105))))
    ]
    areas = gaps(CLIP, *lines, IN_TIME).sum((1, 2))
    assert areas.min() > 0.9 * areas[0] and areas.max() < 1.3 * areas[0]


def test_two_walkers_keep_their_own_ways():
    keys = box(0, 5, 0), box(0, 5, 20), box(20, 5, 80), box(20, 45, 100)
    assert np.array_equal(gaps(CLIP, *keys, IN_TIME)[10], gaps(CLIP, box(10, 5, 40), box(10, 25, 60))[10])


def test_a_stray_dab_dwindles_in_place_and_a_branch_joins_its_trunk():
    middle = gaps(CLIP, box(0, 5, 0), disc(0, 50, 100, 3), box(20, 5, 80), IN_TIME)[10]
    assert np.array_equal(middle[:30], gaps(CLIP, box(10, 5, 40))[10, :30]) and 0 < middle[30:].sum() < 20
    fork = gaps(CLIP, disc(0, 30, 60, 14), disc(20, 30, 48, 7), disc(20, 30, 72, 7), IN_TIME)
    assert [label(fork[at])[1] for at in (2, 18)] == [1, 2]
    assert center_of_mass(fork[10]) == pytest.approx((30, 60), abs=1)


def test_a_second_walker_is_not_confused_with_the_first_a_logo_or_a_lost_frame():
    others = Box(span=((0, 21), (0, 4), (0, 30))), WholeSlice(span=((7, 8),))
    first, second = (box(0, 10, 0), box(20, 10, 100), IN_TIME), (box(4, 14, 100), box(16, 14, 4), IN_TIME)
    expected = gaps(CLIP, *others) | gaps(CLIP, *first) | gaps(CLIP, *second)
    assert np.array_equal(gaps(CLIP, *others, *first, *second), expected)


def test_one_more_key_carries_a_walk_on_and_grown_keys_count_as_grown():
    walk = box(0, 10, 2), box(10, 10, 52)
    whole = gaps(CLIP, *walk, box(20, 30, 52), IN_TIME)
    assert np.array_equal(gaps(CLIP, *walk, IN_TIME, box(20, 30, 52), IN_TIME), whole)
    grow = Grow(axes=(1, 2))
    assert np.array_equal(gaps(CLIP, *walk, grow, IN_TIME), gaps(CLIP, *walk, IN_TIME, grow))


@pytest.mark.parametrize("axis", range(3))
def test_a_lesion_has_its_volume_along_any_axis_of_one_volume(axis):
    affine = np.array([[0, -0.5, 0, 0], [1, 0, 0, 0], [0, 0.2, 3, 0], [0, 0, 0, 1]])
    series = ts.Dataset(np.zeros((31, 31, 31, 2)), "volume", affine)
    ball = np.zeros(series.shape, bool)
    ball[..., 1] = np.square(np.indices((31, 31, 31)) - 15).sum(0) < 12.5**2
    keys = ball.copy()
    np.moveaxis(keys, axis, 0)[np.setdiff1d(range(31), [3, 6, 11, 19, 24, 27])] = False
    step = FillBetween(axis=axis, axes=tuple({0, 1, 2} - {axis}))
    damaged = ts.apply_damage(series, [ImportedMask.of(keys), step])
    assert (damaged.missing & ball).sum() > 0.88 * (damaged.missing | ball).sum()
    assert not damaged.missing[..., 0].any()
    assert int(marked_size(damaged).removesuffix(" mm³").replace(",", "")) == pytest.approx(
        1.5 * damaged.missing.sum(), abs=1
    )
    assert runs(marked_slices(damaged.missing, axis)) == [(3, 27)]


def test_it_says_what_it_did():
    before = ts.apply_damage(CLIP, [box(2, 0, 0), box(6, 0, 50)])
    after = IN_TIME.apply(before)
    assert IN_TIME.account(before, after) == "filled in 3 frames between 2 and 6"
    assert IN_TIME.account(after, IN_TIME.apply(after)).startswith("nothing to fill in")


@pytest.mark.parametrize("seed", range(5))
def test_the_lasso_marks_what_its_path_winds_around(seed):
    points = np.random.default_rng(seed).uniform(-20, 130, (9, 2))
    y, x = np.indices((60, 120))
    rays = (points @ (1, 1j))[:, None, None] - (x + 1j * y)
    inside = np.abs(np.angle(np.roll(rays, 1, 0) / rays).sum(0)) > 1
    lasso = {"span": ((3, 5),), "axes": (2, 1), "points": tuple(map(tuple, points))}
    marked = gaps(CLIP, Lasso(**lasso))
    assert (marked[3:5] == inside).all() and marked.sum() == 2 * inside.sum()
    assert np.array_equal(gaps(CLIP, Box(), Lasso(**lasso, erase=True)), ~marked)


def test_a_scan_in_microns_is_measured_in_cubic_millimetres(tmp_path):
    image = nibabel.Nifti1Image(np.zeros((6, 6, 6), np.float32), np.diag([100, 100, 500, 1]))
    image.header.set_xyzt_units("micron")
    nibabel.save(image, tmp_path / "mouse.nii")
    assert marked_size(ts.apply_damage(ts.load(tmp_path / "mouse.nii"), Box())) == "1.08 mm³"
