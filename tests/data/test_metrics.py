import numpy as np
import pytest
from skimage.metrics import normalized_root_mse, peak_signal_noise_ratio, structural_similarity

from tensorstudio import Dataset
from tensorstudio.data.metrics import score, score_held_out


def pair(shape):
    rng = np.random.default_rng(0)
    clean = rng.integers(0, 256, shape, np.uint8)
    return clean, clean + rng.normal(0, 30, shape)


@pytest.mark.parametrize(
    ("kind", "shape", "channel_axis"),
    [
        ("image", (20, 30), None),
        ("image", (20, 30, 3), -1),
        ("video", (4, 20, 30), 0),
        ("volume", (12, 14, 16), None),
        ("volume", (12, 14, 16, 2), -1),
    ],
)
def test_scores_are_scikit_images_on_the_clipped_estimate(kind, shape, channel_axis):
    clean, estimate = pair(shape)
    scores, clipped = score(Dataset(clean, kind), estimate), estimate.clip(0, 255)
    ssim = structural_similarity(clean.astype(float), clipped, data_range=255, channel_axis=channel_axis)
    assert scores.psnr == pytest.approx(peak_signal_noise_ratio(clean.astype(float), clipped, data_range=255))
    assert scores.ssim == pytest.approx(ssim, abs=1e-5)
    assert scores.rrse == pytest.approx(normalized_root_mse(clean, clipped))


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_scores_do_not_depend_on_the_units(unit):
    clean, estimate = (each.astype("f4") for each in pair((20, 30)))
    plain, scaled = (score(Dataset(clean * k, "image"), estimate * k) for k in (1, unit))
    assert (scaled.psnr, scaled.ssim, scaled.rrse) == pytest.approx(
        (plain.psnr, plain.ssim, plain.rrse), rel=1e-4
    )


def test_nan_in_the_clean_data_is_left_out():
    scores = score(Dataset([0, 10, np.nan]), np.array([1.0, 9, 5]))
    assert (scores.psnr, scores.ssim) == (pytest.approx(20), None)


def test_a_held_out_score_sees_only_the_held_values():
    scores = score_held_out(Dataset([0, 10, 5]), np.array([7.0, 9, 0]), np.array([False, True, False]))
    assert (scores.psnr, scores.rrse, scores.held_out) == (pytest.approx(20), pytest.approx(0.1), True)


def test_fully_transparent_pixels_are_not_scored():
    clean, estimate = pair((30, 40, 3))
    alpha = np.full((30, 40), 255, np.uint8)
    alpha[:, 20:] = 0
    data = Dataset(clean, "image", metadata={"alpha": alpha})
    scores, visible = score(data, estimate), score(Dataset(clean[:, :20], "image"), estimate[:, :20])
    assert (scores.psnr, scores.rrse) == pytest.approx((visible.psnr, visible.rrse))
    assert scores.ssim == pytest.approx(visible.ssim, abs=0.01)
    estimate[:, 20:] = 0
    assert score(data, estimate) == scores
