"""CT, radiographs and cines, and what the command makes of them."""

import re
from pathlib import Path

import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.data import get_testdata_file

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.errors import FileNotice
from tensorstudio.files import describe
from tests.files.formats.dicom.making import VOXELS, image, series, write
from tests.files.making import frame_times


def head_ct(folder, heights, degrees):
    """Write a CT of a ramp, whose value at any place is known, with the gantry tilted."""
    down = np.array([0, np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    i, j = np.mgrid[:12, :40]
    images = []
    for k, height in enumerate(heights):
        places = [-5, -20, height] + i[..., None] * [1, 0, 0] + j[..., None] * down
        tags = {"SOPClassUID": uid.CTImageStorage, "Modality": "CT", "GantryDetectorTilt": degrees}
        tags |= {"InstanceNumber": k + 1, "ImagePositionPatient": [-5, -20, height], "PixelSpacing": [1, 1]}
        tags["ImageOrientationPatient"] = [1, 0, 0, *down.round(7)]
        images.append(image(np.rint(places @ [10, 20, 30]).astype("i2"), **tags))
    return write(folder, images)


def ramp_error(data):
    """Return the typical error in millimetres of height, away from any padding."""
    voxels = np.moveaxis(np.indices(data.shape), 0, -1)
    errors = data.values - nib.affines.apply_affine(data.affine, voxels) @ [-10, -20, 30]
    return np.abs(errors[:, 15:-15]).max() / 30


@pytest.mark.parametrize("degrees", [0, 18.5, -12])
def test_a_ct_of_two_thicknesses_is_resampled_and_says_so(tmp_path, degrees):
    with pytest.warns(FileNotice, match="resampled"):
        data = ts.load(head_ct(tmp_path, [0, 2, 4, 6, 11, 16, 21], degrees))
    assert data.shape[2] > 7
    assert ramp_error(data) < 0.1


@pytest.mark.parametrize("degrees", [18.5, -12])
def test_a_tilted_ct_lies_where_it_was_scanned(tmp_path, degrees):
    assert ramp_error(ts.load(head_ct(tmp_path, [0, 3, 6, 9, 12], degrees))) < 0.1


def test_a_ct_with_a_lost_file_is_not_taken_for_an_uneven_one(tmp_path):
    (head_ct(tmp_path, [0, 3, 6, 9, 12], 0) / "IM3").unlink()
    with pytest.raises(ts.InputError, match="Files are missing"):
        ts.load(tmp_path)


def test_the_two_scouts_of_a_ct_are_not_stacked():
    folder = Path(get_testdata_file("CT_small.dcm")).parent / "dicomdirtests" / "98892001" / "CT2N"
    assert [each.shape for each in describe(folder)] == [(16, 16, 1)] * 2


def test_a_radiograph_is_shown_and_saved_with_bone_white(tmp_path):
    path = Path(get_testdata_file("CT_small.dcm")).parent / "dicomdirtests" / "77654033" / "CR1" / "6154"
    file = pydicom.dcmread(path)
    assert file.PhotometricInterpretation == "MONOCHROME1"

    data = ts.load(path)
    ts.save(tmp_path / "a.png", data)

    assert np.allclose(data.values, (4095 - file.pixel_array) * 0.684 + 200)
    assert np.corrcoef(ts.load(tmp_path / "a.png").values.flat, file.pixel_array.flat)[0, 1] < -0.999


def flat(pixels, **tags):
    file = image(np.abs(pixels), **tags)
    del file.ImagePositionPatient, file.ImageOrientationPatient
    return file


def test_two_views_of_one_series_are_two_pictures(tmp_path):
    write(tmp_path, [flat(VOXELS[..., k], Modality="DX") for k in range(2)])
    assert [(each.name, each.axes) for each in describe(tmp_path)] == [("1", "yx"), ("1.2", "yx")]


@pytest.mark.parametrize(
    ("tags", "times"),
    [
        ({"FrameTimeVector": [0, 30, 50, 30, 50]}, [0, 30, 80, 110, 160]),
        ({"CineRate": 25}, [0, 40, 80, 120, 160]),
    ],
)
def test_a_cine_is_a_video_however_it_is_timed(tmp_path, tags, times):
    data = ts.load(write(tmp_path / "cine", [flat(VOXELS, **tags)]))
    ts.save(tmp_path / "a.mkv", data)
    assert (data.kind, data.fps) == ("video", pytest.approx(25))
    assert np.array_equal(data.values, np.abs(VOXELS).T)
    assert np.allclose(frame_times(tmp_path / "a.mkv") * 1000, times, atol=1)


def test_the_command_saves_each_kind_in_a_format_that_holds_it(tmp_path):
    write(tmp_path / "scan", series())
    write(tmp_path / "view", [flat(VOXELS[..., 0], Modality="CR")])
    write(tmp_path / "cine", [flat(VOXELS, FrameTime=40)])
    inputs = [str(tmp_path / name) for name in ("scan", "view", "cine")]
    assert (
        main(["restore", *inputs, "-o", str(tmp_path / "out"), "--method=biharmonic", "--missing=0.1"]) == 0
    )
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"scan.nii.gz", "view.tif", "cine.mkv"}


def test_the_command_says_that_it_resampled(tmp_path, capsys):
    folder = head_ct(tmp_path / "ct", [0, 2, 4, 9, 14], 0)
    assert (
        main(["restore", str(folder), "-o", str(tmp_path / "a.nii"), "--method=biharmonic", "--missing=0.1"])
        == 0
    )
    assert re.fullmatch(r"tensorstudio: .*ct: .* resampled onto an even grid.\s+", capsys.readouterr().err)
