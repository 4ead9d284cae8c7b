import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import norm, rice
from skimage.data import gravel

import tensorstudio as ts
from tensorstudio.patches.noise.jpeg import is_quantised
from tensorstudio.patches.noise.law import Clipped, Rician
from tensorstudio.patches.noise.measure import measure_noise


@pytest.fixture(scope="module")
def photo():
    return ts.sample("astronaut").values[None, :192, :192].astype(float)


@pytest.fixture(scope="module")
def head():
    values = ts.sample("head").values
    return values[len(values) // 2 :][:12, ..., None] / values.max()


def normal(like, seed=0):
    return np.random.default_rng(seed).normal(size=like.shape)


@pytest.mark.parametrize("sigma", [5, 25, 75])
@pytest.mark.parametrize("saved", [False, True])
def test_white_noise_is_found_also_after_clipping_to_8_bits(photo, sigma, saved):
    noisy = photo + sigma * normal(photo)

    noise = measure_noise(noisy.clip(0, 255).round() if saved else noisy, True, False)

    assert noise.spectra.shape == (1, 1)
    assert noise.sigma == pytest.approx(sigma, rel=0.07)
    assert saved or noise.law == Clipped()


def test_noise_shared_by_the_colours_is_found(photo):
    noise = measure_noise(photo + 20 * normal(photo[..., :1]), True, False)

    assert noise.sigma == pytest.approx(20, rel=0.07)


def test_whitening_makes_correlated_noise_white_and_can_be_undone(photo):
    grain = gaussian_filter(normal(photo) + 2 * normal(photo[..., :1], 1), (0, 0.6, 0.6, 0))
    grain *= 13 / grain.std()
    noise = measure_noise(photo + grain, True, False)

    white = noise.whitened(grain)

    np.testing.assert_allclose(white.std((0, 1, 2)), 1, atol=0.12)
    assert abs(np.mean(white[:, 1:] * white[:, :-1])) < 0.1
    np.testing.assert_allclose(noise.restore(photo, white), photo + grain, atol=0.01)


def test_the_level_follows_noise_that_grows_with_brightness(photo):
    sigmas = np.sqrt(20 + 2.5 * photo.mean(3, keepdims=True))
    noisy = photo + sigmas * normal(photo)
    noise = measure_noise(noisy, True, False)

    found = noise.sigma * noise.whiten(noisy)[1]

    assert np.median(np.abs(found / sigmas[..., 0] - 1)) < 0.12


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("magnitude", [False, True])
def test_a_scan_is_rician_only_if_it_is_a_magnitude(head, magnitude, masked):
    noisy = head + 0.05 * normal(head)
    if magnitude:
        noisy = np.hypot(noisy, 0.05 * normal(head, 1))

    noise = measure_noise(noisy * (head > 0) if masked else noisy, False, True)

    assert noise.law == (Rician() if magnitude else Clipped())
    assert noise.sigma == pytest.approx(0.05, rel=0.15 if masked else 0.04)


def test_a_scan_clipped_at_zero_is_not_rician(head):
    assert measure_noise((head + 0.05 * normal(head)).clip(0), False, True).law == Clipped(low=0)


def test_the_laws_undo_the_bias_of_their_distributions():
    clean = np.array([0.5, 1, 2, 4, 20])
    clipped_means = clean * norm.cdf(clean) + norm.pdf(clean)

    np.testing.assert_allclose(Rician().unbiased(3 * rice.mean(clean), 3), 3 * clean, atol=0.02)
    np.testing.assert_allclose(Clipped(low=0).unbiased(3 * clipped_means, 3), 3 * clean, atol=0.02)


@pytest.mark.parametrize("sigma", [1e-2, 1e-4])
def test_waves_that_cover_the_picture_are_not_taken_for_noise(sigma):
    y, x = np.indices((1, 40, 40, 1))[1:3]
    waves = x / 40 + np.sin(y / 3)

    assert measure_noise(waves + sigma * normal(waves), False, False).sigma == pytest.approx(sigma, rel=0.1)


def through_jpeg(stack, quality):
    file = io.BytesIO()
    Image.fromarray(np.uint8(stack[0].clip(0, 255).round())).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file), float)[None]


@pytest.mark.parametrize("quality", [50, 75])
def test_noise_is_found_after_jpeg_has_thinned_it_out(photo, quality):
    cropped = through_jpeg(photo + 10 * normal(photo), quality)[:, 3:, 5:]

    assert measure_noise(cropped, True, False).channel_sigmas[0] == pytest.approx(10, rel=0.3)
    assert measure_noise(through_jpeg(photo, quality), True, False).sigma < 3


def test_a_jpeg_of_nothing_but_texture_is_not_taken_for_noise():
    stones = through_jpeg(gravel()[None, :300, :300], 85)[..., None]

    assert measure_noise(stones, False, False).sigma < 4


@pytest.mark.parametrize("sigma", [0, 3])
def test_neither_a_photograph_nor_a_chessboard_is_taken_for_jpeg(photo, sigma):
    board = 255.0 * ((np.indices(photo.shape)[1:3] // 8).sum(0) % 2)

    assert not any(is_quantised(each + sigma * normal(each), True, 255) for each in (photo, board))
