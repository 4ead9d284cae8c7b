import gzip
import shutil
import struct
from pathlib import Path

import imagecodecs
import nibabel as nib
import numpy as np
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

import tensorstudio as ts
from tensorstudio.errors import FileNotice
from tensorstudio.files import describe
from tests.files.formats.dicom.making import (
    LPS,
    TURN,
    VOXELS,
    assert_is_the_scan,
    image,
    item,
    position,
    series,
    write,
)
from tests.files.making import cut


def test_a_series_opens_among_strays_and_copies_by_folder_or_by_file(tmp_path):
    folder = write(tmp_path / "study" / "1.2.3", series(RescaleSlope=1.5, RescaleIntercept=-20))
    (folder / "notes.txt").write_text("Coil changed.")
    (folder / "._IM0").write_bytes(bytes(200))
    (folder / "binary").write_bytes(b"\x08\0\0\0" + bytes(60))
    (folder / "empty").touch()
    shutil.copy(folder / "IM0", folder / "IM0 copy.dcm")
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="2.25.9")
    report.save_as(folder / "report.dcm", implicit_vr=True, enforce_file_format=True)

    for path in (tmp_path / "study", folder, folder / "IM3"):
        assert_is_the_scan(ts.load(path), VOXELS * 1.5 - 20)


def test_files_with_no_preamble_open(tmp_path):
    for k, each in enumerate(series()):
        del each.file_meta
        each.save_as(tmp_path / f"{k}.dcm", implicit_vr=True)
    assert_is_the_scan(ts.load(tmp_path))


def test_a_series_over_time_is_saved_with_its_geometry_and_without_the_patient(tmp_path):
    tags = {"RepetitionTime": 2500, "ImageComments": "Private remark"}
    volumes = [series(VOXELS // (t + 1), 5 * t, AcquisitionNumber=t + 1, **tags) for t in range(3)]
    data = ts.load(write(tmp_path / "bold", [each for volume in volumes for each in volume]))

    ts.save(tmp_path / "a.nii", data)

    saved = nib.load(tmp_path / "a.nii")
    assert_is_the_scan(ts.load(tmp_path / "a.nii"), np.stack([VOXELS // (t + 1) for t in range(3)], -1))
    assert np.allclose(saved.get_qform(), saved.get_sform(), atol=1e-3)
    assert (saved.header["qform_code"], saved.header["sform_code"]) == (1, 1)
    assert (saved.header.get_zooms()[3], saved.header.get_xyzt_units()) == (2.5, ("mm", "sec"))
    assert b"Private" not in (tmp_path / "a.nii").read_bytes()


def test_several_series_are_a_choice_and_a_scout_or_phase_stands_apart(tmp_path):
    scout = image(VOXELS[..., 0], series=2, ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
    write(tmp_path, series(series=2, SeriesDescription="T1"), "A")
    write(tmp_path, [scout], "B")
    write(tmp_path, series(-VOXELS, series=7, ImageType=["ORIGINAL", "PRIMARY", "M", "ND"]), "C")
    write(tmp_path, series(0 * VOXELS, 5, series=7, ImageType=["ORIGINAL", "PRIMARY", "P", "ND"]), "D")

    assert [(each.name, each.shape[2]) for each in describe(tmp_path)] == [
        ("2", 5),
        ("2.2", 1),
        ("7", 5),
        ("7.2", 5),
    ]
    with pytest.raises(ts.InputError, match=r"several series.*'2' \(6×4×5 T1\)"):
        ts.load(tmp_path)
    assert_is_the_scan(ts.load(tmp_path, variable="7"), -VOXELS)
    assert_is_the_scan(ts.load(tmp_path / "A1"))
    assert_is_the_scan(ts.load(tmp_path / "D1"), 0 * VOXELS)


def enhanced(voxels, order):
    """Return a file of the frames (slice, time), in which time is also the slope."""
    file = image(np.stack([voxels[..., k] for k, _ in order], -1))
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=file.ImageOrientationPatient)],
        PixelMeasuresSequence=[item(PixelSpacing=file.PixelSpacing)],
    )
    file.SOPClassUID = uid.EnhancedMRImageStorage
    del file.ImageOrientationPatient, file.ImagePositionPatient, file.PixelSpacing
    file.SharedFunctionalGroupsSequence = [shared]
    file.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=position(k))],
            FrameContentSequence=[
                item(TemporalPositionIndex=t, InStackPositionNumber=k + 1, DimensionIndexValues=[1, k + 1, t])
            ],
            PixelValueTransformationSequence=[item(RescaleSlope=t, RescaleIntercept=0)],
        )
        for k, t in order
    ]
    return file


def test_an_enhanced_file_takes_its_geometry_from_each_frame(tmp_path):
    file = enhanced(VOXELS, [(k, t) for k in (3, 0, 4, 1, 2) for t in (2, 1)])
    assert_is_the_scan(ts.load(write(tmp_path, [file]) / "IM0"), VOXELS[..., None] * [1, 2])


