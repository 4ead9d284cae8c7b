"""NumPy's .npy and .npz, and MATLAB's .mat. Nothing is ever unpickled."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, get_args

import numpy as np
from numpy.lib import format as npy

from tensorstudio.data.dataset import Array, Dataset, Kind, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.axes import LABEL, arranged, label, labelled, stored_order, usual_axes
from tensorstudio.files.format import ANYTHING, Format
from tensorstudio.files.reading import Entry, Selection, check_size, damage_if

_NUMBERS = re.compile(r"(u?int|float|complex)\d+|bool|double|single|logical|sparse")  # NumPy's and MATLAB's.
_OBJECTS = "strings, tables or other objects"
_MAT_BYTES = 2**31  # The most that MATLAB reads into one variable of a version 5 file.


@dataclass(frozen=True)
class _Variable:
    shape: tuple[int, ...]
    type: str
    read: Callable[[], Array]


def _describe(path: Path) -> list[Entry]:
    with _variables(path) as variables:
        return _main(_entries(variables))


def _read(path: Path, selection: Selection) -> Dataset:
    with _variables(path) as variables:
        entries = _entries(variables)
        entries = _main(entries) if selection.variable is None else entries
        entry = entries[selection.among(entries, "arrays")]
        check_size(entry.shape)
        values = variables[entry.name].read()
        text = _label(variables) if entry.axes else ""
    values = np.abs(values) if values.dtype.kind == "c" else values
    data = Dataset(read_only(values), metadata={"variable": entry.name, "dtype": values.dtype.name})
    if selection.axes or (selection.kind and not text):
        return data
    return labelled(data, text) if text else arranged(data, None, usual_axes(data.shape))


def _stored(data: Dataset) -> tuple[str, Array, str]:
    """Return the name of the variable to write, its values in the source's order, and their label."""
    order, name = stored_order(data), data.metadata.get("variable", "")
    values = data.values.transpose(order)
    name = name if re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII) else "values"
    return name, values != 0 if "mask" in data.metadata else values, label(data, order)


def _write_npy(path: Path, data: Dataset) -> None:
    with path.open("wb") as file:
        np.save(file, _stored(data)[1])


def _write_npz(path: Path, data: Dataset) -> None:
    name, values, text = _stored(data)
    with zipfile.ZipFile(path, "w") as archive:  # `savez` cannot take an array named "file".
        for key, array in ((name, values), (LABEL, np.array(text))):
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def _write_mat(path: Path, data: Dataset) -> None:
    from scipy.io import savemat

    name, values, text = _stored(data)
    if values.nbytes >= _MAT_BYTES:
        raise InputError("it is over 2 GB, which MATLAB cannot read from this format. Save as .npy.")
    with path.open("wb") as file:
        savemat(file, {name: values} | ({LABEL: text} if values.ndim > 1 else {}))


def _entries(variables: dict[str, _Variable]) -> list[Entry]:
    numeric = {name: each for name, each in variables.items() if _NUMBERS.fullmatch(each.type)}
    usable = {name: each for name, each in numeric.items() if each.shape and all(each.shape)}
    if not usable:
        held = ", ".join(sorted({each.type for each in variables.values()})) or "nothing"
        raise InputError(f"it holds no array of numbers, only {held}. Save the array by itself.")
    said = json.loads(_label(variables))["axes"] if LABEL in variables and len(usable) == 1 else ""
    return [
        Entry(name, each.shape, said if len(said) == len(each.shape) else "", each.type)
        for name, each in usable.items()
    ]


def _main(entries: list[Entry]) -> list[Entry]:
    """Leave out the numbers and lists, such as a rank or the times, that are saved beside the data."""
    return [entry for entry in entries if sum(n > 1 for n in entry.shape) > 1] or entries


def _label(variables: dict[str, _Variable]) -> str:
    return str(variables[LABEL].read().item())


@contextmanager
def _variables(path: Path) -> Iterator[dict[str, _Variable]]:
    with path.open("rb") as file:
        start = file.read(516)
        file.seek(0)
        if start.startswith(npy.MAGIC_PREFIX):
            yield {"": _npy(lambda: path.open("rb"))}
        elif path.suffix.lower() not in MATLAB.suffixes:
            with zipfile.ZipFile(file) as archive:
                members = [name for name in archive.namelist() if name.endswith(".npy")]
                yield {name[:-4]: _npy(partial(archive.open, name)) for name in members}
        elif start[512:] == b"\x89HDF":
            import h5py

            with h5py.File(file) as root:
                yield dict(_hdf5(root))
        else:
            yield _matlab(file)


