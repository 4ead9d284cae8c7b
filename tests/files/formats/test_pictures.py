import io
import struct
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

import tensorstudio as ts
from tensorstudio.errors import FileNotice
from tests.files.making import SRGB, STORED, camera_exif, cut, noise, reloaded, smooth, write_png16


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".jpg"])
def test_every_orientation_loads_upright_and_is_not_applied_twice(tmp_path, suffix, orientation):
    picture, path = smooth()[0], tmp_path / f"a{suffix}"
    stored = Image.fromarray(STORED[orientation](picture))
    options = {".webp": {"lossless": True}, ".jpg": {"quality": 98}}.get(suffix, {})
    stored.save(path, exif=camera_exif(orientation).tobytes(), **options)

    data = ts.load(path)

    for each in (data, reloaded(data, path)):
        assert np.abs(each.values - picture).mean() <= (1.5 if suffix == ".jpg" else 0)


@pytest.mark.parametrize("source", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("target", [".jpg", ".png", ".webp", ".tif"])
def test_profile_and_exif_survive_with_the_source_gone(tmp_path, source, target):
    path = tmp_path / f"a{source}"
    Image.fromarray(smooth()[0]).save(path, exif=camera_exif(6).tobytes(), icc_profile=SRGB)
    data = ts.load(path)
    path.unlink()

    ts.save(tmp_path / f"b{target}", data)

    with Image.open(tmp_path / f"b{target}") as saved:
        exif = saved.getexif()
        assert saved.info["icc_profile"] == SRGB
        assert (exif[0x010F], exif[0x010E], exif.get(0x0112, 1)) == ("Maker", "A harbour", 1)
        assert exif.get_ifd(0x8769) == {0x9003: "2020:01:02 03:04:05", 0x829A: 1 / 250}
        assert exif.get_ifd(0x8825) == {1: "N"}


def test_the_thumbnail_of_the_unrepaired_picture_is_not_passed_on(tmp_path):
    thumbnail = b"\xff\xd8the old picture\xff\xd9"
    first = struct.pack("<HHHI4sI", 1, 0x010F, 2, 4, b"Mak\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x0201, 4, 1, 56, 0x0202, 4, 1, len(thumbnail), 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail
    Image.fromarray(smooth()[0]).save(tmp_path / "a.jpg", exif=exif)

    ts.save(tmp_path / "b.jpg", ts.load(tmp_path / "a.jpg"))

    saved = (tmp_path / "b.jpg").read_bytes()
    assert b"Mak" in saved
    assert b"the old picture" not in saved


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_are_kept_with_alpha_and_exif(tmp_path, channels, suffix):
    pixels = noise(5, 7, channels, dtype="u2")
    write_png16(tmp_path / "a.png", STORED[6](pixels), b"eXIf" + camera_exif(6).tobytes()[6:])

    data = reloaded(ts.load(tmp_path / "a.png"), tmp_path / f"b{suffix}")

    assert data.bits == 16
    assert np.array_equal(np.dstack([data.values, data.metadata.get("alpha", pixels[..., :0])]), pixels)
    assert b"2020:01:02" in data.metadata["exif"]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".bmp"])
def test_alpha_and_the_colours_under_it_are_kept(tmp_path, suffix):
    pixels = noise(5, 7, 4)
    pixels[0, :, 3] = 0
    Image.fromarray(pixels).save(tmp_path / "a.png")

    ts.save(tmp_path / f"b{suffix}", ts.load(tmp_path / "a.png"))

    with Image.open(tmp_path / f"b{suffix}") as saved:
        assert np.array_equal(saved, pixels)


@pytest.mark.parametrize(("mode", "key"), [("L", 0), ("RGB", (0, 0, 0)), ("P", 0), ("I;16", 0), ("1", 0)])
def test_a_transparent_colour_becomes_alpha(tmp_path, mode, key):
    shown = np.eye(4, dtype=bool)
    Image.fromarray(shown * np.uint8(255)).convert(mode).save(tmp_path / "a.png", transparency=key)

    data = reloaded(ts.load(tmp_path / "a.png"), tmp_path / "b.png")

    assert np.array_equal(data.metadata["alpha"] > 0, shown)


def test_a_transparent_colour_of_a_deep_picture_becomes_alpha(tmp_path):
    pixels = noise(4, 4, 3, dtype="u2")
    write_png16(tmp_path / "a.png", pixels, b"tRNS" + pixels[1, 2].astype(">u2").tobytes())
    data = ts.load(tmp_path / "a.png")
    assert np.array_equal(data.values, pixels)
    assert np.argwhere(data.metadata["alpha"] == 0).tolist() == [[1, 2]]


