"""Scores of an estimate against clean data. The estimate is first clipped to that data's range."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tensorstudio.data.dataset import Array, Dataset, Mask, as_numbers
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.errors import InputError

_SSIM_WINDOW = 7  # scikit-image's default.
_CHUNK = 1 << 18  # Values summed at once, so that float64 copies do not double the memory.


@dataclass(frozen=True)
class Scores:
    psnr: float
    ssim: float | None  # None where it has no meaning: on scattered values, or data too small for its window.
    rrse: float
    held_out: bool = False  # Scored on values held out from the known ones, for want of clean data.


def score(clean: Dataset, estimate: ArrayLike | Dataset | Result) -> Scores:
    """Score over every value that is finite in `clean`, and not fully transparent."""
    clean = as_dataset(clean, "clean")
    values = estimate.values if isinstance(estimate, Dataset | Result) else as_numbers(estimate, "estimate")
    if values.shape != clean.shape:
        raise InputError(f"The estimate has shape {values.shape}. Give one of the data's, {clean.shape}.")
    psnr, rrse = psnr_and_rrse(clean, values)
    if math.isnan(psnr):
        raise InputError("The estimate has missing values (NaN), so it cannot be scored. Restore it first.")
    return Scores(psnr, _ssim(clean, values), rrse)


def score_held_out(data: Dataset, estimate: Array, held: Mask) -> Scores:
    """Score over the known values of `data` that were hidden from the method."""
    psnr, rrse = _compare(data, data.values[held], estimate[held])
    return Scores(psnr, None, rrse, held_out=True)


def psnr_and_rrse(clean: Dataset, estimate: Array) -> tuple[float, float]:
    if (visible := _visible(clean)) is not None:
        return _compare(clean, clean.values[visible].reshape(-1), estimate[visible].reshape(-1))
    return _compare(clean, clean.values.reshape(-1), estimate.reshape(-1))


def _visible(data: Dataset) -> Mask | None:
    """Mark the pixels that are not fully transparent; None if that is all of them."""
    return None if data.alpha is None or data.alpha.all() else data.alpha != 0


def _compare(clean: Dataset, truth: Array, estimate: Array) -> tuple[float, float]:
    error = energy = count = 0.0
    for start in range(0, truth.size, _CHUNK):
        part = truth[start : start + _CHUNK].astype(np.float64)
        difference = estimate[start : start + _CHUNK].clip(*clean.limits) - part
        if not (finite := np.isfinite(part)).all():
            part, difference = part[finite], difference[finite]
        error += np.einsum("i,i", difference, difference)
        energy += np.einsum("i,i", part, part)
        count += part.size
    if not error:
        return math.inf, 0.0
    return 10 * math.log10(clean.peak**2 * count / error), math.sqrt(error / energy) if energy else math.inf


def _ssim(clean: Dataset, estimate: Array) -> float | None:
    """Average scikit-image's SSIM over channels, frames and volumes, with a window over the space axes."""
    space = [axis for axis, name in enumerate(clean.axes) if name in "yxijk"]
    windowed = [axis for axis in space if clean.shape[axis] >= _SSIM_WINDOW]
    if len(windowed) < 2 or not np.isfinite(clean.values).all():
        return None
    from skimage.metrics import structural_similarity

    last = range(-len(windowed), 0)
    truth, guess = np.moveaxis(clean.values, windowed, last), np.moveaxis(estimate, windowed, last)
    pixels = _visible(clean)
    visible = np.True_ if pixels is None else clean.over_channels(pixels)
    seen = np.moveaxis(np.broadcast_to(visible, clean.shape), windowed, last)
    inner = (slice(_SSIM_WINDOW // 2, -(_SSIM_WINDOW // 2)),) * len(windowed)  # Where the window fits.
    total, count = 0.0, 0
    for at in np.ndindex(truth.shape[: -len(windowed)]):
        # SSIM does not change with the units, but its float32 products would overflow in some.
        pair = (each * seen[at] / clean.peak for each in (truth[at], guess[at].clip(*clean.limits)))
        local = structural_similarity(*pair, data_range=1, full=True)[1]
        total += float(local[inner].sum(where=seen[at][inner], dtype=np.float64))
        count += int(np.count_nonzero(seen[at][inner]))
    return total / count if count else None
