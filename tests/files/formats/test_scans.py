import nibabel as nib
import numpy as np
import pytest

import tensorstudio as ts
from tests.files.making import cut, noise, reloaded

QFORM = np.array([[-2, 0, 0, 30], [0, 1.5, 0, -20], [0, 0, 3, 5], [0, 0, 0, 1]])
SFORM = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.2, 0.1)) @ QFORM
VOXELS = noise(4, 5, 6, 3, dtype="i2")
KEPT = [
    "dim",
    "pixdim",
    "xyzt_units",
    "qform_code",
    "sform_code",
    "srow_x",
    "quatern_c",
    "descrip",
    "dim_info",
]


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("name", ["b.nii", "B.NII.GZ", "b.hdr"])
def test_a_scan_keeps_its_header_and_is_not_rounded(tmp_path, kind, order, name):
    source = kind(VOXELS, None, kind.header_class(endianness=order), dtype="i2")
    source.header.set_qform(QFORM, 1)
    source.header.set_sform(SFORM, 4)
    source.header.set_xyzt_units("mm", "msec")
    source.header.set_slope_inter(0.5, 10)
    source.header["pixdim"][4], source.header["descrip"], source.header["dim_info"] = 800, b"bold", 57
    source.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"from the scanner"))
    nib.save(source, tmp_path / "a.nii")
    data = ts.load(tmp_path / "a.nii")

    ts.save(tmp_path / name, data.with_values(data.values + 0.25))

    before, after = nib.load(tmp_path / "a.nii"), nib.load(tmp_path / name)
    assert (data.axes, after.get_data_dtype().name) == ("ijkt", "float32")
    assert np.array_equal(after.get_fdata(), VOXELS * 0.5 + 10.25)
    assert all(np.array_equal(before.header[field], after.header[field]) for field in KEPT)
    assert after.header.extensions[0].get_content() == b"from the scanner"
    assert np.array_equal(ts.load(tmp_path / name).values, data.values + 0.25)


@pytest.mark.parametrize("codes", [(0, 0), (1, 0), (0, 2)])
def test_unset_codes_stay_unset(tmp_path, codes):
    source = nib.Nifti1Image(VOXELS, QFORM)
    source.set_qform(QFORM, codes[0])
    source.set_sform(SFORM, codes[1])
    nib.save(source, tmp_path / "a.nii")
    reloaded(ts.load(tmp_path / "a.nii"), tmp_path / "a.nii")
    header = nib.load(tmp_path / "a.nii").header
    assert (header["qform_code"], header["sform_code"]) == codes


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((4, 5), "ijk"), ((4, 5, 6, 1), "ijk"), ((4, 5, 6, 1, 3), "ijkt"), ((4, 5, 6, 2, 3), "nnnnn")],
)
def test_the_stored_shape_is_kept(tmp_path, shape, axes):
    nib.save(nib.Nifti1Image(noise(*shape), SFORM), tmp_path / "a.nii")
    data = ts.load(tmp_path / "a.nii")
    ts.save(tmp_path / "b.nii", data)
    assert data.axes == axes
    assert np.array_equal(nib.load(tmp_path / "b.nii").dataobj, noise(*shape))


@pytest.mark.parametrize("name", ["b.mgz", "b.mgh", "b.nii.gz"])
def test_freesurfer_scans_keep_place_and_repetition_time(tmp_path, name):
    source = nib.MGHImage(VOXELS, SFORM)
    source.header["tr"] = 2300
    nib.save(source, tmp_path / "a.mgz")

    between = reloaded(ts.load(tmp_path / "a.mgz"), tmp_path / name)
    ts.save(tmp_path / "c.mgz", between)

    saved = nib.load(tmp_path / "c.mgz")
    assert np.array_equal(saved.dataobj, VOXELS)
    assert np.allclose(saved.affine, SFORM, atol=1e-4)
    assert saved.header["tr"] == pytest.approx(2300)


def test_an_analyze_pair_opens_by_either_name_and_is_saved_as_a_pair(tmp_path):
    nib.AnalyzeImage(VOXELS[..., 0], QFORM).to_filename(tmp_path / "a.img")
    data = ts.load(tmp_path / "a.hdr")
    again = reloaded(data, tmp_path / "a.img")
    assert np.array_equal(again.values, VOXELS[..., 0])
    assert np.allclose(again.affine, data.affine)
    (tmp_path / "a.img").unlink()
    with pytest.raises(ts.InputError, match=r"no a\.img beside it"):
        ts.load(tmp_path / "a.hdr")
    with pytest.raises(ts.InputError, match=r"a\.hdr already exists"):
        ts.save(tmp_path / "a.img", data)


def test_a_scan_taken_as_a_plain_tensor_keeps_its_place(tmp_path):
    nib.save(nib.Nifti1Image(VOXELS, SFORM), tmp_path / "a.nii")
    again = reloaded(ts.load(tmp_path / "a.nii", kind="tensor"), tmp_path / "b.nii")
    assert np.allclose(again.affine, SFORM, atol=1e-5)


