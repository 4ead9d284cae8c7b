import nibabel as nib
import numpy as np
import pytest
import tifffile
from PIL import Image

import tensorstudio as ts
from tensorstudio.files.masks import load_mask, mask_formats, save_mask
from tests.files.making import noise, write_video

PHOTO = ts.Dataset(noise(32, 48, 3), "image")
STROKE = np.zeros((32, 48), bool)
STROKE[5:14, 7:30] = True
AFFINE = np.array([[-2, 0, 0, 30], [0, 1.5, 0, -20], [0, 0, 3, 5], [0, 0, 0, 1]])
DATASETS = [
    PHOTO,
    ts.Dataset(noise(4, 3, dtype="u2"), "image"),
    ts.Dataset(noise(3, 4, 3), "video"),
    ts.Dataset(noise(3, 3, 3, 3), "video"),
    ts.Dataset(noise(4, 5, 3), "volume", AFFINE),
    ts.Dataset(noise(4, 5, 6, 3), "volume", AFFINE),
    ts.Dataset(noise(4, 5, 6, 3), "volume", AFFINE, axes="ijkc"),
    ts.Dataset(noise(4, 5, 6, 1), "volume"),
    ts.Dataset(noise(4, 5, 3)),
    ts.Dataset(noise(7)),
]


@pytest.mark.parametrize("like", DATASETS, ids=lambda data: data.axes)
@pytest.mark.parametrize("whole_pixels", [False, True])
def test_every_mask_comes_back_exactly(tmp_path, like, whole_pixels):
    missing = noise(*like.shape) > 150
    missing = np.broadcast_to(missing[..., :1], like.shape) if whole_pixels else missing
    for format in mask_formats(like):
        save_mask(tmp_path / f"a{format.suffixes[0]}", missing, like)
        assert np.array_equal(load_mask(tmp_path / f"a{format.suffixes[0]}", like), missing), format.name


@pytest.mark.parametrize(
    ("name", "paint", "background"),
    [
        ("white.png", 255, 0),
        ("labels.png", 1, 0),
        ("red.png", (255, 0, 0), (0, 0, 0)),
        ("opaque.png", (255, 255, 255, 255), (0, 0, 0, 255)),
        ("white on nothing.png", (255, 255, 255, 255), (255, 255, 255, 0)),
        ("black on nothing.png", (0, 0, 0, 255), (255, 255, 255, 0)),
        ("glaze.png", (0, 0, 255, 90), (0, 0, 0, 0)),
        ("white.jpg", 255, 0),
        ("red.jpg", (255, 0, 0), (0, 0, 0)),
        ("white.webp", 255, 0),
        ("green.gif", (0, 128, 0), (0, 0, 0)),
    ],
)
def test_a_mask_marks_what_was_painted(tmp_path, name, paint, background):
    pixels = np.where(STROKE[..., None], paint, background).astype("u1").squeeze()
    Image.fromarray(pixels).save(tmp_path / name)
    assert np.array_equal(load_mask(tmp_path / name, PHOTO), np.dstack([STROKE] * 3))


def test_a_palette_mask_goes_by_colour_and_not_by_index(tmp_path):
    picture = Image.fromarray((~STROKE).astype("u1"))
    picture.putpalette([255, 255, 255, 0, 0, 0])
    picture.save(tmp_path / "a.png")
    assert np.array_equal(load_mask(tmp_path / "a.png", PHOTO)[..., 0], STROKE)


def test_holes_erased_in_the_photograph_are_the_mask(tmp_path):
    Image.fromarray(np.dstack([noise(32, 48, 3), ~STROKE * np.uint8(255)])).save(tmp_path / "a.png")
    assert np.array_equal(load_mask(tmp_path / "a.png", PHOTO)[..., 0], STROKE)


def test_one_picture_serves_every_frame_and_can_be_saved(tmp_path):
    clip = ts.Dataset(noise(4, 32, 48, 3), "video")
    missing = np.broadcast_to(STROKE[..., None], clip.shape)
    save_mask(tmp_path / "a.png", missing, clip)
    with Image.open(tmp_path / "a.png") as saved:
        assert np.array_equal(saved, STROKE * 255)
    assert np.array_equal(load_mask(tmp_path / "a.png", clip), missing)
    with pytest.raises(ts.InputError, match=r"\.tif"):
        save_mask(tmp_path / "b.png", noise(*clip.shape) > 9, clip)


def test_a_compressed_video_can_be_the_mask(tmp_path):
    missing = np.stack([np.dstack([np.roll(STROKE, 3 * t, 1)] * 3) for t in range(4)])
    path = write_video(tmp_path / "a.mp4", missing * np.uint8(255), lossy=True)
    assert np.array_equal(load_mask(path, ts.Dataset(noise(*missing.shape), "video")), missing)
    run = ts.Dataset(noise(*missing[1:3].shape), "video")
    assert np.array_equal(load_mask(path, run, frames=(1, 3)), missing[1:3])


