from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from tensorstudio import Dataset, InputError
from tensorstudio.data.damage import Damaged, apply_damage
from tensorstudio.data.strokes import (
    Box,
    Clear,
    Grow,
    ImportedMask,
    Invert,
    NoiseStroke,
    SelectColour,
    Shrink,
    Stroke,
    WholeSlice,
)

SERIES = Dataset(np.zeros((6, 7, 5, 4)), "volume")
coordinates = st.integers(-30, 180).map(float)


def gaps(data, *steps):
    return apply_damage(data, steps).missing


@given(
    st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=4),
    st.floats(0.5, 9),
    st.floats(0.5, 9),
)
def test_a_stroke_covers_what_lies_within_its_radius_of_the_path(points, across, down):
    data = Dataset(np.zeros((90, 150, 3)), "image")
    stroke = Stroke(axes=(1, 0), points=tuple(points), radii=(across, down))

    pixels = (np.arange(150) / across)[None] + 1j * (np.arange(90) / down)[:, None]
    path = [x / across + 1j * y / down for x, y in points]
    distance = np.abs(pixels - path[0])
    for start, end in pairwise(path):
        if start != end:
            along = ((pixels - start) / (end - start)).real.clip(0, 1)
            distance = np.minimum(distance, np.abs(pixels - start - along * (end - start)))

    missing = gaps(data, stroke)
    assert missing[distance < 0.999].all()
    assert not missing[distance > 1.001].any()
    assert stroke.touches(data.grid) or not missing.any()


def test_a_thin_stroke_has_no_breaks():
    stroke = Stroke(axes=(1, 0), points=((2, 3), (140, 61), (9, 88)), radii=(0.5, 0.5))
    assert ndimage.label(gaps(Dataset(np.zeros((90, 150)), "image"), stroke), np.ones((3, 3)))[1] == 1


def test_a_stroke_keeps_to_its_slices_and_volumes_and_the_eraser_takes_it_off():
    dab = {"axes": (0, 2), "points": ((4, 1),), "radii": (0.5, 0.5)}
    stroke = Stroke(span=((0, 6), (2, 5), (0, 5), (3, 4)), **dab)

    assert np.argwhere(gaps(SERIES, stroke)).tolist() == [[4, 2, 1, 3], [4, 3, 1, 3], [4, 4, 1, 3]]
    assert not gaps(SERIES, stroke, Stroke(erase=True, **dab)).any()


def test_a_stroke_on_a_vector():
    stroke = Stroke(axes=(0,), points=((3,), (6,)), radii=(1.5,))
    assert np.flatnonzero(gaps(Dataset(np.zeros(12)), stroke)).tolist() == [2, 3, 4, 5, 6, 7]


def test_boxes_invert_and_clear():
    one_slice = WholeSlice(span=((0, 6), (0, 7), (2, 3), (1, 2)))
    expected = np.zeros(SERIES.shape, bool)
    expected[:, :, 2, 1] = True

    assert np.array_equal(gaps(SERIES, one_slice), expected)
    assert np.array_equal(gaps(SERIES, one_slice, Invert()), ~expected)
    assert np.array_equal(gaps(SERIES, Box(), Clear(span=one_slice.span)), ~expected)
    assert not gaps(SERIES, one_slice, Clear()).any()


@given(st.integers(0, 99), st.sampled_from([(0, 1), (2, 0), (1, 2)]))
def test_grow_and_shrink_are_dilation_and_erosion_within_the_plane(seed, axes):
    missing = np.random.default_rng(seed).random(SERIES.shape) < 0.1
    square = np.ones([3 if axis in axes else 1 for axis in range(4)])

    grown = gaps(SERIES, ImportedMask.of(missing), Grow(axes=axes))
    shrunk = gaps(SERIES, ImportedMask.of(~missing), Shrink(axes=axes))

    assert np.array_equal(grown, ndimage.binary_dilation(missing, square))
    assert np.array_equal(shrunk, ndimage.binary_erosion(~missing, square, border_value=1))


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({}, [1, 2, 6]),
        ({"touching": True}, [1, 2]),
        ({"span": ((0, 3), (2, 8))}, [2, 6]),
        ({"span": ((1, 3), (1, 8)), "touching": True}, [1, 2]),
    ],
)
def test_select_by_colour(options, columns):
    values = np.zeros((3, 8, 3))
    values[1, [1, 2, 3, 6, 7]] = [
        (200, 100, 0),
        (209, 91, 5),
        (200, 100, 11),
        (200, 100, 0),
        (200, 100, np.nan),
    ]

    missing = gaps(Dataset(values, "image"), SelectColour(at=(1, 1), tolerance=10, **options))

    assert np.argwhere(missing.all(-1)).tolist() == [[1, column] for column in columns]
    assert missing.sum() == 3 * len(columns)


@pytest.mark.parametrize(("kind", "mean", "spread"), [("gaussian", 0, 1), ("rician", 1.2533, 0.6551)])
def test_the_noise_brush_adds_seeded_noise_once_and_only_under_the_stroke(kind, mean, spread):
    data = Dataset(np.zeros((120, 120)), "image")
    path = {"axes": (1, 0), "points": ((30, 60), (90, 60), (30, 60)), "radii": (30, 30)}
    under = gaps(data, Stroke(**path))

    noisy, again, other = (
        NoiseStroke(kind=kind, sigma=5, seed=seed, **path).apply(Damaged.untouched(data))
        for seed in (1, 1, 2)
    )

    assert np.array_equal(noisy.values != 0, under)
    assert noisy.values[under].mean() / 5 == pytest.approx(mean, abs=0.05)
    assert noisy.values[under].std() / 5 == pytest.approx(spread, abs=0.05)
    assert np.array_equal(noisy.values, again.values)
    assert not np.array_equal(noisy.values, other.values)
    assert not noisy.missing.any()


def test_an_imported_mask_adds_to_the_gaps_in_every_channel():
    data = Dataset(np.zeros((5, 7, 3)), "image")
    missing = np.asfortranarray(np.random.default_rng(0).random((5, 7)) < 0.3)

    marked = gaps(data, Box(span=((0, 1),)), ImportedMask.of(missing))

    assert marked[0].all()
    assert (marked[1:] == missing[1:, :, None]).all()
    with pytest.raises(InputError, match=r"\(7, 5\)"):
        gaps(data, ImportedMask.of(missing.T))