def siemens_mosaic(voxels):
    def private(name, kind, *values):
        texts = [str(value).encode().ljust(24, b"\0") for value in values]
        items = b"".join(struct.pack("<4i", 24, 24, 77, 24) + text for text in texts)
        return struct.pack("<64si4s3i", name, len(values), kind, 0, len(values), 77) + items

    tiles = np.dstack([voxels, np.zeros((6, 4, 4), "i2")])
    mosaic = tiles.reshape(6, 4, 3, 3).transpose(3, 0, 2, 1).reshape(18, 12)
    corner = (LPS @ [-6, -4, 0, 1])[:3].round(5).tolist()
    file = image(
        mosaic,
        ImageType=["ORIGINAL", "MOSAIC"],
        Manufacturer="SIEMENS",
        ImagePositionPatient=corner,
        SpacingBetweenSlices=3,
    )
    header = b"SV10\4\3\2\1" + struct.pack("<2I", 3, 77) + private(b"NumberOfImagesInMosaic", b"US", 5)
    header += private(b"AcquisitionMatrixText", b"SH", "4*6") + private(
        b"SliceNormalVector", b"FD", *TURN[:, 2]
    )
    file.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    return file


def test_a_siemens_mosaic_is_cut_into_its_slices(tmp_path):
    assert_is_the_scan(ts.load(write(tmp_path, [siemens_mosaic(VOXELS)])))


def low_bits(pixels):
    return pixels.view("u2") & 0xFFF


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (
            uid.JPEGLosslessSV1,
            lambda a: imagecodecs.jpeg8_encode(low_bits(a), lossless=True, bitspersample=12),
        ),
        (uid.JPEGLSLossless, lambda a: imagecodecs.jpegls_encode(low_bits(a))),
        (uid.JPEG2000Lossless, lambda a: imagecodecs.jpeg2k_encode(a, codecformat="j2k", reversible=True)),
        (uid.RLELossless, None),
        (uid.DeflatedExplicitVRLittleEndian, None),
    ],
)
def test_compressed_slices_keep_their_signed_values(tmp_path, syntax, encode):
    images = series()
    for each in images:
        if encode:
            each.PixelData = encapsulate([bytes(encode(each.pixel_array))])
            each["PixelData"].VR = "OB"
        elif syntax == uid.RLELossless:
            each.compress(syntax)
        each.file_meta.TransferSyntaxUID = syntax
    assert_is_the_scan(ts.load(write(tmp_path, images)))


@pytest.mark.parametrize(("frames", "kind"), [(1, "image"), (5, "video")])
def test_a_file_with_no_place_in_space_is_a_picture_or_a_loop(tmp_path, frames, kind):
    pixels = np.abs(VOXELS[..., :frames]).squeeze()
    file = image(pixels, FrameTime=40)
    del file.ImagePositionPatient
    data = ts.load(write(tmp_path, [file]) / "IM0")
    assert data.kind == kind
    assert np.array_equal(data.values, pixels.T)


def test_a_missing_slice_is_refused(tmp_path):
    images = series()
    with pytest.raises(ts.InputError, match="3 to 6 mm apart"):
        ts.load(write(tmp_path, images[:2] + images[3:]))


@pytest.mark.parametrize("keep", [0.3, 0.6, 0.85, 0.98])
def test_a_cut_slice_is_refused_by_name(tmp_path, keep):
    cut(write(tmp_path, series()) / "IM3", keep)  # The middle one.
    with pytest.raises(ts.InputError, match="IM3"):
        ts.load(tmp_path)


def test_a_folder_without_dicom_is_refused(tmp_path):
    with pytest.raises(ts.InputError, match="no DICOM images"):
        ts.load(tmp_path)


@pytest.mark.parametrize("keep", [0.22, 0.3, 0.5, 0.6, 0.85, 0.98])
@pytest.mark.filterwarnings("ignore::tensorstudio.errors.FileNotice")
def test_a_broken_neighbour_does_not_keep_a_series_from_opening(tmp_path, keep):
    write(tmp_path, series())
    cut(write(tmp_path, series(series=2), "other") / "other1", keep)
    cut(Path(shutil.copy(tmp_path / "IM0", tmp_path / "A copy")), keep)
    assert_is_the_scan(ts.load(tmp_path / "IM0"))
    assert_is_the_scan(ts.load(tmp_path, variable="1"))
    assert [each.name for each in describe(tmp_path)] == ["1", "2"]


def test_a_file_too_broken_to_place_is_named(tmp_path):
    cut(write(tmp_path, series()) / "IM2", 0.3)  # The first slice, which leaves no gap.
    with pytest.warns(FileNotice, match="IM2"):
        assert ts.load(tmp_path).shape == (6, 4, 4)


