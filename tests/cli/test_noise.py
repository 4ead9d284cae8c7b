"""The flags that overrule the noise, and the files and the line that tell of it."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import tifffile

import tensorstudio as ts
from tensorstudio.files import save_mask

AFFINE = np.array([[0, 2, 0, -9], [-2, 0, 0, 4], [0, 0, 3, 7], [0, 0, 0, 1.0]])


def noisy(shape, level=128, sigma=10):
    return level + np.random.default_rng(0).normal(0, sigma, shape)


@pytest.fixture
def photo():
    ts.save("noisy.png", ts.Dataset(np.uint8(noisy((40, 48, 3))), "image"))
    return ts.load("noisy.png")


@pytest.fixture
def clip():
    ts.save("clip.mkv", ts.Dataset(np.uint8(noisy((8, 24, 32))), "video", fps=10))
    return ts.load("clip.mkv")


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--noise-sigma 4", {"noise_sigma": 4}),
        ("--noise-patch 0,20,8,40", {"noise_patch": (0, 20, 8, 40)}),
        ("--strength 0.5 --colour-strength 2", {"strength": 0.5, "colour_strength": 2}),
        ("--method btc --noise-sigma 9", {"method": "btc", "noise_sigma": 9}),
    ],
)
def test_the_flags_give_what_python_gives_and_say_so(command, photo, flags, settings):
    done, expected = command(f"restore noisy.png -o out.npy {flags}"), ts.restore(photo, **settings)
    np.testing.assert_array_equal(np.load("out.npy"), expected.values)
    assert f"noise σ {expected.noise_sigma:.3g}" in done.out and " RMS" in done.out
    assert "PSNR" not in done.out and "If you see noise" not in done.out


def test_rician_bias_is_removed_or_left_as_told(command):
    real, imaginary = noisy((2, 20, 20, 12), level=0)
    ts.save("air.nii", ts.Dataset(np.hypot(real + 10, imaginary), "volume", AFFINE))
    for flag in ("rician", "no-rician"):
        assert command(f"restore air.nii -o {flag}.nii --{flag} --noise-sigma 10").code == 0
    assert ts.load("rician.nii").values.mean() < 12.5 < 15 < ts.load("no-rician.nii").values.mean()


def test_a_run_that_removes_nothing_names_the_flags(command):
    ts.save("flat.png", ts.Dataset(np.full((24, 24), 90, np.uint8), "image"))
    said = command("restore flat.png -o out.png").out
    assert all(each in said for each in ("found no noise", "--noise-sigma", "--noise-patch", "--roi"))
    assert "--noise-patch" not in command("restore flat.png -o btc.png --method btc").out


def test_a_series_gets_one_volume_of_noise_and_a_signed_residual(command):
    given = np.int16(noisy((16, 18, 8, 6), level=300))
    nib.save(nib.Nifti1Image(given, AFFINE), "dwi.nii.gz")
    Path("dwi.bval").write_text("0 1000 1000 1000 1000 1000")
    brain = np.zeros(given.shape[:3], np.uint8)
    brain[2:14, 2:16] = 1
    nib.save(nib.Nifti1Image(brain, AFFINE), "brain.nii.gz")
    line = "restore dwi.nii.gz -o out.nii --roi brain.nii.gz --save-noise s.nii.gz --save-residual r.nii"
    assert command(line).code == 0
    sigma, residual, out = map(nib.load, ("s.nii.gz", "r.nii", "out.nii"))
    assert sigma.shape == brain.shape and np.allclose(sigma.affine, AFFINE)
    assert np.median(sigma.get_fdata()[brain > 0]) == pytest.approx(10, rel=0.2)
    np.testing.assert_allclose(residual.get_fdata(), given - out.get_fdata(), atol=1e-4)
    assert not residual.get_fdata()[brain == 0].any() and residual.get_fdata()[brain > 0].std() > 7
    assert sorted(path.name for path in Path().glob("*.bval")) == ["dwi.bval", "out.bval"]


def test_a_colour_picture_from_imagej_has_a_residual_too(command, photo):
    tifffile.imwrite("fiji.tif", np.uint8(photo.values), imagej=True)
    assert command("restore fiji.tif -o out.npy --save-residual r.tif").code == 0
    np.testing.assert_array_equal(tifffile.imread("r.tif"), photo.values - np.load("out.npy"))


def test_many_inputs_get_their_files_beside_their_results(command, photo):
    line = "restore noisy.png a.png -o out --save-noise npy --save-residual tif"
    assert command(line).code == 0
    result = ts.restore(photo)
    np.testing.assert_allclose(np.load("out/noisy-noise.npy"), result.noise_map)
    np.testing.assert_array_equal(ts.load("out/noisy-residual.tif").values, photo.values - result.values)
    for name in ("a.png", "noisy.png"):
        Path("out", name).unlink()
    again = command(line)
    assert again.code == 2 and "--overwrite" in again.err
    assert command(line, "--overwrite").code == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.png -o o.png --save-residual r.png", "true values"),
        ("a.png -o o.png --save-noise png", "true values"),
        ("a.png -o o.png --save-noise n.nii.gz", ".tif"),
        ("a.png b.png -o o --save-noise n.tif", "just an ending"),
        ("a.png -o o.tif --save-noise o.tif", "both"),
        ("a.png -o b.png --roi b.png --overwrite", "replace the input"),
        ("a.png -o o.png --roi none.png", "no such file"),
        ("a.png -o o.png --missing 0.2 --save-noise n.tif", "--denoise"),
        ("a.png -o o.png --noise-patch 0,10", "a start and a stop"),
    ],
)
def test_what_cannot_be_done_is_refused_with_nothing_written(command, line, cause):
    done = command(f"restore {line}")
    assert done.code and cause in done.err
    assert sorted(path.name for path in Path().rglob("*.*")) == ["a.png", "b.png"]


def test_a_video_in_runs_of_frames_keeps_to_a_mask_and_tells_of_its_noise(command, clip):
    roi = np.zeros(clip.shape, bool)
    roi[:2, :, :20] = True
    save_mask("roi.tif", roi, clip)
    done = command("restore clip.mkv -o out.mkv --chunk 4 --roi roi.tif --noise-sigma 10")
    assert "4 at a time" in done.out and "noise σ 10" in done.out, done.err
    out = ts.load("out.mkv").values
    assert (out == clip.values)[~roi].all() and out[roi].std() < 5


@pytest.mark.parametrize("flag", ["--save-noise tif", "--save-residual npy", "--noise-patch 0,1,0,20,0,20"])
def test_what_needs_all_the_frames_says_how_to_have_them(command, clip, flag):
    assert "--chunk 0" in command(f"restore clip.mkv -o out.mkv --chunk 4 {flag}").err
    assert command(f"restore clip.mkv -o out.mkv --chunk 0 --effort fast {flag}").code == 0
