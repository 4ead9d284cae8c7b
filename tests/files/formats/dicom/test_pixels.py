"""However a series stores its pixels, they come out as the values that were put in."""

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate

import tensorstudio as ts
from tests.files.formats.dicom.making import VOXELS, assert_is_the_scan, item, series, write


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian]
)
@pytest.mark.parametrize("signed", [0, 1])
@pytest.mark.parametrize(("stored", "allocated"), [(8, 8), (10, 16), (12, 16), (14, 16), (16, 16)])
def test_the_sign_is_read_and_spare_bits_are_not(tmp_path, syntax, signed, stored, allocated):
    words = np.random.default_rng(0).integers(2**allocated, size=VOXELS.shape)
    values = words % 2**stored
    values -= signed * 2**stored * (values >> (stored - 1))
    dtype = f"{'<' if syntax.is_little_endian else '>'}u{allocated // 8}"
    for k, each in enumerate(series()):
        each.BitsAllocated, each.BitsStored, each.HighBit = allocated, stored, stored - 1
        each.PixelRepresentation, each.file_meta.TransferSyntaxUID = signed, syntax
        each.add_new("PixelData", "OB" if allocated == 8 else "OW", words[..., k].T.astype(dtype).tobytes())
        pydicom.dcmwrite(tmp_path / f"{k}.dcm", each, enforce_file_format=True)
    assert_is_the_scan(ts.load(tmp_path), values)


def test_colour_slices_of_sixteen_bits_open(tmp_path):
    images = series()
    for each in images:
        each.set_pixel_data(np.full((4, 6, 3), (256, 5120, 65535), "u2"), "RGB", 16)
    assert (ts.load(write(tmp_path, images)).values == (1, 20, 255)).all()


def test_a_compressed_icon_is_not_taken_for_the_slice(tmp_path):
    images = series()
    for each in images:
        each.compress(uid.RLELossless)
        icon = item(Rows=8, Columns=8, BitsAllocated=8)
        icon.add_new("PixelData", "OB", encapsulate([bytes(range(200))]))
        icon["PixelData"].is_undefined_length = True
        each.IconImageSequence = [icon]
    assert_is_the_scan(ts.load(write(tmp_path, images)))


def test_a_garbled_count_of_frames_is_called_damage():
    with pytest.raises(ts.InputError, match="it is damaged"):
        ts.load(get_testdata_file("badVR.dcm"))