def test_the_description_names_a_series_and_chooses_it(tmp_path):
    folder = write(tmp_path / ("größe 写真 " * 9), series(SeriesDescription="T2 w/ contrast"))
    write(folder, series(-VOXELS, series=2, SeriesDescription="FLAIR"), "B")
    assert ts.load(folder / "IM0").name == "T2 w_ contrast"
    assert_is_the_scan(ts.load(folder, variable="FLAIR"), -VOXELS)


def test_files_are_copied_where_links_are_not_allowed(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert_is_the_scan(ts.load(write(tmp_path, series())))


@pytest.mark.parametrize(
    ("first", "second", "notes"),
    [
        ({"EchoNumbers": 1, "EchoTime": 5}, {"EchoNumbers": 2, "EchoTime": 9}, ["echo 1", "echo 2"]),
        (
            {"ImageType": ["ORIGINAL", "PRIMARY", "I", "ND"]},
            {"ImageType": ["ORIGINAL", "PRIMARY", "R", "ND"]},
            ["imaginary", "real"],
        ),
    ],
)
def test_echoes_and_complex_parts_are_a_choice_and_not_time(tmp_path, first, second, notes):
    write(tmp_path, series(**first) + series(-VOXELS, 5, **second))
    assert [(each.shape, each.note) for each in describe(tmp_path)] == [((6, 4, 5), note) for note in notes]
    assert_is_the_scan(ts.load(tmp_path, variable="1.2"), -VOXELS)


def test_a_volume_in_each_file_opens_as_one_series_from_any_of_them(tmp_path):
    files = [siemens_mosaic(VOXELS // (t + 1)) for t in range(3)]
    for t, file in enumerate(files):
        file.InstanceNumber = file.AcquisitionNumber = t + 1
    expected = np.stack([VOXELS // (t + 1) for t in range(3)], -1)
    assert_is_the_scan(ts.load(write(tmp_path, files) / "IM1"), expected)


def test_a_derived_mean_is_no_volume_and_the_gradients_are_saved_beside_the_scan(tmp_path):
    # In the scan's own axes: along its rows, down its columns, through its slices, and none.
    directions = [np.zeros(3), *TURN.T, np.zeros(3)]
    images = []
    for t, direction in enumerate(directions):
        for each in series(VOXELS // (t + 1), 5 * t, Manufacturer="Philips", PatientPosition="HFS"):
            each.DiffusionBValue, each.DiffusionGradientOrientation = 1000.0 * bool(t), direction.tolist()
            images.append(each)
    data = ts.load(write(tmp_path / "dwi", images))

    ts.save(tmp_path / "a.nii.gz", data)

    assert_is_the_scan(data, np.stack([VOXELS // (t + 1) for t in range(4)], -1))
    assert np.loadtxt(tmp_path / "a.bval").tolist() == [0, 1000, 1000, 1000]
    assert np.allclose(np.abs(np.loadtxt(tmp_path / "a.bvec")), np.eye(3, 4, 1), atol=1e-3)


def test_a_siemens_diffusion_series_has_its_b_values(tmp_path):
    for b in (0, 1000):
        packed = Path(nib.__file__).parent / "nicom" / "tests" / "data" / f"siemens_dwi_{b}.dcm.gz"
        (tmp_path / f"{b}.dcm").write_bytes(gzip.decompress(packed.read_bytes()))
    data = ts.load(tmp_path / "0.dcm")
    assert (data.shape, data.metadata["bval"].tolist()) == ((128, 128, 48, 2), [0, 1000])


def test_a_lost_slice_of_one_volume_is_refused(tmp_path):
    images = [each for t in range(3) for each in series(VOXELS, 5 * t, AcquisitionNumber=t + 1)]
    with pytest.raises(ts.InputError, match="Files are missing"):
        ts.load(write(tmp_path, images[:7] + images[8:]))


@pytest.mark.parametrize("number", [None, 1])
def test_slices_without_numbers_of_their_own_are_all_read(tmp_path, number):
    images = series()
    for each in images:
        each.InstanceNumber = number
    assert_is_the_scan(ts.load(write(tmp_path, images)))


@pytest.mark.filterwarnings("ignore::tensorstudio.errors.FileNotice")
def test_a_garbled_neighbour_does_not_keep_a_series_from_opening(tmp_path):
    write(tmp_path, series())
    content = np.fromfile(write(tmp_path, series(series=222)[:1], "other") / "other0", "u1")
    for place in range(132, len(content) - 48, 2):
        garbled = content.copy()
        garbled[place : place + 2] = 0x5C, 0x78
        garbled.tofile(tmp_path / f"other{place}")
    assert_is_the_scan(ts.load(tmp_path / "IM0"))
    assert_is_the_scan(ts.load(tmp_path, variable="1"))
