"""A diffusion scan's b-values and directions, in FSL's .bval and .bvec files beside it."""

import io
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.files.reading import with_notice

_NAMES = ("bval", "bvec")


def with_gradients(data: Dataset, folder: Path, stem: str) -> Dataset:
    """Return a 4-D scan with the gradients of the files named `stem` in `folder`, if there are any."""
    files = [_file(folder, stem, name) for name in _NAMES]
    if stem == "data" and not files[0].exists():  # As FSL and the Human Connectome Project have it.
        files = [folder / f"{name}s" for name in _NAMES]
    if data.axes != "ijkt" or not any(file.is_file() for file in files):
        return data
    for name, file in zip(_NAMES, files, strict=True):
        if (table := _table(file, name, data.shape[3])) is not None:
            data = replace(data, metadata={**data.metadata, name: read_only(table)})
        elif file.exists():
            notice = f"{file.name} does not fit its {data.shape[3]} volumes, and is left behind."
            data = with_notice(data, notice)
    return data


def gradient_files(data: Dataset, folder: Path, stem: str) -> dict[Path, bytes]:
    """Return the files to write beside a scan named `stem`, but for those that are there already."""
    files = {}
    for name in _NAMES:
        table, file = data.metadata.get(name), _file(folder, stem, name)
        if table is None or data.axes != "ijkt" or np.shape(table)[-1] != data.shape[3]:
            continue
        there = _table(file, name, data.shape[3])
        if there is None or not np.array_equal(table, there):
            np.savetxt(text := io.BytesIO(), np.atleast_2d(table), "%.15g")
            files[file] = text.getvalue()
    return files


def _file(folder: Path, stem: str, name: str) -> Path:
    usual, upper = (folder / f"{stem}.{ending}" for ending in (name, name.upper()))
    return upper if os.path.exists(upper) and not os.path.exists(usual) else usual  # noqa: PTH110 (never raises)


def _table(file: Path, name: str, count: int) -> Array | None:
    """Return (count,) b-values or (3, count) directions, whether they are written in rows or in columns."""
    try:
        lines = file.read_text("utf-8-sig").replace(",", " ").splitlines()
        table = np.array([words for line in lines if (words := line.partition("#")[0].split())], float)
    except (OSError, ValueError):
        return None
    rows = 3 if name == "bvec" else 1
    table = table if table.shape == (rows, count) else table.T
    return (table if name == "bvec" else table[0]) if table.shape == (rows, count) else None
