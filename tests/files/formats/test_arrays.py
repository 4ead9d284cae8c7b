import struct

import h5py
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

import tensorstudio as ts
from tests.files.making import cut, noise, reloaded

CLIP = noise(4, 5, 6, 3)


def write_mat73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            kind = {"float64": "double"}.get(array.dtype.name, array.dtype.name)
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("rb+") as file:
        file.write(b"MATLAB 7.3 MAT-file")


WRITERS = {
    "a.npz": lambda path, variables: np.savez_compressed(path, **variables),
    "a.mat": scipy.io.savemat,
    "new.mat": write_mat73,
}


@pytest.mark.parametrize("name", WRITERS)
def test_several_arrays_are_a_choice_but_a_number_beside_one_is_not(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, {"clip": CLIP, "rank": np.array([[3.0]])})
    assert np.array_equal(ts.load(path).values, CLIP)

    WRITERS[name](path, {"clip": CLIP, "still": CLIP[0]})
    with pytest.raises(ts.InputError, match=r"'clip' \(4×5×6×3 uint8\); 'still'"):
        ts.load(path)
    with pytest.raises(ts.InputError, match="no 'other'"):
        ts.load(path, variable="other")
    still = ts.load(path, variable="still")
    assert (still.axes, still.bits) == ("yxc", 8)


def test_matlab_structs_sparse_and_complex_arrays_open(tmp_path):
    variables = {
        "scan": {"raw": {"signal": np.full((2, 2), 3 + 4j)}},
        "links": scipy.sparse.eye(3),
        "by": "me",
    }
    scipy.io.savemat(tmp_path / "a.mat", variables)
    assert (ts.load(tmp_path / "a.mat", variable="scan.raw.signal").values == 5).all()
    assert np.array_equal(ts.load(tmp_path / "a.mat", variable="links").values, np.eye(3))


@given(order=st.permutations(range(4)), suffix=st.sampled_from([".npy", ".npz", ".mat"]))
def test_axes_in_any_order_are_sorted_and_saved_as_they_came(tmp_path_factory, order, suffix):
    folder, axes = tmp_path_factory.mktemp("axes"), "".join("tyxc"[axis] for axis in order)
    np.savez(folder / "a.npz", frames=CLIP.transpose(order))

    data = ts.load(folder / "a.npz", axes=axes)
    ts.save(folder / f"b{suffix}", data)

    assert (data.kind, data.bits) == ("video", 8)
    assert np.array_equal(data.values, CLIP)
    stored = scipy.io.loadmat(folder / "b.mat") if suffix == ".mat" else np.load(folder / f"b{suffix}")
    assert np.array_equal(stored if suffix == ".npy" else stored["frames"], CLIP.transpose(order))


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".tif"])
@pytest.mark.parametrize(
    "data",
    [
        ts.Dataset(CLIP[..., 0], "video", fps=12.5),
        ts.Dataset(CLIP / 7, "volume", np.diag([2.0, 3, 4, 1])),
        ts.Dataset(CLIP[0] / 7, "tensor"),
        ts.Dataset(CLIP[:, :1, :1, 0] / 7, "tensor"),
    ],
)
def test_a_saved_archive_remembers_what_it_holds(tmp_path, suffix, data):
    again = reloaded(data, tmp_path / f"a{suffix}")
    assert (again.axes, again.fps, again.bits) == (data.axes, data.fps, data.bits)
    assert np.array_equal(again.values, data.values)
    assert np.array_equal(again.affine, data.affine)


@pytest.mark.parametrize(("kind", "axes"), [("volume", "ijkt"), ("video", "tyxc"), ("tensor", "nnnn")])
def test_kind_says_what_a_bare_array_is(tmp_path, kind, axes):
    np.save(tmp_path / "a.npy", np.asfortranarray(CLIP, ">f8"))
    data = ts.load(tmp_path / "a.npy", kind=kind)
    assert data.axes == axes
    assert np.array_equal(data.values, CLIP)


@pytest.mark.parametrize(
    "options",
    [
        {"axes": "yx"},
        {"axes": "cyxt"},
        {"axes": "abcd"},
        {"axes": "tyxc", "kind": "volume"},
        {"kind": "image"},
        {"kind": "film"},
        {"frames": (3, 1)},
        {"scale": 2},
    ],
)
def test_options_that_do_not_fit_are_explained(tmp_path, options):
    np.save(tmp_path / "a.npy", CLIP)
    with pytest.raises(ts.InputError, match=r"a\.npy") as raised:
        ts.load(tmp_path / "a.npy", **options)
    assert "damaged" not in str(raised.value)


def test_pickles_are_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    with pytest.raises(ts.InputError, match="pickled"):
        ts.load(tmp_path / "a.npy")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_archive_is_refused(tmp_path, name):
    WRITERS[name](tmp_path / name, {"clip": CLIP})
    cut(tmp_path / name, 0.8)
    with pytest.raises(ts.InputError, match=name):
        ts.load(tmp_path / name)


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_saving_back_into_an_archive_does_not_lose_its_other_arrays(tmp_path, name):
    arrays, path = {"scan": noise(4, 5), "labels": noise(5, 4)}, tmp_path / name
    np.savez(path, **arrays) if name == "a.npz" else scipy.io.savemat(path, arrays)
    data, before = ts.load(path, variable="scan"), path.read_bytes()
    with pytest.raises(ts.InputError, match="also holds labels"):
        ts.save(path, data, overwrite=True)
    assert path.read_bytes() == before
    alone = tmp_path / f"b{path.suffix}"
    assert np.array_equal(reloaded(reloaded(data, alone), alone).values, arrays["scan"])


def matlab_string(name):
    """Return a string, table or date as MATLAB stores it: an object that states no shape."""

    def element(type, content):
        return struct.pack("<2I", type, len(content)) + content + bytes(-len(content) % 8)

    def matrix(kind, *parts):
        return element(14, element(6, struct.pack("<2I", kind, 0)) + b"".join(parts))

    handle = element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1))
    numbers = matrix(13, element(5, struct.pack("<2i", 6, 1)), element(1, b""), handle)
    workspace = matrix(9, element(5, struct.pack("<2i", 1, 8)), element(1, b""), element(2, bytes(8)))
    return matrix(17, element(1, name), element(1, b"MCOS"), element(1, b"string"), numbers) + workspace


@pytest.mark.parametrize("values", [noise(8, 8), noise(1, 9)])
def test_matlab_strings_beside_an_array_do_not_matter_and_are_not_saved_over(tmp_path, values):
    scipy.io.savemat(path := tmp_path / "a.mat", {"img": values})
    content = path.read_bytes()
    path.write_bytes(content[:128] + matlab_string(b"title") + content[128:] + matlab_string(b"author"))

    data = ts.load(path)

    assert np.array_equal(data.values, values)
    with pytest.raises(ts.InputError, match="would be lost"):
        ts.save(path, data, overwrite=True)


def test_a_cut_matlab_file_of_version_4_is_called_damaged(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"a": np.ones((9, 9))}, format="4")
    path.write_bytes(path.read_bytes()[:-80])
    with pytest.raises(ts.InputError, match="it is damaged"):
        ts.load(path)
