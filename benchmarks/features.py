"""Each feature through Python and through the command, on a sample and on data as large as users bring.

Both ways read a file and write one. Python's time leaves out the imports, and the command's holds them.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

import tensorstudio as ts
from benchmarks.efforts import diffusion, noisy
from benchmarks.measure import print_header, print_row
from tensorstudio.patches.non_local import warm_up


class Feature(NamedTuple):
    data: str
    flags: str  # MASK stands for a file of `marks`.
    call: Callable  # Of the data and the marks. It returns what is saved.
    marks: Callable | None = None


def _box(data, start=0.45, stop=0.55):
    """Mark a box in space, in every frame or volume."""
    marks, sides = np.zeros(data.grid, bool), zip(data.axes, data.grid, strict=False)
    marks[
        tuple(slice(None) if name == "t" else slice(int(start * n), int(stop * n)) for name, n in sides)
    ] = 1
    return marks


def _lost_frames(data):
    marks = np.zeros(data.grid, bool)
    marks[5::12] = True
    return marks


def _filled(data, marks):
    return ts.restore(data, ~marks)


def _without_dust(data, _):
    return _filled(data, ts.apply_damage(data, ts.MarkDust()).missing)


def _with(method="auto", **settings):
    return lambda data, _: ts.restore(data, method=method, **settings)


FEATURES = {
    "Denoise a picture": Feature("picture", "", _with()),
    "Denoise a picture, fast": Feature("picture", "--effort fast", _with(effort="fast")),
    "Remove an object": Feature("picture", "--mask MASK", _filled, _box),
    "Find and fill dust": Feature("picture", "--find-dust", _without_dust),
    "Denoise a clip, fast": Feature("clip", "--effort fast", _with(effort="fast")),
    "Remove a logo from a clip": Feature("clip", "--mask MASK", _filled, _box),
    "Rebuild lost frames": Feature("clip", "--mask MASK", _filled, _lost_frames),
    "Denoise a scan": Feature("scan", "", _with()),
    "Denoise a region of a scan": Feature(
        "scan", "--roi MASK", lambda data, roi: ts.restore(data, roi=roi), _box
    ),
    "Fill a hole in a scan": Feature("scan", "--mask MASK", _filled, _box),
    "Denoise a series": Feature("series", "", _with()),
    "Denoise a series by `btc`": Feature("series", "--method btc", _with("btc")),
    "Fit a tensor by `btc`": Feature("tensor", "", _with()),
    "Fit a tensor by `bcpf`, robust": Feature("tensor", "--method bcpf --robust", _with("bcpf", robust=True)),
    "Fit a tensor by `bcpf`, as published": Feature(
        "tensor", "--method bcpf --published", _with("bcpf", published=True)
    ),
}


def _inputs(corpus):
    """Return each kind's suffix, and what makes its small and its large data."""

    def grainy(data):
        return data.with_values(noisy(data.values, 0.04 * data.peak).clip(*data.limits))

    def series(*shape):
        return ts.Dataset(noisy(diffusion(corpus, shape[:3], shape[3]), 0.03), "volume")

    def tensor(*shape):
        rng = np.random.default_rng(0)
        return ts.Dataset(noisy(np.einsum("ir,jr,kr->ijk", *(rng.normal(size=(n, 6)) for n in shape)), 0.3))

    return {
        "picture": (".png", lambda: grainy(ts.sample("rocket")), lambda: grainy(corpus.photograph)),
        "clip": (".mp4", lambda: grainy(ts.sample("bunny")), lambda: grainy(corpus.long_clip)),
        "scan": (".nii.gz", lambda: grainy(ts.sample("head")), lambda: grainy(corpus.head[0])),
        "series": (".nii", lambda: series(40, 40, 20, 12), lambda: series(96, 96, 40, 24)),
        "tensor": (".npy", lambda: tensor(20, 30, 25), lambda: tensor(100, 150, 80)),
    }


def _times(feature, path):
    out, mask = path.with_name(f"out-{path.name}"), path.with_name("mask.npy")
    if feature.marks:
        np.save(mask, feature.marks(ts.load(path)))
    start = perf_counter()
    ts.save(out, feature.call(ts.load(path), np.load(mask) if feature.marks else None), overwrite=True)
    middle = perf_counter()
    flags = [mask if flag == "MASK" else flag for flag in feature.flags.split()]
    command = ["restore", path, "-o", out, "--overwrite", *flags]
    subprocess.run([sys.executable, "-m", "tensorstudio", *command], check=True, capture_output=True)
    return f"{middle - start:.1f}", f"{perf_counter() - middle:.1f}"


def run_features(corpus, only: str) -> None:
    print_header("Feature", "Small: Python, s", "Command", "Large: Python", "Command")
    inputs = _inputs(corpus)
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        for title, feature in FEATURES.items():
            if only not in title:
                continue
            suffix, *makers = inputs[feature.data]
            paths = [Path(folder, f"{size}-{feature.data}{suffix}") for size in ("small", "large")]
            for path, make in zip(paths, makers, strict=True):
                if not path.exists():
                    ts.save(path, make())
            print_row(title, *(cell for path in paths for cell in _times(feature, path)))
