"""The arrays of a project file: each stored once, and as small as it can be without losing a bit."""

from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from tensorstudio.data.dataset import Array, read_only

_LARGE = 4096  # Entries; below this there is nothing worth saving.
_PROBE = 1009  # A look at every so many entries rules most savings out at once.


class ArrayWriter:
    """Adds arrays to a zip, and returns the JSON that `ArrayReader` needs to get them back."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.table: list[dict[str, Any]] = []
        self._numbers: dict[tuple[Any, ...], int] = {}
        self.arrays: list[Array] = []  # Holding them keeps their addresses from being used again.
        self._first: dict[tuple[Any, ...], int] = {}

    def add(self, array: Array) -> int:
        """Return the array's number in `table`."""
        place = (array.__array_interface__["data"][0], array.shape, array.strides, array.dtype)
        if place not in self._numbers:
            self._numbers[place] = len(self.table)
            self.arrays.append(array)
            self.table.append(self._entry(array))
        return self._numbers[place]

    def _entry(self, array: Array) -> dict[str, Any]:
        if array.size < _LARGE or array.dtype not in (np.float32, np.float64):
            return {"file": self._write(array)}
        # A repair differs from its source in a few places only.
        base = self._first.setdefault((array.shape, array.dtype), len(self.table))
        if base < len(self.table) and (at := _few_differences(array, self.arrays[base])) is not None:
            return {"base": base, "at": self._write(at), "file": self._write(array.ravel()[at])}
        return {"file": self._write(_narrowest(array)), "dtype": array.dtype.name}

    def _write(self, array: Array) -> str:
        name = f"arrays/{len(self._archive.filelist)}.npy"
        with self._archive.open(ZipInfo(name), "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, allow_pickle=False)
        return name


class ArrayReader:
    def __init__(self, archive: ZipFile, table: list[dict[str, Any]]) -> None:
        self._archive = archive
        self.arrays: list[Array] = []
        for entry in table:
            self.arrays.append(read_only(self._restored(entry)))

    def _restored(self, entry: dict[str, Any]) -> Array:
        stored = self._read(entry["file"])
        if "base" in entry:
            array = self.arrays[entry["base"]].copy()
            np.put(array, self._read(entry["at"]), stored)
            return array
        if "dtype" in entry:
            return stored.astype({"float32": np.float32, "float64": np.float64}[entry["dtype"]], copy=False)
        return stored

    def _read(self, name: str) -> Array:
        with self._archive.open(name) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # Reaching the end is also what checks the CRC.
                raise ValueError(f"{name} is longer than its header says")
        return array


def _bits(array: Array) -> Array:
    """Floats as integers, so that NaN equals itself and -0 differs from 0."""
    return array.ravel().view(f"u{array.itemsize}")


def _few_differences(array: Array, base: Array) -> Array | None:
    ours, theirs = _bits(array), _bits(base)
    if np.mean(ours[::_PROBE] != theirs[::_PROBE]) > 0.25:
        return None
    return np.flatnonzero(ours != theirs)


def _narrowest(array: Array) -> Array:
    def survives(values: Array, narrow: Array) -> bool:
        return np.array_equal(_bits(narrow.astype(values.dtype)), _bits(values))

    probe = array.ravel()[::_PROBE]
    with np.errstate(invalid="ignore"):
        for dtype in (np.uint8, np.uint16, np.int16):
            if survives(probe, probe.astype(dtype)) and survives(array, narrow := array.astype(dtype)):
                return narrow
    return array
