import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import ncx2, norm, poisson, rice
from skimage.data import gravel

import tensorstudio as ts
from tensorstudio.patches.noise.cells import CELL, FRAME, SIDE
from tensorstudio.patches.noise.infer import infer_noise
from tensorstudio.patches.noise.law import GaussianLaw, PoissonLaw, RicianLaw
from tensorstudio.patches.noise.series import widespread_first
from tensorstudio.patches.noise.twins import find_twins


@pytest.fixture(scope="module")
def photo():
    return ts.sample("astronaut").values[None, :192, :192].astype(float)


@pytest.fixture(scope="module")
def head():
    values = ts.sample("head").values
    return values[len(values) // 2 :][:12, ..., None] / values.max()


def normal(like, seed=0):
    return np.random.default_rng(seed).normal(size=like.shape)


def sigmas_of(noise, stack):
    return noise.sigmas(stack, tuple(slice(0, length) for length in stack.shape[:3]))


@pytest.mark.parametrize("depth", [1, 6])
def test_a_twin_has_the_most_alike_surroundings_of_the_cells_that_share_no_noise(depth):
    guide = np.random.default_rng(0).random((depth, 27, 26), np.float32)
    corners = np.array([(0, 0, 0), (depth - 1, 15, 3), (depth // 2, 2, 14)])
    frame = np.pad(np.zeros((8, 8)), 2, constant_values=1)

    def distance(a, b):
        first, second = (guide[z, y : y + SIDE, x : x + SIDE] for z, y, x in (a, b))
        return (frame * (first - second) ** 2).sum()

    for corner, twin in zip(corners, find_twins(guide, corners, 2, CELL, FRAME), strict=True):
        apart = [abs(place - corner) for place in np.array(list(np.ndindex(depth, 16, 15)))]
        allowed = [by[0] == 2 if depth > 1 else by.max() >= 10 for by in apart]
        places = np.array(list(np.ndindex(depth, 16, 15)))[allowed]
        assert tuple(twin) == tuple(min(places, key=lambda place: distance(corner, place)))


@pytest.mark.parametrize("sigma", [5, 25, 75])
@pytest.mark.parametrize("saved", [False, True])
def test_white_noise_is_found_also_after_clipping_to_8_bits(photo, sigma, saved):
    noisy = photo + sigma * normal(photo)

    noise = infer_noise(noisy.clip(0, 255).round() if saved else noisy, True, False)

    assert noise.is_white
    assert noise.sigma == pytest.approx(sigma, rel=0.07)
    assert saved or noise.law == GaussianLaw()


def test_colourful_texture_does_not_raise_faint_white_noise():
    rng = np.random.default_rng(0)
    texture = 100 * gaussian_filter(rng.normal(size=(1, 128, 128, 3)), (0, 1.4, 1.4, 0))
    texture[:, 64:] = 0

    assert infer_noise(texture + rng.normal(0, 5, texture.shape), True, False).sigma == pytest.approx(
        5, rel=0.05
    )


def test_noise_shared_by_the_colours_is_found(photo):
    noise = infer_noise(photo + 20 * normal(photo[..., :1]), True, False)

    assert noise.sigma == pytest.approx(20, rel=0.07)


def test_whitening_makes_correlated_noise_white_and_can_be_undone(photo):
    grain = gaussian_filter(normal(photo) + 2 * normal(photo[..., :1], 1), (0, 0.6, 0.6, 0))
    grain *= 13 / grain.std()
    noise = infer_noise(photo + grain, True, False)

    white = noise.whitened(grain)

    assert noise.sigma == pytest.approx(13, rel=0.1)
    assert white[..., 0].std() == pytest.approx(1, abs=0.12)
    assert abs(np.mean(white[:, 1:] * white[:, :-1])) < 0.1
    np.testing.assert_allclose(noise.coloured(white, grain.dtype), grain, atol=0.01)


def test_the_level_follows_noise_that_grows_with_brightness(photo):
    sigmas = np.sqrt(20 + 2.5 * photo.mean(3, keepdims=True))
    noisy = photo + sigmas * normal(photo)

    found = sigmas_of(infer_noise(noisy, True, False), noisy)

    assert np.median(np.abs(found / sigmas[..., 0] - 1)) < 0.1


@pytest.mark.parametrize("volumes", [1, 10])
def test_the_level_follows_the_coils_through_tissue_and_ignores_quiet_air(head, volumes):
    inside = gaussian_filter(1.0 * (head > 0.05), 2) > 0.3
    sigmas = np.geomspace(0.02, 0.06, head.shape[1])[:, None, None] * np.where(inside, 1, 0.05)
    clean = head ** np.linspace(1, 2, volumes)
    noisy = clean + sigmas * normal(clean)

    found = sigmas_of(infer_noise(noisy, False, True), noisy)

    assert np.quantile(abs(found / sigmas[..., 0] - 1)[head[..., 0] > 0.2], 0.8) < 0.2


def test_what_neighbouring_frames_share_is_not_noise():
    still = 50 * np.random.default_rng(0).random((1, 48, 64, 1))  # As white as any noise.
    clip = np.concatenate([np.roll(still, shift, 2) for shift in range(12)])

    noisy = clip + 2 * normal(clip, 1)

    assert np.median(sigmas_of(infer_noise(noisy, False, False), noisy)) == pytest.approx(2, rel=0.1)


def test_noise_that_lasts_into_the_next_slice_is_known_to(head):
    white = normal(np.concatenate([head, head[:1]]))

    noise = infer_noise(head + 0.04 * (white[1:] + white[:-1]), False, True)

    assert noise.plane_correlation == pytest.approx(0.5, abs=0.1)
    assert infer_noise(head + 0.05 * white[1:], False, True).plane_correlation < 0.05


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("magnitude", [False, True])
def test_a_scan_is_rician_only_if_it_is_a_magnitude(head, magnitude, masked):
    noisy = head + 0.05 * normal(head)
    if magnitude:
        noisy = np.hypot(noisy, 0.05 * normal(head, 1))

    noise = infer_noise(noisy * (head > 0) if masked else noisy, False, True)

    assert noise.law == (RicianLaw() if magnitude else GaussianLaw())
    assert noise.sigma == pytest.approx(0.05, rel=0.06)


@pytest.mark.parametrize("coils", [2, 4, 12])
def test_the_coils_are_counted_in_the_air(head, coils):
    squares = ncx2.rvs(
        2 * coils, (np.pad(head, [(0, 0), (12, 12), (12, 12), (0, 0)]) / 0.03) ** 2 + 1e-9, random_state=0
    )

    noise = infer_noise(0.03 * np.sqrt(squares), False, True)

    assert noise.law.coils == pytest.approx(coils, rel=0.2)
    assert noise.sigma == pytest.approx(0.03, rel=0.06)


def test_dark_tissue_is_not_taken_for_the_air_of_many_coils(head):
    assert (
        infer_noise(np.hypot(head + 0.2 + 0.03 * normal(head), 0.03 * normal(head, 1)), False, True).law
        == RicianLaw()
    )


def test_a_scan_clipped_at_zero_is_not_rician(head):
    assert infer_noise((head + 0.05 * normal(head)).clip(0), False, True).law == GaussianLaw(low=0)


@pytest.mark.parametrize(("mean", "photon"), [(0.5, 1), (5, 1), (40, 0.37)])
def test_photons_are_counted_in_any_units(photo, mean, photon):
    counts = np.random.default_rng(0).poisson(mean * photo[..., :1] / photo.mean())

    assert infer_noise(photon * counts, False, False).law.photon == pytest.approx(photon)


def test_the_laws_undo_the_bias_of_their_distributions():
    clean = np.array([0.5, 1, 2, 4, 20])
    clipped_means = clean * norm.cdf(clean) + norm.pdf(clean)
    four_coils = [ncx2(8, each**2).expect(np.sqrt) for each in clean[:4]]
    counts, law = np.arange(100), PoissonLaw(3)
    stabilised = poisson.pmf(counts, clean[:, None]) @ law.stabilised(3 * counts)

    np.testing.assert_allclose(RicianLaw().unbiased(3 * rice.mean(clean), 3), 3 * clean, atol=0.02)
    np.testing.assert_allclose(RicianLaw(4).unbiased(3 * np.array(four_coils), 3), 3 * clean[:4], atol=0.02)
    np.testing.assert_allclose(GaussianLaw(low=0).unbiased(3 * clipped_means, 3), 3 * clean, atol=0.02)
    np.testing.assert_allclose(GaussianLaw(high=0).unbiased(-3 * clipped_means, 3), -3 * clean, atol=0.02)
    np.testing.assert_allclose(law.expected(stabilised), 3 * clean, rtol=0.02)


def test_what_a_few_voxels_do_is_never_widespread_however_strong():
    rng = np.random.default_rng(0)
    courses = np.linalg.qr(rng.normal(size=(30, 3)))[0].T
    maps = rng.normal(size=(5000, 3)) * [20, 1.5, 0]
    maps[:20, 2] = 100

    basis, count = widespread_first(maps @ courses + rng.normal(size=(5000, 30)), np.ones(5000))

    assert count == 2
    np.testing.assert_allclose(np.linalg.norm(basis[:2] @ courses.T, axis=0), [1, 1, 0], atol=0.1)


@pytest.mark.parametrize("sigma", [1e-2, 1e-4])
def test_waves_that_cover_the_picture_are_not_taken_for_noise(sigma):
    y, x = np.indices((1, 40, 40, 1))[1:3]
    waves = x / 40 + np.sin(y / 3)

    assert infer_noise(waves + sigma * normal(waves), False, False).sigma == pytest.approx(sigma, rel=0.1)


def through_jpeg(stack, quality):
    file = io.BytesIO()
    Image.fromarray(np.uint8(stack[0].clip(0, 255).round())).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file), float)[None]


@pytest.mark.parametrize("quality", [50, 75])
def test_noise_is_found_after_jpeg_has_thinned_it_out(photo, quality):
    cropped = through_jpeg(photo + 10 * normal(photo), quality)[:, 3:, 5:]
    left = cropped - through_jpeg(photo, quality)[:, 3:, 5:]

    assert infer_noise(cropped, True, False).sigma == pytest.approx(left.std(), rel=0.35)


def test_a_jpeg_of_nothing_but_texture_is_not_taken_for_strong_noise():
    stones = through_jpeg(gravel()[None, :300, :300], 85)[..., None]

    assert infer_noise(stones, False, False).sigma < 5