@pytest.mark.parametrize("turn", [[[0, -1], [1, 1], [2, 1]], [[2, 1], [0, -1], [1, -1]]])
def test_a_scan_mask_in_another_voxel_order_marks_the_same_anatomy(tmp_path, turn):
    marks, series = noise(4, 5, 6) > 150, ts.Dataset(noise(4, 5, 6, 2), "volume", AFFINE)
    nib.save(nib.Nifti1Image(marks.astype("u1"), AFFINE).as_reoriented(np.array(turn)), tmp_path / "a.nii")
    assert np.array_equal(load_mask(tmp_path / "a.nii", series), np.stack([marks] * 2, -1))


def test_a_scan_mask_with_no_geometry_goes_by_voxel_and_a_displaced_one_is_refused(tmp_path):
    marks, scan = noise(4, 5, 6) > 150, ts.Dataset(noise(4, 5, 6), "volume", AFFINE)
    nib.save(nib.Nifti1Image(np.where(marks, 1, np.nan), np.eye(4)), tmp_path / "a.nii")
    assert np.array_equal(load_mask(tmp_path / "a.nii", scan), marks)
    nib.save(nib.Nifti1Image(marks.astype("u1"), AFFINE + 9 * np.eye(4, k=3)), tmp_path / "a.nii")
    with pytest.raises(ts.InputError, match="elsewhere in space"):
        load_mask(tmp_path / "a.nii", scan)


@pytest.mark.parametrize("axes", ["xy", "cxy", "xyt"])
@pytest.mark.parametrize("whole_pixels", [False, True])
def test_the_mask_of_a_reordered_array_is_in_the_order_of_its_file(tmp_path, axes, whole_pixels):
    stored = noise(*[3] * len(axes))
    if whole_pixels:
        stored = np.broadcast_to(stored[:1], stored.shape)
    np.save(tmp_path / "data.npy", stored)
    like = ts.load(tmp_path / "data.npy", axes=axes)

    save_mask(tmp_path / "a.npy", like.values > 150, like)

    assert np.array_equal(np.load(tmp_path / "a.npy"), stored > 150)
    assert np.array_equal(load_mask(tmp_path / "a.npy", like), like.values > 150)


def test_a_wrong_shape_or_a_lossy_format_is_refused(tmp_path):
    Image.fromarray(STROKE.T).save(tmp_path / "a.png")
    with pytest.raises(ts.InputError, match=r"a\.png is 48×32, but the data is 32×48"):
        load_mask(tmp_path / "a.png", PHOTO)
    with pytest.raises(ts.InputError, match=r"a\.jpg.*exactly"):
        save_mask(tmp_path / "a.jpg", STROKE, PHOTO)


def test_a_mask_without_colour_is_in_the_order_of_its_array_too(tmp_path):
    marks = noise(4, 4, 4) > 150  # (y, x, t), as MATLAB has it.
    np.save(tmp_path / "clip.npy", noise(4, 4, 3, 4))
    np.save(tmp_path / "mask.npy", marks)
    missing = load_mask(tmp_path / "mask.npy", ts.load(tmp_path / "clip.npy", axes="yxct"))
    assert np.array_equal(missing[..., 0], marks.transpose(2, 0, 1))


def test_a_stack_of_pages_masks_the_same_voxels_of_a_hyperstack(tmp_path):
    marks = noise(5, 5, 5) > 150
    series = np.stack([marks, marks]).astype("u1")
    tifffile.imwrite(tmp_path / "series.tif", series, imagej=True, metadata={"axes": "TZYX"})
    tifffile.imwrite(tmp_path / "mask.tif", marks.astype("u1"))
    like = ts.load(tmp_path / "series.tif")
    assert np.array_equal(load_mask(tmp_path / "mask.tif", like), like.values == 1)


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (STROKE, {}),
        (STROKE * np.uint8(255), {"imagej": True, "photometric": "miniswhite"}),
        (~STROKE, {"photometric": "miniswhite", "metadata": None}),  # As a paint program's: it shows white.
    ],
)
def test_a_min_is_white_mask_marks_what_its_maker_meant(tmp_path, stored, options):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    assert np.array_equal(load_mask(tmp_path / "a.tif", PHOTO)[..., 0], STROKE)


def test_a_stack_of_booleans_marks_what_is_true(tmp_path):
    marks = noise(5, 6, 7) > 150
    tifffile.imwrite(tmp_path / "a.tif", marks)
    assert np.array_equal(load_mask(tmp_path / "a.tif", ts.Dataset(noise(5, 6, 7), "video")), marks)
