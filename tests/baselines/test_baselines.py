import numpy as np
import pytest
from skimage.restoration import inpaint_biharmonic

import tensorstudio as ts
from tensorstudio.baselines import halrtc
from tensorstudio.baselines.hosvd import threshold_hosvd


def low_rank(shape):
    rng = np.random.default_rng(0)
    values = np.einsum("ar,br,cr->abc", *(rng.normal(size=(side, 2)) for side in shape))
    return values, rng.random(shape) < 0.5


@pytest.mark.parametrize("mode", range(3))
def test_shrinking_agrees_with_the_svd(mode):
    tensor = np.random.default_rng(0).normal(size=(4, 30, 5))
    moved = np.moveaxis(tensor, mode, 0)
    left, singular, right = np.linalg.svd(moved.reshape(len(moved), -1), full_matrices=False)
    threshold = np.median(singular)
    expected = ((left * (singular - threshold).clip(0)) @ right).reshape(moved.shape)
    assert np.moveaxis(halrtc.shrink_singular_values(tensor, mode, threshold), mode, 0) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("side", [512, 24])
def test_halrtc_recovers_a_low_rank_tensor_whole_or_in_blocks(side, monkeypatch):
    monkeypatch.setattr(halrtc, "_LONGEST_SIDE", side)
    values, observed = low_rank((40, 20, 20))
    result = ts.restore(ts.Dataset(values), observed, "halrtc")
    assert np.linalg.norm(result.values - values) < 0.02 * np.linalg.norm(values)
    assert result.reports[-1].progress == 1
    assert result.reports[-1].change < 1e-3


@pytest.mark.parametrize("whole_pixels", [True, False])
def test_biharmonic_in_windows_is_scikit_images_on_the_whole(whole_pixels):
    values = ts.sample("astronaut").values[60:170, 70:190]
    draws = np.random.default_rng(0).random(values.shape)
    observed = np.broadcast_to(draws[..., :1] if whole_pixels else draws, values.shape) < 0.5
    expected = np.stack([inpaint_biharmonic(values[..., c], ~observed[..., c]) for c in range(3)], -1)
    result = ts.restore(ts.Dataset(values, "image"), observed, "biharmonic")
    assert np.abs(result.values - expected).mean() < 0.01


def test_biharmonic_spans_a_hole_wider_than_a_window():
    ramp = np.add.outer(np.arange(180.0), np.arange(200.0))
    observed = np.ones(ramp.shape, bool)
    observed[20:160, 20:180] = False
    assert ts.restore(ts.Dataset(ramp, "image"), observed, "biharmonic").values == pytest.approx(ramp, abs=8)


@pytest.mark.parametrize(
    ("kind", "lost"), [("video", np.s_[2:4]), ("volume", np.s_[:, :, 2:4]), ("volume", np.s_[..., 1])]
)
def test_biharmonic_bridges_whole_planes(kind, lost):
    values = np.indices((6, 6, 6, 3)).sum(0).astype(float)
    observed = np.ones(values.shape, bool)
    observed[lost] = False
    assert ts.restore(ts.Dataset(values, kind), observed, "biharmonic").values == pytest.approx(values)


@pytest.mark.parametrize("method", ["halrtc", "biharmonic"])
def test_filling_baselines_never_denoise(method):
    values, observed = low_rank((8, 9, 7))
    data = ts.Dataset(values, "volume")
    asked = ts.restore(data, observed, method, denoise=True)
    assert np.array_equal(asked.values, ts.restore(data, observed, method).values)
    assert asked.std is None
    with pytest.raises(ts.InputError, match="only fills gaps"):
        ts.restore(data, method=method)


def test_hosvd_thresholding_agrees_with_svds_of_the_unfoldings():
    tensors = np.random.default_rng(0).normal(size=(3, 6, 5, 4)).astype(np.float32)
    fitted, ranks = threshold_hosvd(tensors, np.array([0, 1.5, 3]))
    for tensor, threshold, fit, rank in zip(tensors, (0, 1.5, 3), fitted, ranks, strict=True):
        bases = [np.linalg.svd(np.moveaxis(tensor, n, 0).reshape(tensor.shape[n], -1))[0] for n in range(3)]
        core = np.einsum("abc,ai,bj,ck->ijk", tensor, *bases)
        core[np.abs(core) <= threshold] = 0
        assert fit == pytest.approx(np.einsum("ijk,ai,bj,ck->abc", core, *bases), abs=1e-3)
        assert rank == core.any((1, 2)).sum()
