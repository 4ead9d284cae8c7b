"""Holes and lost frames in clips: following the motion, beside patches alone and the median over time."""

import warnings

import numpy as np

import tensorstudio as ts
from benchmarks.measure import Meter, print_header, print_row, psnr


def _hiding(mark):
    def spoil(clean, rng):
        observed = np.ones(clean.shape, bool)
        mark(observed, *clean.shape[:3])
        return clean, observed

    return spoil


def _moving_gap(observed, frames, height, width):
    for frame in range(frames):
        left = width // 8 + frame * width // (2 * frames)
        observed[frame, height // 2 : height * 5 // 6, left : left + width // 6] = False


def _logo(observed, frames, height, width):
    observed[:, height // 4 : height * 9 // 20, width * 5 // 8 : width * 13 // 16] = False


def _lost_frames(observed, frames, height, width):
    observed[3:-1:7] = False


HOLES = {"Moving gap": _hiding(_moving_gap), "Logo": _hiding(_logo), "Lost frames": _hiding(_lost_frames)}


def _median(values, observed):
    with warnings.catch_warnings(action="ignore"):  # Under a logo there is no median.
        return np.where(observed, values, np.nanmedian(np.where(observed, values, np.nan), 0))


def _ours(**settings):
    return lambda values, observed: ts.restore(ts.Dataset(values, "video"), observed, **settings).values


def run_clips(corpus) -> None:
    fills = {"`nonlocal`": _ours(), "`motion=False`": _ours(motion=False), "Median over time": _median}
    print_header("Clip", "Damage", *(f"{name}: dB in the gaps, s" for name in fills))
    for fill in fills.values():
        for spoil in HOLES.values():
            fill(*spoil(corpus.footage[0].values[:6, :96, :96], None))  # To warm up.
    for clip in corpus.footage:
        for name, spoil in HOLES.items():
            (clean, observed), cells = spoil(clip.values, None), []
            for fill in fills.values():
                with Meter() as meter:
                    filled = fill(clean * observed, observed)
                score = psnr(clean[~observed], filled[~observed])
                cells.append(f"{score:.1f}, {meter.seconds:.2f}" if np.isfinite(score) else "")
            print_row(clip.name, name, *cells)
