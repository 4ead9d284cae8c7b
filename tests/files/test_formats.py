"""What each format says of itself is true, and a format added at run time works like the others."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.files import FORMATS, Format, describe, load_mask, save_mask, stem_of
from tensorstudio.files.formats import result_suffix
from tensorstudio.files.saving import formats_for
from tests.files.making import noise, reloaded, smooth, write_video

WRITTEN = [each for each in FORMATS if each.write]
KINDS = {"y": "image", "t": "video", "i": "volume", "n": "tensor"}


def example(axes, dtype="u1", **fields):
    shape = [{"c": 3, "t": 2}.get(axis, 32) for axis in axes]
    return ts.Dataset(noise(*shape, dtype=dtype), KINDS[axes[0]], axes=axes, **fields)


@pytest.fixture
def text():
    format = Format(
        "Text",
        (".txt.gz",),
        "Pictures",
        lambda path, _: ts.Dataset(np.loadtxt(path, ndmin=2), "image"),
        lambda path, data: np.savetxt(path, data.values),
        axes=("yx",),
        floats=("yx",),
        masks=("image",),
    )
    FORMATS.append(format)
    yield format
    FORMATS.remove(format)


def test_a_new_format_takes_one_row(tmp_path, text):
    data, path = ts.Dataset(np.linspace(-1, 7, 12).reshape(3, 4), "image"), tmp_path / "a.1.txt.gz"
    assert np.array_equal(reloaded(data, path).values, data.values)
    assert [(entry.shape, entry.axes) for entry in describe(path)] == [((3, 4), "yx")]
    assert (stem_of(path), result_suffix(path)) == ("a.1", ".txt.gz")
    assert text in formats_for(data)
    save_mask(tmp_path / "mask.txt.gz", data.values > 2, data)
    assert np.array_equal(load_mask(tmp_path / "mask.txt.gz", data), data.values > 2)
    with pytest.raises(ts.InputError, match="cannot be written as Text"):
        ts.save(tmp_path / "b.txt.gz", example("yxc"))
    with pytest.raises(ts.InputError, match="frames and scale"):
        ts.load(path, scale=0.5)


@pytest.mark.filterwarnings("ignore::tensorstudio.errors.FileNotice")
@pytest.mark.parametrize("format", WRITTEN, ids=lambda format: format.name)
def test_the_abilities_are_true(tmp_path, format):
    def after_saving(data):
        ts.save(path := tmp_path / f"a{format.suffixes[0]}", data, overwrite=True)
        return ts.load(path)

    def survives(data):
        return np.array_equal(after_saving(data).values, data.values)

    axes = next((each for each in format.axes if "c" in each), format.axes[0])
    assert survives(example(axes, bits=8)) == format.exact
    if axes[0] != "i":
        assert survives(example(axes, "u2")) == (format.exact and format.bits == 16)
    for each in {axes, format.axes[0]}:
        floats = example(each).with_values(example(each).values / 7 - 3)
        floats = ts.Dataset(floats.values, floats.kind, axes=each)
        assert survives(floats) == format.keeps_floats(floats)
    if axes[0] != "i":
        clear = example(axes, metadata={"alpha": (noise(*example(axes).grid) > 99) * np.uint8(255)})
        assert (after_saving(clear).alpha is not None) == format.alpha


@pytest.mark.parametrize(
    "format", [each for each in WRITTEN if "tyxc" in each.axes], ids=lambda each: each.name
)
def test_a_format_keeps_sound_if_it_says_so(tmp_path, format):
    clip = ts.load(write_video(tmp_path / "source.mkv", smooth(), sound="aac"))
    assert ("sound" in reloaded(clip, tmp_path / f"a{format.suffixes[0]}").metadata) == format.sound


@pytest.mark.parametrize("ending", [".jpg", ".tif", ".heic"])
@pytest.mark.parametrize("true", [".png", ".tif", ".webp", ".bmp"])
def test_a_picture_under_another_pictures_ending_opens(tmp_path, true, ending):
    ts.save(tmp_path / f"a{true}", data := example("yxc"))
    assert np.array_equal(
        ts.load((tmp_path / f"a{true}").rename(tmp_path / f"b{ending}")).values, data.values
    )


@pytest.mark.parametrize(
    ("source", "suffix"),
    [("a.JPG", ".png"), ("a.TIFF", ".tiff"), ("a.nii", ".nii"), ("a.mts", ".mp4"), ("a.nhdr", ".nrrd")],
)
def test_a_result_takes_its_sources_ending_where_that_loses_nothing_more(source, suffix):
    assert result_suffix(Path(source)) == suffix


@pytest.mark.parametrize("format", WRITTEN, ids=lambda format: format.name)
def test_every_ending_is_written_and_read(tmp_path, format):
    data = example(format.axes[0])
    for number, suffix in enumerate(format.suffixes):
        assert reloaded(data, tmp_path / f"{number}{suffix}").grid == data.grid


def test_the_table_loads_no_formats_library():
    code = "import sys, tensorstudio.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"av", "nibabel", "PIL", "pydicom", "tifffile", "scipy", "h5py", "nrrd"} & set(loaded)
