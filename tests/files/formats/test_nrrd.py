import nibabel as nib
import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.files import describe
from tests.files.making import cut, noise, reloaded

VOXELS = noise(4, 5, 6)
LPS = "space: left-posterior-superior\nspace origin: (10,20,30)\n"
STEPS = "(0,1,0) (2,0,0) (0,0,3)"
RAS = [[0, -2, 0, -10], [-1, 0, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]]


def write(path, values, fields):
    sizes = " ".join(map(str, values.shape))
    header = f"NRRD0005\ntype: uchar\ndimension: {values.ndim}\nsizes: {sizes}\nencoding: raw\n{fields}\n"
    if path.suffix == ".nhdr":
        path.with_suffix(".raw").write_bytes(values.tobytes("F"))
        path.write_text(f"{header}data file: {path.stem}.raw\n")
    else:
        path.write_bytes(f"{header}\n".encode() + values.tobytes("F"))
    return path


@pytest.mark.parametrize("name", ["a.nrrd", "a.nhdr"])
@pytest.mark.parametrize("saved", ["b.nrrd", "b.nii"])
def test_a_scan_keeps_its_place(tmp_path, name, saved):
    data = ts.load(write(tmp_path / name, VOXELS, f"{LPS}space directions: {STEPS}"))
    for each in (data, reloaded(data, tmp_path / saved)):
        assert np.array_equal(each.values, VOXELS)
        assert np.allclose(each.affine, RAS)


@pytest.mark.parametrize(("kind", "axes"), [("list", "ijkt"), ("RGB-color", "ijkc")])
def test_a_list_or_colour_that_is_stored_first_comes_last(tmp_path, kind, axes):
    fields = f"{LPS}space directions: none {STEPS}\nkinds: {kind} domain domain domain"
    data = ts.load(path := write(tmp_path / "a.nrrd", noise(3, 4, 5, 6), fields))
    assert [(each.shape, each.axes) for each in describe(path)] == [((4, 5, 6, 3), axes)]
    for each in (data, reloaded(data, tmp_path / "b.nrrd")):
        assert each.axes == axes and np.allclose(each.affine, RAS)
        assert np.array_equal(each.values, np.moveaxis(noise(3, 4, 5, 6), 0, -1))


def test_spacings_alone_give_the_voxels_size(tmp_path):
    data = ts.load(write(tmp_path / "a.nrrd", VOXELS, 'spacings: 1 2 nan\nunits: "um" "um" "um"'))
    assert np.allclose(nib.affines.voxel_sizes(data.affine), [0.001, 0.002, 1])


def test_two_axes_are_a_picture(tmp_path):
    data = ts.load(write(tmp_path / "a.nrrd", VOXELS[0], "kinds: domain domain"))
    assert (data.kind, data.bits) == ("image", 8) and np.array_equal(data.values, VOXELS[0].T)


def test_slicers_gradients_become_fsls_and_back(tmp_path):
    fields = f"{LPS}space directions: (-1,0,0) (0,-1,0) (0,0,1) none\nDWMRI_b-value:=2000\n"
    fields += "measurement frame: (0,1,0) (0,0,1) (1,0,0)\n"  # Its first axis points to the back.
    vectors = ["0 0 0", "0.6 0.8 0", "0 0 0.5"]
    fields += "\n".join(f"DWMRI_gradient_{n:04}:={vector}" for n, vector in enumerate(vectors))
    data = ts.load(write(tmp_path / "a.nrrd", noise(4, 5, 6, 3), fields))

    ts.save(tmp_path / "b.nrrd", data)
    for name in ("b.bval", "b.bvec"):
        (tmp_path / name).unlink()

    # The voxel axes are RAS, so FSL's first points to the left.
    for each in (data, ts.load(tmp_path / "b.nrrd")):
        assert np.allclose(each.metadata["bval"], [0, 2000, 500])
        assert np.allclose(each.metadata["bvec"].T, [[0, 0, 0], [0, -0.6, 0.8], [1, 0, 0]])


@pytest.mark.parametrize("keep", [0.1, 0.5, 0.9])
def test_a_cut_file_is_refused(tmp_path, keep):
    cut(write(tmp_path / "a.nrrd", VOXELS, f"{LPS}space directions: {STEPS}"), keep)
    with pytest.raises(ts.InputError, match=r"a\.nrrd"):
        ts.load(tmp_path / "a.nrrd")
