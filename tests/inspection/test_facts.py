from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from PIL import ExifTags, Image

import tensorstudio as ts
from tensorstudio.inspection.facts import b_value, header, summary


def test_a_scan_tells_its_size_tr_and_orientation(scan, turn):
    data, image = scan(np.zeros((4, 5, 6, 3)), turn, units=("mm", "msec"), step=2500)
    *facts, orientation = summary(data)
    assert facts == ["4×5×6 scan, 3 volumes", "1.5×2×3 mm", "TR 2.5 s"]
    assert orientation[:3] == "".join(nib.aff2axcodes(image.affine))
    assert ("oblique" in orientation) == (np.count_nonzero(turn) > 3)
    fields = dict(header(data)["NIfTI header"])
    assert list(fields) == list(image.header)
    assert (fields["datatype"], fields["xyzt_units"]) == ("16 (float32)", "mm, msec")


@pytest.mark.parametrize("suffix", [".nrrd", ".nii"])
def test_a_tr_that_the_file_does_not_give_is_not_made_up(scan, tmp_path, suffix):
    data, _ = scan(np.zeros((4, 5, 6, 3)), np.eye(3), units=("mm", "unknown"))
    ts.save(tmp_path / f"again{suffix}", data)
    assert not [each for each in summary(ts.load(tmp_path / f"again{suffix}")) if "TR" in each]


def test_each_volume_has_its_b_value():
    data = ts.Dataset(np.zeros((2, 2, 2, 2)), "volume")
    assert b_value(data, (0, 0, 0, 1)) == ""
    assert b_value(replace(data, metadata={"bval": np.array([0, 1000.0])}), (0, 0, 0, 1)) == "b = 1000 s/mm²"


def test_a_photo_tells_its_camera_and_a_clip_its_length(tmp_path):
    exif, tags = Image.Exif(), ExifTags.Base
    exif[tags.Model] = "Pocket 3"
    exif[ExifTags.IFD.Exif] = {tags.ISOSpeedRatings: 3200, tags.ExposureTime: 1 / 15, tags.FNumber: 1.8}
    Image.new("RGB", (8, 6)).save(tmp_path / "night.jpg", exif=exif)
    photo = ts.load(tmp_path / "night.jpg")
    assert summary(photo) == ["8×6 RGB, 8-bit", "Pocket 3", "ISO 3200", "1/15 s", "f/1.8"]
    assert ("Model", "Pocket 3") in header(photo)["EXIF"]
    assert summary(ts.Dataset(np.zeros((50, 6, 8)), "video", fps=25))[1:] == ["25 frames/s", "2.0 s"]