def _npy(opener: Callable[[], IO[bytes]]) -> _Variable:
    def values() -> Array:
        with opener() as file, damage_if(ValueError):
            return npy.read_array(file, allow_pickle=False)

    with opener() as file, damage_if(ValueError):
        header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(file)
    return _Variable(shape, "pickled objects" if dtype.hasobject else dtype.name, values)


def _matlab(file: IO[bytes]) -> dict[str, _Variable]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    def values(source: IO[bytes], name: str, type: str) -> Array:
        with damage_if(ValueError):
            array = loadmat(source, variable_names=[name])[name]
        array = array.toarray() if hasattr(array, "toarray") else array
        # MATLAB stores doubles that happen to be whole in a smaller type.
        return array.astype(float) if type == "double" and array.dtype.kind in "iu" else array

    def fields(prefix: str, record: Array) -> Iterator[tuple[str, _Variable]]:
        for field in record.dtype.names or ():
            array, name = np.asarray(record[field].item()), f"{prefix}.{field}"
            if isinstance(record[field].item(), MatlabOpaque):
                yield name, _Variable((), _OBJECTS, array.view)
            elif array.dtype.names and array.size == 1:
                yield from fields(name, array)
            else:
                yield name, _Variable(array.shape, array.dtype.name, array.view)

    variables: dict[str, _Variable] = {}
    for source, name, shape, type in _matlab_listing(file):
        if type == "struct" and shape == (1, 1):
            variables.update(fields(name, values(source, name, type)))
        else:
            variables[name] = _Variable(shape, type, partial(values, source, name, type))
    return variables


def _matlab_listing(file: IO[bytes]) -> list[tuple[IO[bytes], str, tuple[int, ...], str]]:
    """Return each variable's name, shape and type, after the stream from which SciPy can read it."""
    from scipy.io import whosmat
    from scipy.io.matlab import varmats_from_mat

    def listed(source: IO[bytes]) -> list[Any]:
        with damage_if(ValueError, IndexError):
            return [(source, *each) for each in whosmat(source) if each[0] != "__function_workspace__"]

    with suppress(TypeError):  # SciPy's listing fails at an object, which states no shape.
        return listed(file)
    listing = []
    for _, source in varmats_from_mat(file):
        try:
            listing += listed(source)
        except TypeError:
            listing.append((source, _OBJECTS, (), _OBJECTS))
    return listing


def _hdf5(group: Any, prefix: str = "") -> Iterator[tuple[str, _Variable]]:
    """A version 7.3 file holds each array transposed, and a struct as a group."""
    import h5py

    def values(array: Any) -> Array:
        stored = array[()].T
        return np.hypot(stored["real"], stored["imag"]) if stored.dtype.names else stored

    for name in group:
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        item = group[name]
        type = np.bytes_(item.attrs.get("MATLAB_class", "")).decode()
        if isinstance(item, h5py.Group) and type == "struct":
            yield from _hdf5(item, f"{prefix}{name}.")
        elif isinstance(item, h5py.Dataset) and name != LABEL:
            shape = () if "MATLAB_empty" in item.attrs else item.shape[::-1]
            yield prefix + name, _Variable(shape, type, partial(values, item))


class _Archive(Format):
    def check_replacing(self, path: Path, data: Dataset) -> None:
        """Saving one array back into its archive looks like an update, but would replace all the others."""
        name, held = data.metadata.get("variable"), []
        if name and path.name == data.name:
            with suppress(Exception), _variables(path) as variables:  # What cannot be read is no loss.
                held = list(variables)
        if name in held and (others := [each for each in held if each not in (name, LABEL)]):
            raise InputError(
                f"Cannot save {path}: it also holds {', '.join(others[:5])}, which would be lost. "
                "Choose another name."
            )


_ARRAYS: dict[str, Any] = {"describe": _describe, "axes": ANYTHING, "floats": ANYTHING}
NPY = Format("NumPy array", (".npy",), "Arrays", _read, _write_npy, masks=get_args(Kind), **_ARRAYS)
NPZ = _Archive("NumPy archive", (".npz",), "Arrays", _read, _write_npz, **_ARRAYS)
MATLAB = _Archive("MATLAB", (".mat",), "Arrays", _read, _write_mat, **_ARRAYS)
