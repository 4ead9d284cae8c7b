"""The data of a comparison: files, which are read when needed, and datasets in memory."""

import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Dataset, Kind
from tensorstudio.data.result import Result
from tensorstudio.errors import FileNotice, InputError
from tensorstudio.files import as_path, expand_wildcards, load


@dataclass(frozen=True, eq=False)
class Specimen:
    """One dataset of a comparison."""

    label: str  # As the tables name it.
    origin: Dataset | Path
    options: Mapping[str, Any]  # Of `load`.
    digest: str = ""  # Of the values; empty if they cannot be read.
    kind: Kind = "image"
    size: int = 0

    def read(self) -> Dataset:
        """Return the data, or raise InputError if it is not as it was."""
        if isinstance(self.origin, Dataset):
            return self.origin
        data = load(self.origin, **self.options)
        if digest_of(data) != self.digest:
            raise InputError(f"{self.origin} changed during the comparison. Run it again.")
        return data


def specimens_of(data: Any, options: Mapping[str, Any]) -> list[Specimen]:
    """Name a caller's arrays, datasets or files. Every file is read, so that a change in it is noticed."""
    if isinstance(data, Mapping):
        labels, origins = list(map(str, data)), [_origin(each, options) for each in data.values()]
    else:
        several = isinstance(data, Iterable) and not isinstance(data, str | np.ndarray)
        origins = [
            _origin(one, options)
            for each in (data if several else [data])
            for one in (expand_wildcards([each]) if isinstance(each, str) else [each])
        ]
        labels = _labels(origins)
    if not origins:
        raise InputError("There is no data to compare on. Give arrays, datasets or files.")
    return [_specimen(label, origin, options) for label, origin in zip(labels, origins, strict=True)]


def digest_of(data: Dataset) -> str:
    """Return a digest of all about a dataset that its scores depend on."""
    digest = hashlib.sha256(repr((data.shape, data.axes, data.bits, data.depth)).encode())
    digest.update(data.values.data)
    return digest.hexdigest()


def _origin(given: Any, options: Mapping[str, Any]) -> Dataset | Path:
    if isinstance(given, str | os.PathLike):
        return as_path(given)
    if isinstance(given, Dataset | Result):
        return given.data if isinstance(given, Result) else given
    return Dataset(given, options.get("kind", "tensor"))


def _specimen(label: str, origin: Dataset | Path, options: Mapping[str, Any]) -> Specimen:
    try:
        data = origin if isinstance(origin, Dataset) else load(origin, **options)
    except InputError as error:
        warnings.warn(str(error), FileNotice, stacklevel=1)
        return Specimen(label, origin, options)
    return Specimen(label, origin, options, digest_of(data), data.kind, data.values.size)


def _labels(origins: list[Dataset | Path]) -> list[str]:
    """Name a file by as many of its path's last parts as tell it from the others, and number the nameless."""
    paths = [each.absolute().parts for each in origins if isinstance(each, Path)]

    def name(origin: Dataset | Path) -> str:
        if isinstance(origin, Dataset):
            return origin.name or "data"
        path = origin.absolute().parts
        for count in range(1, len(path) + 1):
            if sum(other[-count:] == path[-count:] for other in paths) == 1:
                return Path(*path[-count:]).as_posix()
        raise InputError(f"{origin} is given twice. Give each file once.")

    names = list(map(name, origins))
    counts = Counter(names)
    return [each if counts[each] == 1 else f"{each} ({n})" for n, each in enumerate(names, 1)]