def test_jpeg_does_not_reveal_what_alpha_hid(tmp_path):
    Image.fromarray(np.dstack([noise(8, 8, 3), np.zeros((8, 8), "u1")])).save(tmp_path / "a.png")
    assert (reloaded(ts.load(tmp_path / "a.png"), tmp_path / "b.jpg").values == 255).all()


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_jpeg_saved_again_barely_changes(tmp_path, orientation, mode):
    photo = Image.fromarray(ts.sample("astronaut").values[:96, :128].astype("u1")).convert(mode)
    photo.save(tmp_path / "a.jpg", quality=70, exif=camera_exif(orientation))
    data = ts.load(tmp_path / "a.jpg")

    again = reloaded(data, tmp_path / "b.jpg")

    with Image.open(tmp_path / "a.jpg") as source, Image.open(tmp_path / "b.jpg") as saved:
        for number, table in source.quantization.items():
            turned = np.reshape(saved.quantization[number], (8, 8))
            assert (turned.T if orientation == 6 else turned).ravel().tolist() == list(table)
    assert np.abs(again.values - data.values).mean() < 0.6


def ink_profile():
    """Return a CMYK profile in which only black ink counts, and paper is a middle grey."""
    lightness = [(0 if corner % 2 else 128, 128, 128) for corner in range(16)]
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + identity + ramp * 4 + np.uint8(lightness).tobytes() + ramp * 3
    header = struct.pack(">I4xI4s4s4s12x4s88x", 144 + len(table), 2 << 24, b"prtr", b"CMYK", b"Lab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_is_converted_by_its_profile_which_is_then_dropped(tmp_path, suffix):
    ImageCms.getOpenProfile(io.BytesIO(ink_profile()))
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(tmp_path / f"a{suffix}", icc_profile=ink_profile())

    data = ts.load(tmp_path / f"a{suffix}")
    ts.save(tmp_path / "b.png", data)

    assert np.abs(data.values - 119).max() <= 2  # L* = 50 in sRGB.
    with Image.open(tmp_path / "b.png") as saved:
        assert "icc_profile" not in saved.info


def test_a_camera_preview_is_not_a_frame(tmp_path):
    picture = Image.fromarray(smooth()[0])
    picture.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[picture.reduce(2)])
    assert ts.load(tmp_path / "a.jpg").shape == (32, 48, 3)


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_an_animation_keeps_its_frames_and_their_durations(tmp_path, suffix):
    clip, path = noise(4, 6, 8, 3) // 128 * 255, tmp_path / f"a{suffix}"
    frames = [Image.fromarray(frame) for frame in clip]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=[40, 80, 40, 40], lossless=True)

    for data in (ts.load(path), reloaded(ts.load(path), tmp_path / f"b{suffix}")):
        assert (data.kind, data.fps) == ("video", 20)
        assert np.array_equal(data.values, clip)
        assert np.allclose(data.metadata["times"], [0, 0.04, 0.12, 0.16, 0.2])
    assert np.array_equal(ts.load(path, frames=(1, 3)).values, clip[1:3])


def test_a_gif_keeps_256_colours_and_its_transparency(tmp_path):
    picture = Image.fromarray(np.arange(256, dtype="u1").reshape(16, 16))
    picture.putpalette(noise(256, 3).tobytes())
    picture.save(tmp_path / "a.gif", transparency=7)
    data = ts.load(tmp_path / "a.gif")

    again = reloaded(data, tmp_path / "b.gif")

    shown = np.asarray(picture) != 7
    assert np.array_equal(again.metadata["alpha"] > 0, shown)
    assert np.array_equal(again.values[shown], noise(256, 3)[shown.ravel()])


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        ([-1, 0.4, 127.6, 270], [0, 0, 128, 255]),
        ([-0.02, 0.2, 1, 1.05], [0, 51, 255, 255]),
        ([0, 7, 1000, 4000], [0, 7, 1000, 4000]),
        ([-3e-9, -1e-9, 1e-9, 3e-9], [0, 21845, 43690, 65535]),
        ([0, 0, 0, 0], [0, 0, 0, 0]),
    ],
)
@pytest.mark.filterwarnings("ignore::tensorstudio.errors.FileNotice")
def test_floats_become_whole_numbers_without_wrapping(tmp_path, values, stored):
    data = ts.Dataset(np.array([values], float), "image")
    assert reloaded(data, tmp_path / "a.png").values.tolist() == [stored]


def test_missing_values_are_never_written_as_black(tmp_path):
    data = ts.Dataset(noise(2, 2), "image").with_values(np.array([[1, np.nan], [2, 3]]))
    with pytest.raises(ts.InputError, match=r"a\.png.*NaN.*\.tif"):
        ts.save(tmp_path / "a.png", data)
    assert np.array_equal(reloaded(data, tmp_path / "a.tif").values, data.values, equal_nan=True)


