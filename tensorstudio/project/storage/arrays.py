"""The arrays of a project: each stored once, and as small as it can be without losing a bit."""

from collections.abc import Callable
from typing import IO, Any

import numpy as np

from tensorstudio.data.dataset import Array, read_only

Place = tuple[Any, ...]
Opener = Callable[[str], IO[bytes]]

_LARGE = 4096  # Entries; below this there is nothing worth saving.
_PROBE = 1009  # A look at every so many entries rules most savings out at once.


def place_of(array: Array) -> Place:
    """Return a key for an array: its address and layout, which no other array has while it is alive."""
    return array.__array_interface__["data"][0], array.shape, array.strides, array.dtype


class ArrayTable:
    """Gives each array a number. `store` writes one, and returns its entry for `read_arrays`."""

    def __init__(self, store: Callable[[Array], dict[str, Any]]) -> None:
        self._store = store
        self.table: list[dict[str, Any]] = []
        self.arrays: list[Array] = []  # Holding them keeps their addresses from being used again.
        self._numbers: dict[Place, int] = {}

    def add(self, array: Array) -> int:
        """Return the array's number in `table`."""
        if (place := place_of(array)) not in self._numbers:
            self._numbers[place] = len(self.table)
            self.arrays.append(array)
            self.table.append(self._store(array))
        return self._numbers[place]


class ArrayWriter(ArrayTable):
    """Writes arrays to the members of an archive, which `create` opens."""

    def __init__(self, create: Opener) -> None:
        super().__init__(self._entry)
        self._create, self._written = create, 0
        self._first: dict[tuple[Any, ...], int] = {}

    def _entry(self, array: Array) -> dict[str, Any]:
        # A repair differs from its source in a few places only.
        base = self._first.setdefault((array.shape, array.dtype), len(self.table))
        like_another = base < len(self.table) and _worth_shrinking(array)
        if like_another and (at := _few_differences(array, self.arrays[base])) is not None:
            return {"base": base, "at": self._write(at), "file": self._write(array.ravel()[at])}
        stored, entry = narrowed(array)
        return entry | {"file": self._write(stored)}

    def _write(self, array: Array) -> str:
        name = f"arrays/{self._written}.npy"
        self._written += 1
        with self._create(name) as member:
            np.lib.format.write_array(member, array, allow_pickle=False)
        return name


def narrowed(array: Array) -> tuple[Array, dict[str, Any]]:
    """Return the array in the smallest type that holds it, and what its entry must say of that."""
    return (_narrowest(array), {"dtype": array.dtype.name}) if _worth_shrinking(array) else (array, {})


def read_arrays(open_file: Opener, table: list[dict[str, Any]]) -> list[Array]:
    """Return the arrays of a table, whose files `open_file` opens."""

    def read(name: str) -> Array:
        with open_file(name) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
            if file.read(1):  # Reaching the end is also what checks a zip's CRC.
                raise ValueError(f"{name} is longer than its header says")
        return array

    arrays: list[Array] = []
    for entry in table:
        array = stored = read(entry["file"])
        if "base" in entry:
            array = arrays[entry["base"]].copy()
            np.put(array, read(entry["at"]), stored)
        elif "dtype" in entry:
            array = stored.astype({"float32": np.float32, "float64": np.float64}[entry["dtype"]], copy=False)
        arrays.append(read_only(array))
    return arrays


def _worth_shrinking(array: Array) -> bool:
    return array.size >= _LARGE and array.dtype in (np.float32, np.float64)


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
