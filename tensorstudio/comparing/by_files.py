"""Methods that run elsewhere, as in MATLAB: their inputs go out as files, and their results come back."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np

from tensorstudio.comparing.cases import Assignment
from tensorstudio.data.dataset import Array, Mask
from tensorstudio.errors import InputError, MethodError
from tensorstudio.files import describe, load, replacing
from tensorstudio.methods.outside.loading import function_row
from tensorstudio.methods.table import Method

_ARRAYS = (".mat", ".npy", ".npz")


def exporter(folder: Path, assignment: Assignment) -> Method:
    """Return a method that writes down what it is given, so that a file holds just what any method gets."""

    def export(values: Array, observed: Mask, seed: int, denoise: bool) -> Array:
        from scipy.io import savemat

        variables = {"values": values, "observed": observed, "seed": float(seed), "denoise": denoise}
        with replacing(folder / f"{assignment.exported_stem}.mat", True) as draft, draft.open("wb") as file:
            savemat(file, variables, oned_as="column")
        return values

    return function_row(export, "files:export", "The export")


class Returned:
    """The result of one assignment in a method's folder: the file whose name starts as the input's does."""

    def __init__(self, folder: Path, assignment: Assignment) -> None:
        self._folder, self._stem = folder, assignment.exported_stem

    @cached_property
    def _paths(self) -> list[Path]:
        return sorted(path for path in self._folder.glob(f"{self._stem}*") if path.is_file())

    def digest(self) -> str:
        """Return a digest of the file, by which a new result is noticed."""
        digest = hashlib.sha256(self._stem.encode())
        for path in self._paths:
            digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    def read(self, shape: tuple[int, ...]) -> tuple[Method, float | None]:
        """Return a method that gives the file's estimate, and the seconds that the file says it took."""
        if len(self._paths) != 1:
            count = "several results" if self._paths else "no result"
            raise MethodError(f"{self._folder} has {count} named {self._stem}. Save one under that name.")
        (path,) = self._paths
        if path.suffix.lower() in _ARRAYS:
            names = [entry.name for entry in describe(path)]
            estimate = load(path, variable="estimate" if "estimate" in names else None, kind="tensor").values
        else:
            estimate = load(path).values
        if estimate.squeeze().shape == tuple(side for side in shape if side != 1):
            estimate = estimate.reshape(shape)  # MATLAB adds and drops axes of length 1.
        return function_row(lambda values, observed: estimate, "files:read", path.name), _seconds(path)


def _seconds(path: Path) -> float | None:
    if path.suffix.lower() == ".npz":
        with np.load(path) as variables:
            return float(variables["seconds"].item()) if "seconds" in variables else None
    try:
        return float(load(path, variable="seconds", kind="tensor").values.item())
    except InputError:
        return None