def test_complex_voxels_give_their_magnitude(tmp_path):
    nib.save(nib.Nifti1Image(np.full((2, 2, 2), 3 - 4j, "c8"), QFORM), tmp_path / "a.nii")
    assert (reloaded(ts.load(tmp_path / "a.nii"), tmp_path / "b.nii").values == 5).all()


@pytest.mark.parametrize("channels", ["RGB", "RGBA"])
def test_colour_voxels_stay_colour(tmp_path, channels):
    colours = noise(4, 5, 6, len(channels))
    packed = colours.view([(name, "u1") for name in channels])[..., 0]
    nib.save(nib.Nifti1Image(packed, QFORM), tmp_path / "a.nii")
    again = reloaded(ts.load(tmp_path / "a.nii"), tmp_path / "b.nii")
    assert again.axes == "ijkc"
    assert np.array_equal(again.values, colours[..., :3])


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz"])
def test_a_cut_scan_is_refused(tmp_path, name):
    ts.save(tmp_path / name, ts.Dataset(VOXELS, "volume"))
    cut(tmp_path / name, 0.9)
    with pytest.raises(ts.InputError, match=name):
        ts.load(tmp_path / name)


def test_a_failed_checksum_is_refused(tmp_path):
    ts.save(tmp_path / "a.nii.gz", ts.Dataset(noise(40, 40, 40), "volume"))
    content = bytearray((tmp_path / "a.nii.gz").read_bytes())
    content[-6] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(content)
    with pytest.raises(ts.InputError, match="damaged"):
        ts.load(tmp_path / "a.nii.gz")


BVAL, BVEC = np.array([0, 995.5, 1000, 2000]), np.eye(3, 4, 1) * [1, -0.123456789, 1, 1]


def diffusion_scan(folder, name="dwi.nii.gz"):
    nib.save(nib.Nifti1Image(noise(3, 4, 5, 4), np.eye(4)), folder / name)
    return folder / name


@pytest.mark.parametrize("saved", ["b.nii", "b.mgz", "b.hdr", "b.npz", "dwi.nii"])
@pytest.mark.parametrize(
    "written", [{}, {"delimiter": "\t", "newline": "\r\n", "encoding": "utf-8-sig"}, {"delimiter": ","}]
)
def test_gradients_travel_with_a_scan(tmp_path, saved, written):
    np.savetxt(tmp_path / "dwi.bval", BVAL if written else BVAL[None], **written)
    np.savetxt(tmp_path / "dwi.bvec", BVEC.T if written else BVEC, **written)
    data = ts.load(diffusion_scan(tmp_path))

    ts.save(tmp_path / saved, data.with_values(data.values / 2))

    again = ts.load(tmp_path / saved).metadata
    assert np.array_equal(again["bval"], BVAL) and np.array_equal(again["bvec"], BVEC)
    if saved.startswith("b"):
        assert np.array_equal(np.loadtxt(tmp_path / "b.bvec"), BVEC)


def test_another_scans_gradients_are_not_replaced_unasked(tmp_path):
    np.savetxt(tmp_path / "bvals", BVAL[None])
    (tmp_path / "b.bval").write_text("0 5 5 5")
    with pytest.raises(ts.InputError, match=r"b\.bval already exists"):
        ts.save(tmp_path / "b.nii", ts.load(diffusion_scan(tmp_path, "data.nii.gz")))
    assert not (tmp_path / "b.nii").exists()


def test_gradients_that_do_not_fit_are_left_behind_with_a_word(tmp_path):
    (tmp_path / "dwi.BVAL").write_text("0 1000")
    with pytest.warns(UserWarning, match=r"(?i)dwi\.bval does not fit its 4 volumes"):
        ts.save(tmp_path / "b.nii", ts.load(diffusion_scan(tmp_path)))
    assert not (tmp_path / "b.bval").exists()


@pytest.mark.parametrize("values", [1e9 + noise(3, 4, 5) / 7, noise(3, 4, 5, dtype="i4")])
def test_what_float32_cannot_hold_is_saved_exactly(tmp_path, values):
    nib.save(nib.Nifti1Image(values, np.eye(4)), tmp_path / "a.nii")
    ts.save(tmp_path / "b.nii", ts.load(tmp_path / "a.nii"))
    assert np.array_equal(nib.load(tmp_path / "b.nii").dataobj, values)


def test_micrometres_become_millimetres_where_there_is_no_other_unit(tmp_path):
    image = nib.Nifti1Image(noise(3, 4, 5), np.diag([5, 5, 20, 1]))
    image.header.set_xyzt_units("micron")
    nib.save(image, tmp_path / "a.nii")
    ts.save(tmp_path / "b.mgz", ts.load(tmp_path / "a.nii"))
    assert nib.load(tmp_path / "b.mgz").header.get_zooms() == pytest.approx((0.005, 0.005, 0.02))
