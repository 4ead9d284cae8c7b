"""Quality against CPU time, for every effort of `nonlocal` and for the quickest peers.

BM3DCPU runs in the interpreter that BM3DCPU_PYTHON names; see bm3dcpu.py. dwidenoise is MRtrix3's.
The long series is a quarter of a whole one, on which the peer alone would take a minute.
A peer that is missing is left out. The plot is saved as efforts.png, in the working folder.
"""

import os
import shutil
from time import process_time
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import tensorstudio as ts
from benchmarks import peers
from benchmarks.measure import print_header, print_row, psnr
from benchmarks.noise import dwidenoise, tensor_design

SIGMA, EFFORTS = 25 / 255, ("fast", "normal", "best")


class Point(NamedTuple):
    who: str
    psnr: float
    seconds: float  # Of the processor, for a million places.


def mosaic(corpus, height, width):
    pieces = [each.values[:256, :256] for each in corpus.colour]
    side = min(min(each.shape[:2]) for each in pieces)
    rows = [
        np.hstack([pieces[(x + 2 * y) % len(pieces)][:side, :side] for x in range(-(-width // side))])
        for y in range(-(-height // side))
    ]
    return np.vstack(rows)[:height, :width]


def panned(corpus):
    """Eight frames of 720p."""
    scene = mosaic(corpus, 740, 1320)
    return np.stack([scene[t : t + 720, 3 * t : 3 * t + 1280] for t in range(8)])


def diffusion(corpus, shape, volumes):
    """Give the head a tensor in each voxel, which is longest along its edges, and measure that."""
    head, rng = corpus.head[0].values, np.random.default_rng(0)
    head = ndimage.zoom(head, np.divide(shape, head.shape), order=1)
    across = np.stack(np.gradient(ndimage.gaussian_filter(head, 1.5)), -1)
    across /= np.linalg.norm(across, axis=-1, keepdims=True) + 0.01
    tensors = (1.5 - head)[..., None, None] * (np.eye(3) - 0.8 * across[..., None] * across[..., None, :])
    directions = rng.normal(size=(volumes, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    design = tensor_design(directions, np.arange(volumes).clip(max=1))[:, :9]
    return np.float32(head[..., None] * np.exp(tensors.reshape(*shape, 9) @ design.T))


def noisy(clean, sigma):
    return np.float32(clean + sigma * np.random.default_rng(0).standard_normal(clean.shape, np.float32))


def children_seconds():
    return sum(os.times()[2:4])


def measured(clean, kind, sigma, efforts):
    """Yield a point for each peer and effort. The short runs count by the quickest of three."""
    given, millions = noisy(clean, sigma), clean[..., 0].size / 1e6
    if kind == "image" and "BM3DCPU_PYTHON" in os.environ:
        runs = [peers.bm3dcpu(given, sigma) for _ in range(3)]
        yield Point("BM3DCPU", psnr(clean, runs[0][0]), min(seconds for _, seconds in runs) / millions)
    if kind == "volume" and shutil.which("dwidenoise"):
        start, values = children_seconds(), dwidenoise(given)[0]
        yield Point("dwidenoise", psnr(clean, values), (children_seconds() - start) / millions)
    for effort in efforts:
        ts.restore(ts.Dataset(given[:24, :24, :24], kind), effort=effort)
        times = []
        while len(times) < 3 and sum(times) < 2:
            start = process_time()
            values = ts.restore(ts.Dataset(given, kind), effort=effort).values
            times.append(process_time() - start)
        yield Point(effort, psnr(clean, values), min(times) / millions)


def plot(panels, path):
    from matplotlib.figure import Figure

    figure = Figure((3.6 * len(panels), 3.4), layout="constrained")
    for axes, (title, points) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for ours, style in ((True, "o-"), (False, "s")):
            some = [each for each in points if (each.who in EFFORTS) == ours]
            axes.plot([each.seconds for each in some], [each.psnr for each in some], style)
        for who, quality, seconds in points:
            axes.annotate(who, (seconds, quality), (0, 6), textcoords="offset points", ha="center")
        axes.set(title=title, xlabel="CPU seconds for a million places", ylabel="PSNR, dB")
        axes.margins(0.2)
        axes.set_xlim(left=0)
    figure.savefig(path, dpi=110)


def run_efforts(corpus, only: str) -> None:
    cases = {
        "Picture, 2 megapixels": (lambda: mosaic(corpus, 1280, 1536), "image", SIGMA, EFFORTS),
        "Clip, 720p": (lambda: panned(corpus), "video", SIGMA, EFFORTS[:2]),
        "Series, 80×80×40×16": (lambda: diffusion(corpus, (80, 80, 40), 16), "volume", 0.03, EFFORTS),
        "Series, 96×96×15×65": (lambda: diffusion(corpus, (96, 96, 15), 65), "volume", 0.03, EFFORTS[:2]),
    }
    print_header("Case", "Who", "PSNR, dB", "CPU seconds for a million places", "Speed over the peer's")
    panels = {}
    for title, (make, *rest) in cases.items():
        for point in measured(make(), *rest) if only in title else ():
            panels.setdefault(title, []).append(point)
            first = panels[title][0]
            speed = "" if first.who in (*EFFORTS, point.who) else f"{first.seconds / point.seconds:.1f}×"
            print_row(title, point.who, f"{point.psnr:.2f}", f"{point.seconds:.2f}", speed)
    if panels:
        plot(panels, "efforts.png")
