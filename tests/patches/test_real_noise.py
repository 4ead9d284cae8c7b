"""Noise as cameras and scanners leave it, at the default settings."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import fft, ndimage
from scipy.stats import ncx2

import tensorstudio as ts
from tests.patches.making import gain, grain, normal, restored, rms, under_coils


def test_a_cameras_noise_is_removed_though_its_finest_frequencies_are_empty(photo):
    noisy = photo + 5 * grain((160, 160, 1), 0.9) + 4 * grain(photo.shape, 1.8, 1)
    file = io.BytesIO()
    Image.fromarray(np.uint8(noisy.clip(0, 255).round())).save(file, "JPEG", quality=97, subsampling=0)
    saved = np.asarray(Image.open(file))

    result = restored(saved)

    assert gain(saved - photo, result.values - photo) > 2
    assert "correlated" in result.noise_account


def test_shared_noise_whose_variance_happens_to_be_the_brightness_is_not_taken_for_counts():
    noisy = (144 + 12 * normal((96, 96, 1)) + normal((96, 96, 3), 1)).round()

    assert rms(restored(noisy).values - 144) < 3


def test_white_noise_that_varies_across_a_picture_is_followed(photo):
    sigma = np.linspace(5, 25, 160)

    result = restored(photo + sigma[:, None] * normal(photo.shape), effort="fast")

    assert np.median(abs(result.noise_map / sigma - 1)) < 0.2


def test_film_grain_is_removed_from_a_grey_print(photo):
    clean = photo.mean(2)
    noisy = clean + 14 * grain((160, 160, 1), 0.7)[..., 0]

    assert gain(noisy - clean, restored(noisy).values - clean) > 3


def test_a_compressed_noisy_clip_is_denoised(photo, tmp_path):
    clean = np.stack([photo[shift : shift + 64, :96] for shift in range(12)])
    noisy = ts.Dataset(np.uint8((clean + 12 * normal(clean.shape)).clip(0, 255)), "video", fps=25)
    ts.save(tmp_path / "clip.mp4", noisy)
    saved = ts.load(tmp_path / "clip.mp4")

    assert gain(saved.values - clean, ts.restore(saved, effort="fast").values - clean) > 3


def test_wide_blotches_of_colour_are_removed():
    clean = np.broadcast_to(np.linspace(80, 160, 256)[:, None], (256, 256, 3))
    blotches = 5 * grain(clean.shape, 5)
    blotches -= blotches.mean(2, keepdims=True)

    error = restored(clean + blotches + 3 * normal(clean.shape, 1), effort="fast").values - clean

    assert gain(blotches, error) > 5


def test_quiet_air_does_not_hide_the_noise_in_tissue(head):
    noisy, sigma = under_coils(head, 0.05)
    tissue = head > 0.2

    result = restored(noisy, "volume")

    assert gain((noisy - head)[tissue], (result.values - head)[tissue]) > 4
    assert np.median(abs(result.noise_map / sigma - 1)[tissue]) < 0.1
    assert result.noise_sigma == pytest.approx(rms(sigma[tissue]), rel=0.1)
    assert result.noise.traits == ("Rician", "uneven")


def test_nor_does_it_when_half_the_voxels_are_missing(head):
    (noisy, sigma), known = under_coils(head, 0.05), np.random.default_rng(2).random(head.shape) > 0.5

    result = restored(noisy, "volume", observed=known, denoise=True, effort="fast")

    assert result.noise_sigma == pytest.approx(rms(sigma[head > 0.2]), rel=0.2)


def test_a_scan_in_colour_is_denoised(head):
    clean = head[20:60, 30:70, :, None] * [1, 0.8, 0.5]

    result = ts.restore(ts.Dataset(clean + 0.05 * normal(clean.shape), "volume", axes="ijkc"), effort="fast")

    assert result.noise_sigma == pytest.approx(0.05, rel=0.1)
    assert rms(result.values - clean) < 0.025


def test_a_zero_filled_scan_is_denoised(head):
    def doubled(scan):
        waves = np.pad(fft.fftshift(fft.fft2(scan, axes=(0, 1)), (0, 1)), ((24, 24), (24, 24), (0, 0)))
        return 4 * abs(fft.ifft2(fft.ifftshift(waves, (0, 1)), axes=(0, 1)))

    small = head[:48, 30:78]
    clean, noisy = doubled(small), doubled(small + 0.06 * normal((*small.shape, 2)) @ [1, 1j])

    error = restored(noisy, "volume").values - clean

    assert gain((noisy - clean)[clean > 0.2], error[clean > 0.2]) > 3.5


def test_the_floor_of_several_coils_is_removed_unless_the_user_says_no(head):
    noisy = 0.03 * np.sqrt(ncx2.rvs(16, (head / 0.03) ** 2 + 1e-9, random_state=0))
    air, tissue = ndimage.maximum_filter(head, 5) == 0, head > 0.2

    corrected, plain = (
        restored(noisy, "volume", effort="fast", rician=given).values for given in (None, False)
    )

    assert corrected[air].mean() < 0.25 * noisy[air].mean()
    assert corrected[tissue].mean() == pytest.approx(head[tissue].mean(), rel=0.01)
    assert plain[air].mean() == pytest.approx(noisy[air].mean(), rel=0.02)


def test_the_rim_of_a_masked_brain_keeps_its_brightness(head):
    plane = np.ones((3, 3, 1))
    brain = ndimage.binary_erosion(ndimage.binary_fill_holes(head > 0.1, plane), plane, 14)
    rim = brain & ~ndimage.binary_erosion(brain, plane)

    values = restored(brain * (head + 0.05 * normal(head.shape)), "volume").values

    assert values[rim].mean() == pytest.approx(head[rim].mean(), rel=0.005)
    assert rms((values - head)[rim]) < 0.8 * 0.05
    assert not values[~brain].any()


@pytest.mark.parametrize(("size", "side"), [(30, 3), (60, 3), (20, 8), (40, 16)])
def test_an_activation_is_kept_and_does_not_spread(head, size, side):
    base, task = 1000 * head[30:62, 40:72, :8], np.tile(np.repeat([-0.5, 0.5], 10), 4)
    active = np.zeros(base.shape, bool)
    active[12 : 12 + side, 12 : 12 + side, 3:5] = True
    far = ~ndimage.binary_dilation(active, iterations=3)
    noisy = base[..., None] + size * active[..., None] * task + 20 * normal((*base.shape, 80))

    def effect_and_t(series):
        effect = series @ task / (task @ task)
        return effect, effect * np.sqrt(task @ task) / (series - effect[..., None] * task).std(3)

    (before, t_before), (after, t) = effect_and_t(noisy), effect_and_t(restored(noisy, "volume").values)

    assert after[active].mean() == pytest.approx(before[active].mean(), rel=0.1)
    assert np.mean(abs(t[far]) > 3.4) < 0.01
    assert np.median(t[active]) > 2 * np.median(t_before[active])


def test_diffusion_measures_come_out_closer_to_the_truth(head):
    b0, rng = head[24:64, 30:70, :8], np.random.default_rng(0)
    fibres = ndimage.gaussian_filter(rng.normal(size=(*b0.shape, 3)), (4, 4, 4, 0))
    fibres *= np.sqrt(b0.clip(0, 1))[..., None] / np.linalg.norm(fibres, axis=3, keepdims=True)
    tensors = 0.5 * np.eye(3) + fibres[..., None] * fibres[..., None, :]
    directions = rng.normal(size=(24, 3))
    directions = np.r_[np.zeros((2, 3)), directions / np.linalg.norm(directions, axis=1, keepdims=True)]
    design = (directions[:, :, None] * directions[:, None]).reshape(-1, 9)
    clean = b0[..., None] * np.exp(-tensors.reshape(*b0.shape, 9) @ design.T)
    noisy = np.hypot(clean + 0.05 * normal(clean.shape), 0.05 * normal(clean.shape, 1))

    def fa_and_md(series):
        fit = np.log(series[b0 > 0.3].clip(1e-3)) @ np.linalg.pinv(np.c_[-design, np.ones(26)]).T
        axes = np.linalg.eigvalsh(fit[:, :9].reshape(-1, 3, 3))
        return np.array([np.sqrt(1.5 * axes.var(1) / np.square(axes).mean(1)), axes.mean(1)])

    errors = [fa_and_md(each) - fa_and_md(clean) for each in (noisy, restored(noisy, "volume").values)]

    assert gain(errors[0][0], errors[1][0]) > 5
    assert gain(errors[0][1], errors[1][1]) > 5


@pytest.mark.parametrize("mean", [0.7, 10])
def test_photon_counts_keep_their_light_and_beat_any_blur(photo, mean):
    clean = mean * photo.mean(2) / photo.mean()
    counts = np.random.default_rng(0).poisson(clean)

    result = restored(counts.astype(float))

    assert result.values.mean() == pytest.approx(counts.mean(), rel=0.01)
    assert rms(result.values - clean) < min(
        rms(ndimage.gaussian_filter(1.0 * counts, w) - clean) for w in range(1, 6)
    )
    assert np.median(result.noise_map / np.sqrt(clean + 1e-9)) == pytest.approx(1, abs=0.1)


def test_a_few_extreme_pixels_blind_nothing_and_are_kept(photo):
    clean = photo.copy()
    clean[80:83, 80:83] = 1e8
    noisy, dim = clean + 12 * normal(clean.shape), clean < 256

    result = restored(noisy)

    assert result.noise_sigma == pytest.approx(12, rel=0.05)
    assert gain((noisy - clean)[dim], (result.values - clean)[dim]) > 5
    np.testing.assert_allclose(result.values[~dim], 1e8, rtol=1e-5)


@pytest.mark.parametrize(("paper", "ink"), [(255, 0), (30, 220), ((250, 240, 200), (20, 40, 120))])
@pytest.mark.parametrize("size", [9, 14])
def test_text_and_line_art_are_left_alone(paper, ink, size):
    page, rng = Image.new("L" if isinstance(ink, int) else "RGB", (200, 200), paper), np.random.default_rng(0)
    pen = ImageDraw.Draw(page)
    for top in range(0, 200, size + 1):
        pen.text((1, top), "".join(rng.choice(list("tensor studio,"), 70)), ink, ImageFont.load_default(size))
    for ends in rng.integers(200, size=(8, 4)).tolist():
        pen.line(ends, ink)

    result = restored(np.asarray(page))

    assert rms(result.values - np.asarray(page)) < 0.5
    assert result.removed_little


def test_correlated_noise_is_found_between_gaps(photo):
    noisy = photo + 10 * grain(photo.shape, 0.7)
    known = np.random.default_rng(1).random((160, 160)) > 0.05

    result = restored(noisy, observed=known, denoise=True, effort="fast")

    assert result.noise_sigma == pytest.approx(10, rel=0.25)
    assert gain(noisy - photo, result.values - photo) > 3
