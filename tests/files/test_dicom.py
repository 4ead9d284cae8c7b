import shutil
import struct

import imagecodecs
import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

import tensorstudio as ts
from tensorstudio.files import describe
from tests.files.making import cut, noise

TURN = nib.eulerangles.euler2mat(0.3, -0.2, 1.0)
LPS = nib.affines.from_matvec(TURN * [0.8, 1.1, 3.0], [10, -20, 30])
RAS = np.diag([-1, -1, 1, 1]) @ LPS
VOXELS = noise(6, 4, 5, dtype="i2") // 16


def item(**tags):
    made = pydicom.Dataset()
    made.update(tags)
    return made


def position(k):
    return (LPS @ [0, 0, k, 1])[:3].round(5).tolist()


def image(pixels, k=0, series=1, **tags):
    """Return slice `k` of (column, row[, frame]) pixels."""
    made = item(
        SOPClassUID=uid.MRImageStorage,
        SOPInstanceUID=uid.generate_uid(),
        SeriesInstanceUID=f"2.25.{series}",
        SeriesNumber=series,
        PatientName="Private^Name",
        InstanceNumber=100 - k,
        ImagePositionPatient=position(k),
        ImageOrientationPatient=TURN[:, :2].T.ravel().round(7).tolist(),
        PixelSpacing=[1.1, 0.8],
        SliceThickness=2,
    )
    made.set_pixel_data(pixels.T.copy(), "MONOCHROME2", 12)
    made.update(tags)
    return made


def write(folder, images, prefix="IM"):
    """Write files without endings, in an order that is not the slices'."""
    folder.mkdir(exist_ok=True, parents=True)
    for number, each in zip(np.random.default_rng(0).permutation(len(images)), images, strict=True):
        each.save_as(folder / f"{prefix}{number}", enforce_file_format=True)
    return folder


def series(voxels=VOXELS, **tags):
    return [image(voxels[..., k], k, **tags) for k in range(voxels.shape[2])]


def assert_is_the_scan(data, values=VOXELS):
    assert np.array_equal(data.values, values)
    assert np.allclose(data.affine, RAS, atol=1e-3)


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
    volumes = [series(VOXELS // (t + 1), AcquisitionNumber=t + 1, RepetitionTime=2500) for t in range(3)]
    data = ts.load(write(tmp_path / "bold", [each for volume in volumes for each in volume]))

    ts.save(tmp_path / "a.nii", data)

    saved = nib.load(tmp_path / "a.nii")
    assert np.array_equal(saved.dataobj, np.stack([VOXELS // (t + 1) for t in range(3)], -1))
    assert np.allclose([saved.get_qform(), saved.get_sform()], RAS, atol=1e-3)
    assert (saved.header["qform_code"], saved.header["sform_code"]) == (1, 1)
    assert (saved.header.get_zooms()[3], saved.header.get_xyzt_units()) == (2.5, ("mm", "sec"))
    assert b"Private" not in (tmp_path / "a.nii").read_bytes()


def test_several_series_are_a_choice_and_a_scout_or_phase_stands_apart(tmp_path):
    scout = image(VOXELS[..., 0], series=2, ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
    write(tmp_path, series(series=2, SeriesDescription="T1"), "A")
    write(tmp_path, [scout], "B")
    write(tmp_path, series(-VOXELS, series=7, ImageType=["ORIGINAL", "PRIMARY", "M"]), "C")
    write(tmp_path, series(0 * VOXELS, series=7, ImageType=["ORIGINAL", "PRIMARY", "P"]), "D")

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


def test_an_enhanced_file_takes_its_geometry_from_each_frame(tmp_path):
    order = [(k, t) for k in (3, 0, 4, 1, 2) for t in (2, 1)]
    file = image(np.stack([VOXELS[..., k] for k, _ in order], -1))
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=file.ImageOrientationPatient)],
        PixelMeasuresSequence=[item(PixelSpacing=file.PixelSpacing)],
    )
    del file.ImageOrientationPatient, file.ImagePositionPatient, file.PixelSpacing
    file.SharedFunctionalGroupsSequence = [shared]
    file.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=position(k))],
            FrameContentSequence=[item(TemporalPositionIndex=t)],
            PixelValueTransformationSequence=[item(RescaleSlope=t, RescaleIntercept=0)],
        )
        for k, t in order
    ]
    assert_is_the_scan(ts.load(write(tmp_path, [file]) / "IM0"), VOXELS[..., None] * [1, 2])


def test_a_siemens_mosaic_is_cut_into_its_slices(tmp_path):
    def private(name, kind, *values):
        texts = [str(value).encode().ljust(24, b"\0") for value in values]
        items = b"".join(struct.pack("<4i", 24, 24, 77, 24) + text for text in texts)
        return struct.pack("<64si4s3i", name, len(values), kind, 0, len(values), 77) + items

    tiles = np.dstack([VOXELS, np.zeros((6, 4, 4), "i2")])
    mosaic = tiles.reshape(6, 4, 3, 3).transpose(3, 0, 2, 1).reshape(18, 12)
    corner = (LPS @ [-6, -4, 0, 1])[:3].round(5).tolist()
    file = image(
        mosaic, ImageType=["ORIGINAL", "MOSAIC"], ImagePositionPatient=corner, SpacingBetweenSlices=3
    )
    header = b"SV10\4\3\2\1" + struct.pack("<2I", 3, 77) + private(b"NumberOfImagesInMosaic", b"US", 5)
    header += private(b"AcquisitionMatrixText", b"SH", "4*6") + private(
        b"SliceNormalVector", b"FD", *TURN[:, 2]
    )
    file.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    assert_is_the_scan(ts.load(write(tmp_path, [file])))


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
    cut(write(tmp_path, series()) / "IM2", keep)
    with pytest.raises(ts.InputError, match="IM2"):
        ts.load(tmp_path)


def test_a_folder_without_dicom_is_refused(tmp_path):
    with pytest.raises(ts.InputError, match="no DICOM images"):
        ts.load(tmp_path)


def test_a_cut_file_of_another_kind_does_not_keep_a_series_from_opening(tmp_path):
    write(tmp_path, series())
    other = item(SOPClassUID=uid.CTImageStorage, SOPInstanceUID="2.25.9")
    other.save_as(tmp_path / "CT", implicit_vr=True, enforce_file_format=True)
    assert_is_the_scan(ts.load(tmp_path / "IM0"))
