import zlib
from itertools import pairwise

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

import tensorstudio as ts
from tensorstudio.data.damage import Damaged
from tensorstudio.data.stream import Stream


def old_print(shade, ground=110):
    """Return a grainy slope with a shadow, under 40 specks and a hair, and where those lie."""
    y, x = np.indices((200, 260))
    grain = 12 * Stream(1).doubles(y.size).reshape(y.shape) - 6
    flaws = (
        ((y % 30 - 15) ** 2 + (x % 32 - 16) ** 2 <= 1 + (x // 32 + y // 30) % 3 * 2) & (y < 150) & (x < 256)
    )
    flaws |= (y == 160 + x // 8) & (x > 10) & (x < 130)
    shadow = (y > 165) & (x > 170)
    return np.where(flaws, shade, np.where(shadow, 2, ground + x // 13 + grain)).astype(np.uint8), flaws


def marks(values, kind="image", **settings):
    return ts.apply_damage(ts.Dataset(values, kind), ts.MarkDust(**settings)).missing


@pytest.mark.parametrize("shade", [0, 60, 190, 255])
def test_flaws_of_any_shade_are_marked_and_nothing_else(shade):
    pixels, flaws = old_print(shade)
    before = Damaged.untouched(ts.Dataset(pixels, "image"))
    after = ts.MarkDust().apply(before)
    assert after.missing[flaws].all() and not after.missing[~binary_dilation(flaws, iterations=4)].any()
    assert ts.MarkDust().account(before, after) == "found 40 specks and 1 hairline"


def test_grey_dust_is_found_on_a_colour_of_its_own_brightness():
    _, flaws = old_print(0)
    assert marks(np.where(flaws[..., None], 140, [70, 150, 220]).astype(np.uint8))[flaws].all()


def test_depth_and_frames_make_no_difference():
    pixels, _ = old_print(190)
    expected = marks(pixels)
    assert np.array_equal(marks(pixels.astype(np.uint16) * 257), expected)
    assert np.array_equal(marks(np.stack([pixels * 0, pixels]), "video"), [expected & False, expected])


def test_the_wide_dust_of_a_large_scan_is_found():
    pixels = np.full((120, 1500), 90, np.uint8)
    y, x = np.indices(pixels.shape)
    speck = np.hypot(y - 60, x - 700) < 7.5
    assert marks(np.where(speck, 200, pixels))[speck].all()


@pytest.mark.parametrize("name", ["astronaut", "cat", "camera"])
def test_a_clean_photograph_is_all_but_left_alone_and_sensitivity_only_adds(name):
    data = ts.sample(name)
    masks = [ts.apply_damage(data, ts.MarkDust(sensitivity=level)).missing for level in (0, 50, 70, 100)]
    assert masks[1].mean() < 0.005
    assert all((more >= fewer).all() and more.sum() > fewer.sum() for fewer, more in pairwise(masks[1:]))


def test_what_a_saved_step_marks_never_changes():
    damaged = ts.apply_damage(ts.sample("astronaut"), ts.MarkDust(sensitivity=80))
    assert zlib.crc32(np.packbits(damaged.missing)) == 1883181827


@pytest.mark.parametrize(
    "values", [np.zeros((1, 1)), np.eye(3), np.full((9, 30), np.nan), np.ones((40, 2, 3))]
)
def test_it_says_when_it_finds_nothing(values):
    before = Damaged.untouched(ts.Dataset(values, "image"))
    assert ts.MarkDust().account(before, ts.MarkDust().apply(before)) == "found no dust or scratches"


def test_a_scan_and_a_wild_sensitivity_are_refused():
    with pytest.raises(ts.InputError, match="pictures and video"):
        marks(np.zeros((9, 9, 9)), "volume")
    with pytest.raises(ts.InputError, match="from 0 to 100"):
        ts.MarkDust(sensitivity=101)
