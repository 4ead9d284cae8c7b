import gzip
import itertools
import re
import shutil
import struct
from pathlib import Path

import imagecodecs
import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.errors import FileNotice
from tensorstudio.files import describe
from tests.files.making import cut, frame_times, noise

TURN = nib.eulerangles.euler2mat(0.3, -0.2, 1.0)
LPS = nib.affines.from_matvec(TURN * [0.8, 1.1, 3.0], [10, -20, 30])
RAS = np.diag([-1, -1, 1, 1]) @ LPS
SERIAL = itertools.count(1000)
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
        SOPInstanceUID=f"2.25.{next(SERIAL)}",
        Modality="MR",
        SeriesInstanceUID=f"2.25.{series}",
        SeriesNumber=series,
        PatientName="Private^Name",
        InstanceNumber=100 - k,
        ImagePositionPatient=position(k),
        ImageOrientationPatient=TURN[:, :2].T.ravel().round(7).tolist(),
        PixelSpacing=[1.1, 0.8],
        SliceThickness=2,
    )
    made.set_pixel_data(pixels.T.copy(), "MONOCHROME2", 12, generate_instance_uid=False)
    made.update(tags)
    return made


def write(folder, images, prefix="IM"):
    """Write files without endings, in an order that is not the slices'."""
    folder.mkdir(exist_ok=True, parents=True)
    for number, each in zip(np.random.default_rng(0).permutation(len(images)), images, strict=True):
        each.save_as(folder / f"{prefix}{number}", enforce_file_format=True)
    return folder


def series(voxels=VOXELS, before=0, **tags):
    """Return slices that are numbered against their order in space, after `before` others."""
    count = voxels.shape[2]
    return [image(voxels[..., k], k, InstanceNumber=before + count - k, **tags) for k in range(count)]


def assert_is_the_scan(data, values=VOXELS):
    """The same values at the same places, in whatever voxel order."""
    found, planted = (
        nib.as_closest_canonical(nib.Nifti1Image(np.float32(voxels), affine))
        for voxels, affine in ((data.values, data.affine), (values, RAS))
    )
    assert np.array_equal(found.dataobj, planted.dataobj)
    assert np.allclose(found.affine, planted.affine, atol=1e-3)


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
