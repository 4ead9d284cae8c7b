import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio import Dataset, InputError


@pytest.mark.parametrize(
    ("kind", "shape", "axes"),
    [
        ("image", (4, 3), "yx"),
        ("image", (4, 5, 3), "yxc"),
        ("video", (4, 5, 3), "tyx"),
        ("video", (2, 4, 5, 3), "tyxc"),
        ("volume", (4, 5, 6, 3), "ijkt"),
        ("tensor", (4, 5, 3), "nnn"),
    ],
)
def test_axes_follow_from_the_kind_and_not_from_a_length_of_three(kind, shape, axes):
    assert Dataset(np.zeros(shape), kind).axes == axes


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.zeros((4, 5, 4)), "image"),
        (np.zeros((4, 5)), "volume"),
        (np.zeros((4, 5)), "photo"),
        (np.zeros((0, 5)), "image"),
        (np.zeros((4, 5), complex), "image"),
        ([[1, 2], [3]], "tensor"),
        ("photo.png", "image"),
    ],
)
def test_what_is_not_data_is_refused(values, kind):
    with pytest.raises(InputError):
        Dataset(values, kind)


@pytest.mark.parametrize(
    ("dtype", "kind", "peak"),
    [("u1", "image", 255), ("u1", "volume", 7), ("f8", "image", 7)],
)
def test_the_peak_is_the_formats_range_only_for_integer_pictures(dtype, kind, peak):
    assert Dataset(np.full((2, 2, 3), [3, 5, 10], dtype), kind).peak == peak


@pytest.mark.parametrize("depth", [8, 10, 12, 14, 16])
def test_scores_and_noise_follow_the_bits_in_use(depth):
    top = 2**depth - 1
    data = Dataset(np.linspace(0, 0.9 * top, 90_000).reshape(300, 300).astype("u2"), "image")
    assert (data.bits, data.depth, data.peak) == (16, depth, top)
    assert ts.score(data, data.values + 0.01 * top).psnr == pytest.approx(40, abs=0.01)
    noisy = ts.apply_damage(data, ts.RandomNoise(level=0.1))
    assert (noisy.values - data.values).std() == pytest.approx(0.1 * top, rel=0.01)


def test_salt_is_the_white_of_the_bits_in_use_and_is_found():
    data = Dataset(np.full((60, 60), 3000, "u2"), "image")
    specks = ts.apply_damage(data, (ts.RandomNoise(kind="salt-and-pepper"), ts.MarkOutliers()))
    assert set(np.unique(specks.values)) == {0, 3000, 4095}
    assert specks.missing[specks.values == 4095].all()


@pytest.mark.parametrize(("name", "kind"), [("a.png", "image"), ("a.tif", "image"), ("a.mkv", "video")])
def test_twelve_bits_are_saved_as_they_are(tmp_path, name, kind):
    data = Dataset(np.random.default_rng(0).integers(4096, size=(16, 16, 3), dtype="u2"), kind)
    ts.save(tmp_path / name, data)
    again = ts.load(tmp_path / name)
    assert np.array_equal(again.values, data.values) and again.limits == (0, 4095)


def test_what_is_made_from_a_dataset_keeps_its_range():
    data = Dataset(np.linspace(0, 4095, 400).reshape(20, 20).astype("u2"), "image")
    noisy = ts.apply_damage(data, (ts.RandomGaps(), ts.RandomNoise()))
    result = ts.restore(noisy.data, ~noisy.missing, "biharmonic", denoise=False)
    assert result.values.max() > 4096
    assert result.data.peak == noisy.cropped((slice(0, 2),)).source.peak == 4095


def test_a_depth_can_be_stated_and_gaps_do_not_hide_it():
    dark = np.ma.array([[3000, 9]], "u2", mask=[[False, True]])
    assert [Dataset(dark, "image", depth=depth).peak for depth in (None, 13, 16)] == [4095, 8191, 65535]
    with pytest.raises(InputError, match="8 to 16"):
        Dataset(dark, "image", depth=17)


def test_wide_integers_stay_exact_and_the_callers_array_stays_its_own():
    given = np.array([2**24 + 1, 1])
    data = Dataset(given)
    given[1] = 9
    assert data.values.tolist() == [2**24 + 1, 1]


def test_a_masked_array_has_nan_in_its_gaps():
    assert np.isnan(Dataset(np.ma.array([1, 2], mask=[False, True])).values).tolist() == [False, True]
