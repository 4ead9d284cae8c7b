"""Wide holes, lost frames and dust on awkward data. A warning from numpy counts as a fault."""

import numpy as np
import pytest

import tensorstudio as ts
from tests.methods.test_every_method import flat_error, rms, smooth

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
S = np.s_


def still(frames, *shape):
    return np.stack([smooth(shape)] * frames)


def with_nan_around(values):
    values[:4] = values[-4:] = values[:, :4] = values[:, -4:] = np.nan
    return values


HOLES = {
    "constant": ("image", np.full((64, 64), 7.0), S[20:44, 20:44]),
    "zero": ("image", np.zeros((64, 64, 3)), S[20:44, 20:44]),
    "far from zero": ("image", smooth((64, 64)) + 1e9, S[20:44, 20:44]),
    "tiny units": ("image", smooth((64, 64)) * 1e-20, S[20:44, 20:44]),
    "huge units": ("image", smooth((64, 64)) * 1e20, S[20:44, 20:44]),
    "corner": ("image", smooth((61, 67, 3)), S[:25, -25:]),
    "cut in two": ("image", smooth((30, 90)), S[:, 30:60]),
    "all but a rim": ("image", smooth((40, 40)), S[1:-1, 1:-1]),
    "one row": ("image", smooth((1, 90)), S[:, 30:60]),
    "one channel": ("image", smooth((64, 64, 3)), S[20:44, 20:44, 1]),
    "scan": ("volume", smooth((48, 48, 3)), S[10:34, 10:34]),
    "scan in NaN": ("volume", with_nan_around(smooth((56, 56, 3))), S[12:36, 12:36]),
    "series, lost slice": ("volume", smooth((20, 22, 5, 4)), S[:, :, 2]),
    "series of one slice, lost volume": ("volume", smooth((20, 22, 1, 5)), S[..., 2]),
    "series of one slice, lost row": ("volume", smooth((20, 22, 1, 5)), S[7]),
    "constant clip": ("video", np.full((5, 40, 40), 7.0), S[2, 8:32, 8:32]),
    "constant clip, lost frame": ("video", np.zeros((5, 20, 20, 3)), S[2]),
    "still clip, lost frame": ("video", still(3, 32, 32), S[1]),
    "odd clip, lost frame": ("video", still(4, 33, 47, 3), S[1:3]),
    "clip far from zero": ("video", still(4, 40, 40) + 1e9, S[1, 8:32, 8:32]),
    "clip far from zero, lost frame": ("video", still(4, 40, 40) + 1e9, S[1]),
    "clip in tiny units": ("video", still(4, 40, 40) * 1e-20, S[1, 8:32, 8:32]),
    "clip in huge units": ("video", still(4, 40, 40) * 1e20, S[1]),
    "first frame lost": ("video", still(4, 20, 20), S[0]),
    "one frame left": ("video", still(4, 20, 20), S[1:]),
    "clip of 3x2": ("video", still(5, 2, 3), S[2]),
    "clip of one row": ("video", still(5, 1, 50), S[2]),
    "clip of one column": ("video", still(5, 70, 1, 3), S[2, 20:50]),
    "clip of one frame": ("video", still(1, 64, 64), S[:, 20:44, 20:44]),
    "logo": ("video", still(3, 56, 56), S[:, :24, :24]),
    "clip, one channel lost": ("video", still(4, 20, 20, 3), S[2, :, :, 0]),
}


@pytest.mark.parametrize("case", HOLES)
def test_a_hole_is_filled_within_the_range_whatever_lay_under_it(case):
    kind, values, hole = HOLES[case]
    observed = np.ones(values.shape, bool)
    observed[hole] = False
    settings = {"holes": "texture"} if kind == "volume" else {}
    result, other = (
        ts.restore(ts.Dataset(np.where(observed, values, under), kind), observed, **settings)
        for under in (values, -1e30)
    )
    np.testing.assert_array_equal(result.values, other.values)
    np.testing.assert_array_equal(result.values[observed], values[observed])
    inside = np.isfinite(values)
    errors = (result.values - values)[inside]
    assert rms(errors) <= 2 * flat_error(values[inside], observed[inside]) + 1e-6 * np.ptp(values[inside])
    assert np.isfinite(result.std[inside]).all()


@pytest.mark.parametrize("source", [S[:0], S[:2, :2], S[20:44, 20:44], S[:]])
@pytest.mark.parametrize("kind", ["image", "video"])
def test_any_source_of_texture_gives_a_fill_or_says_why_not(kind, source):
    values = smooth((64, 64)) if kind == "image" else still(2, 64, 64)
    observed, painted = np.ones(values.shape, bool), np.zeros(values.shape, bool)
    observed[..., 20:44, 20:44], painted[..., *np.index_exp[source]] = False, True
    try:
        result = ts.restore(ts.Dataset(values, kind), observed, texture_source=painted)
    except ts.InputError as error:
        assert "texture" in str(error)
    else:
        assert values.min() - 0.1 < result.values.min() <= result.values.max() < values.max() + 0.1


@pytest.mark.parametrize("case", [name for name, (kind, *_) in HOLES.items() if kind != "volume"])
def test_smooth_data_has_no_dust(case):
    kind, values, _ = HOLES[case]
    assert not ts.apply_damage(ts.Dataset(values, kind), ts.MarkDust()).missing.any()
