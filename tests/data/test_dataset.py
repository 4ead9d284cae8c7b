import numpy as np
import pytest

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
    [("u1", "image", 255), ("u2", "image", 65535), ("u1", "volume", 7), ("f8", "image", 7)],
)
def test_the_peak_is_the_formats_range_only_for_integer_pictures(dtype, kind, peak):
    assert Dataset(np.full((2, 2, 3), [3, 5, 10], dtype), kind).peak == peak


def test_wide_integers_stay_exact_and_the_callers_array_stays_its_own():
    given = np.array([2**24 + 1, 1])
    data = Dataset(given)
    given[1] = 9
    assert data.values.tolist() == [2**24 + 1, 1]


def test_a_masked_array_has_nan_in_its_gaps():
    assert np.isnan(Dataset(np.ma.array([1, 2], mask=[False, True])).values).tolist() == [False, True]
