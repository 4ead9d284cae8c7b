"""The settings that overrule the inferred noise, and what a run says of it."""

import numpy as np
import pytest
from scipy import ndimage

import tensorstudio as ts
from tests.patches.making import gain, grain, normal, restored, rms, under_coils


@pytest.mark.parametrize("method", ["nonlocal", "nonlocal-bcpf", "nonlocal-hosvd"])
def test_an_imposed_level_is_the_one_reported_and_used(photo, method):
    noisy = photo[:64, :64] + 20 * normal((64, 64, 3))

    faint, right = (restored(noisy, method=method, noise_sigma=sigma) for sigma in (1, 20))

    assert (faint.noise_sigma, right.noise_sigma) == (1, 20)
    assert right.reports[-1].noise_precision == pytest.approx(20**-2)
    np.testing.assert_allclose(right.noise_map, 20, rtol=1e-5)
    assert faint.removed < 6 and right.removed > 16


def test_a_flat_patch_says_what_is_noise_where_texture_hides_it():
    clean = 40 * grain((128, 128, 1), 0.8, 1)[..., 0] * ndimage.gaussian_filter(abs(normal((128, 128), 2)), 2)
    clean[:32, :32] = np.linspace(-20, 20, 32)
    noise = 25 * grain((128, 128, 1), 0.7)[..., 0]

    result = restored(clean + noise, noise_patch=(0, 32, 0, 32))

    assert np.mean(result.noise_map[:32, :32]) == pytest.approx(25, rel=0.15)
    assert gain(noise[:28, :28], (result.values - clean)[:28, :28]) > 6


def test_a_flat_patch_may_lie_in_any_plane_of_a_scan_and_in_its_air(head):
    noisy = np.hypot(head + 0.05 * normal(head.shape), 0.05 * normal(head.shape, 1))

    result = restored(noisy, "volume", effort="fast", noise_patch=(2, 3, 0, 100, 0, 12))

    assert result.noise_sigma == pytest.approx(0.05, rel=0.15)


@pytest.mark.parametrize("patch", [(0, 8), (0, 8, 0, 999), (9, 2, 0, 8), (0, 3, 0, 40), 5])
def test_a_patch_that_cannot_be_measured_is_refused(photo, patch):
    with pytest.raises(ts.InputError, match="patch"):
        restored(photo, noise_patch=patch)


def test_brightness_and_colour_have_their_own_strengths(photo):
    noisy = photo[:64, :64] + 15 * normal((64, 64, 3))

    colour = restored(noisy, strength=0, colour_strength=1).values - noisy
    brightness = restored(noisy, colour_strength=0).values - noisy

    assert rms(colour.mean(2)) < 1e-4 < 5 < rms(brightness)
    assert rms(brightness.std(2)) < 1e-4 < 5 < rms(colour)
    np.testing.assert_allclose(noisy + colour + brightness, restored(noisy).values, atol=1e-3)


def test_a_mask_limits_where_noise_is_measured_and_removed(head):
    roi = np.zeros(head.shape, bool)
    roi[20:50, 20:90] = True
    noisy = head + np.where(ndimage.maximum_filter(roi, 5), 0.04, 0.12) * normal(head.shape)

    result = restored(noisy, "volume", roi=roi, effort="fast")

    assert result.noise_sigma == pytest.approx(0.04, rel=0.15)
    np.testing.assert_array_equal(result.values[~roi], noisy[~roi])
    assert rms((result.values - head)[roi]) < 0.8 * 0.04


def test_a_box_has_the_noise_of_the_whole_and_predicts_its_result(head):
    data, box = ts.Dataset(under_coils(head, 0.05)[0], "volume"), np.s_[40:50, 30:70, 0:12]
    whole, tried = ts.restore(data), ts.Run(data, box=box)
    list(tried)
    part = tried.result()

    assert (part.noise_sigma, part.noise.traits) == (whole.noise_sigma, whole.noise.traits)
    np.testing.assert_allclose(part.noise_map, whole.noise_map[box], rtol=1e-4)
    assert rms(part.values - whole.values[box]) < 0.4 * rms((data.values - whole.values)[box])


def test_a_run_says_what_it_found_and_removed(photo):
    noisy = photo + 10 * normal(photo.shape)

    result, flat = restored(noisy), restored(np.ones((40, 40)))

    assert result.removed == pytest.approx(rms(result.values - noisy), rel=0.02)
    assert (
        result.noise_account
        == f"found noise σ {result.noise_sigma:.3g} (Gaussian), removed {result.removed:.3g} RMS"
    )
    assert not result.removed_little
    assert flat.removed_little and flat.noise_account == "found no noise, and changed nothing"