@pytest.mark.parametrize(("format", "name"), [("JPEG", "a.png"), ("PNG", "a.tif"), ("TIFF", "a.jpg")])
def test_a_picture_with_the_wrong_ending_opens(tmp_path, format, name):
    Image.new("L", (8, 8), 77).save(tmp_path / name, format)
    assert (ts.load(tmp_path / name).values == 77).all()


@pytest.mark.parametrize("keep", [0, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.webp", "a.gif", "a.tif"])
def test_a_cut_picture_is_refused(tmp_path, name, keep):
    Image.fromarray(noise(32, 32, 3)).save(tmp_path / name)
    cut(tmp_path / name, keep)
    with pytest.raises(ts.InputError, match=name):
        ts.load(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.gif"])
def test_an_animation_cut_anywhere_is_refused(tmp_path, name):
    frames = [Image.fromarray(frame) for frame in noise(3, 2, 2, 3)]
    frames[0].save(tmp_path / name, save_all=True, append_images=frames[1:], lossless=True)
    whole = (tmp_path / name).read_bytes()
    for length in range(1, len(whole) - 20):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(ts.InputError, match=name):
            ts.load(tmp_path / name)


def test_loading_a_png_imports_nothing_heavy(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    script = "import sys, tensorstudio; tensorstudio.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.png"], text=True).split()
    assert not {"av", "h5py", "imagecodecs", "nibabel", "pydicom", "scipy", "tifffile"} & set(modules)


def test_a_colour_ppm_keeps_its_sixteen_bits(tmp_path):
    pixels = noise(5, 7, 3, dtype="u2")
    (tmp_path / "a.ppm").write_bytes(b"P6\n7 5\n65535\n" + pixels.astype(">u2").tobytes())
    assert np.array_equal(ts.load(tmp_path / "a.ppm").values, pixels)


def test_a_png_cut_after_its_pixels_is_refused(tmp_path):
    Image.fromarray(noise(5, 7)).save(path := tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ts.InputError, match="cut short"):
        ts.load(path)


@pytest.mark.parametrize(("bulk", "spot"), [(200, 500), (255, 300), (0.9, 1.8), (200, -200), (3000, -1000)])
def test_floats_beyond_the_usual_range_are_stretched_and_not_clipped(tmp_path, bulk, spot):
    values = np.linspace(bulk / 4, bulk, 400).reshape(20, 20)
    values[10, 10] = spot
    with pytest.warns(FileNotice, match="stretched"):
        again = reloaded(ts.Dataset(values, "image"), tmp_path / "a.png")
    above_black = values - min(spot, 0)
    assert np.allclose(again.values / 65535, above_black / above_black.max(), atol=1e-4)


def test_an_overshoot_leaves_the_scale_alone_and_is_mentioned(tmp_path):
    with pytest.warns(FileNotice, match="from -3 to 262, were clipped to 0 and 255"):
        again = reloaded(ts.Dataset(np.array([[-3.0, 100, 262]]), "image"), tmp_path / "a.png")
    assert again.values.tolist() == [[0, 100, 255]]


@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".bmp", ".gif", ".png"])
def test_twelve_bits_in_sixteen_fill_eight_and_stay_as_they_are_in_sixteen(tmp_path, dtype, suffix):
    values = np.linspace(0, 4095, 1024).round().reshape(32, 32)
    again = reloaded(ts.Dataset(values.astype(dtype), "image"), tmp_path / f"a{suffix}")
    expected, tolerance = (values, 0) if suffix == ".png" else (values * 255 / 4095, 2)
    assert np.abs(np.atleast_3d(again.values)[..., 0] - expected).max() <= tolerance


def test_a_phones_heic_is_upright_and_keeps_its_notes(tmp_path):
    picture = smooth(1, 64, 96)[0]
    heif = pillow_heif.from_pillow(Image.fromarray(STORED[6](picture)))
    heif.add_from_pillow(Image.new("RGB", (64, 64)))
    heif.save(tmp_path / "a.HEIC", quality=95, exif=camera_exif(6).tobytes(), icc_profile=SRGB)

    data = ts.load(tmp_path / "a.HEIC")
    ts.save(tmp_path / "b.png", data)

    assert np.abs(data.values - picture).mean() < 2
    with Image.open(tmp_path / "b.png") as saved:
        assert (saved.info["icc_profile"], saved.getexif()[0x010F]) == (SRGB, "Maker")
        assert saved.getexif().get(0x0112, 1) == 1


def test_a_heic_of_ten_bits_is_not_cut_to_eight(tmp_path):
    ramp = np.broadcast_to(np.linspace(20000, 24000, 64).astype("u2")[:, None], (64, 64, 3))
    heif = pillow_heif.from_bytes("RGB;16", (64, 64), ramp.tobytes())
    heif.save(tmp_path / "a.heic", quality=-1, chroma=444)
    data = ts.load(tmp_path / "a.heic")
    assert data.bits == 16 and np.abs(data.values - ramp).max() < 100
