"""Whole jobs at real sizes, each in a process of its own so that its peak memory is its own."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

import numpy as np
from PIL import Image, ImageDraw

import tensorstudio as ts
from benchmarks.corpus import Corpus, centre
from benchmarks.efforts import SIGMA, diffusion, noisy, panned
from benchmarks.measure import print_header, print_row, psnr
from benchmarks.noise import dwidenoise
from tensorstudio.data.randomize import add_noise
from tensorstudio.data.stream import Stream
from tensorstudio.patches.non_local import warm_up
from tensorstudio.project.samples import SAMPLES


def _timed(data, observed=None, method="nonlocal", focus=None):
    """Return the result, and its times: until the focus had all been restored, and in all."""
    ts.restore(data.with_values(data.values[centre(data, 24, 24, 24)]), method=method)
    start, shown = perf_counter(), ""
    run = ts.Run(data, observed, method)
    run.watch.focus = focus
    for _ in run:
        if focus and not shown and (run.estimate()[focus] != data.values[focus]).mean() > 0.99:
            shown = f"on screen in {perf_counter() - start:.1f} s, all in "
    return run.result(), f"{shown}{perf_counter() - start:.1f} s"


def scratch(corpus):
    photo, sheet = corpus.photograph, Image.new("1", (4000, 3000), 1)
    ImageDraw.Draw(sheet).line((0, 400, 1800, 1700, 4000, 2600), 0, 8)
    return _timed(photo, np.asarray(sheet))[1]


def removal(corpus):
    photo, observed = corpus.photograph, np.ones((3000, 4000), bool)
    observed[1300:1700, 1900:2300] = False
    warm_up()
    return _timed(photo, observed)[1]


def denoise_photograph(corpus):
    photo = corpus.photograph
    grainy = photo.with_values(add_noise(photo.values, "gaussian", 15, Stream(0)))
    result, times = _timed(grainy, focus=(*centre(photo, 500, 400), slice(0, 3)))
    return f"{times}; {psnr(photo.values / 255, result.values / 255):.1f} dB"


def denoise_head(corpus):
    (head,), sigma = corpus.head, 0.05
    grainy = head.with_values(add_noise(head.values, "rician", sigma, Stream(0)))
    result, times = _timed(grainy, focus=centre(head, 999, 999, 1))
    dark, tissue = head.values == 0, head.values > 0.2
    return (
        f"{times}; {psnr(head.values, result.values):.1f} dB; "
        f"background at {result.values[dark].mean() / sigma:.2f} σ; "
        f"tissue mean × {result.values[tissue].mean() / head.values[tissue].mean():.3f}"
    )


def denoise_clip(corpus):
    clean, found = panned(corpus), []
    for effort in ("fast", "normal"):
        ts.restore(ts.Dataset(noisy(clean[:, :24, :24], SIGMA), "video"), effort=effort)
        result = ts.restore(ts.Dataset(noisy(clean, SIGMA), "video"), effort=effort)
        found.append(f"`{effort}`: {result.seconds / len(clean):.2f} s, {psnr(clean, result.values):.1f} dB")
    return "; ".join(found)


def denoise_series(corpus):
    clean = diffusion(corpus, (96, 96, 60), 65)
    result, times = _timed(given := ts.Dataset(noisy(clean, 0.03), "volume"))
    found = f"{times}; {psnr(clean, result.values):.1f} dB"
    if shutil.which("dwidenoise"):
        values, _, seconds = dwidenoise(given.values)
        found += f"; dwidenoise: {seconds:.1f} s, {psnr(clean, values):.1f} dB"
    return found


def complete_head(corpus):
    (head,) = corpus.head
    result, times = _timed(head, np.random.default_rng(0).random(head.shape) >= 0.7, "btc")
    return f"{times}; {psnr(head.values, result.values):.1f} dB"


def first_run(corpus):
    """The same command twice, the first time with nothing compiled."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):
            command = ["restore", str(SAMPLES["cat"].path), "-o", f"{folder}/out.png", "--overwrite"]
            start = perf_counter()
            subprocess.run(
                [sys.executable, "-m", "tensorstudio", *command, "--missing", "0.3", "--noise", "0.05"],
                env=os.environ | {"NUMBA_CACHE_DIR": folder},
                check=True,
                capture_output=True,
            )
            times.append(perf_counter() - start)
    return "{:.1f} s, then {:.1f} s".format(*times)


JOBS = {
    "A scratch across 12 megapixels": scratch,
    "Remove a 400-pixel object from 12 megapixels": removal,
    "Denoise 12 megapixels": denoise_photograph,
    "Denoise the whole head, Rician noise 0.05": denoise_head,
    "Denoise a frame of 720p": denoise_clip,
    "Denoise a series of 96×96×60×65": denoise_series,
    "Complete the whole head by `btc`, 70% missing": complete_head,
    "The first run ever, with gaps and noise": first_run,
}


def _alone(job, folder):
    return job(Corpus(folder)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def run_jobs(corpus, only: str) -> None:
    print_header("Job", "Measured", "Peak memory of the process")
    for title, job in JOBS.items():
        if only in title:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                found, gigabytes = pool.submit(_alone, job, corpus.folder).result()
            print_row(title, found, "" if job is first_run else f"{gigabytes:.2f} GB")
