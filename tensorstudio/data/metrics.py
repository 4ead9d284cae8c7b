"""Scores of an estimate against clean data. The estimate is first clipped to that data's range."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tensorstudio.data.dataset import Array, Dataset, Kind, Mask, as_numbers
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.errors import InputError

_SSIM_WINDOW = 7  # scikit-image's default.
_CHUNK = 1 << 18  # Values summed at once, so that float64 copies do not double the memory.


@dataclass(frozen=True)
class Scores:
    """How near an estimate is to the clean data, as `score` returns it.

    Attributes
    ----------
    psnr : float
        The peak signal-to-noise ratio, in dB. It is infinite for a perfect estimate.
    ssim : float or None
        The mean structural similarity. None for a plain tensor, for data with NaN or too small for the
        window, and for held-out values.
    rrse : float
        The norm of the error over the norm of the clean data.
    held_out : bool
        True if there was no clean data, and known values were hidden from a second run and scored instead.

    Examples
    --------
    >>> cat = ts.sample("cat")
    >>> ts.score(cat, cat)
    Scores(psnr=inf, ssim=1.0, rrse=0.0, held_out=False)
    """

    psnr: float
    ssim: float | None
    rrse: float
    held_out: bool = False


def score(clean: Dataset, estimate: ArrayLike | Dataset | Result) -> Scores:
    """Score an estimate against the clean data.

    The estimate is clipped to the clean data's value range. Every value counts that is finite in `clean` and
    not fully transparent, whether it was known or missing.

    Parameters
    ----------
    clean : Dataset or Result
        The undamaged data.
    estimate : Result, Dataset or array_like
        Values of the same shape.

    Returns
    -------
    Scores
        PSNR, SSIM and RRSE.

    Raises
    ------
    InputError
        If the shapes differ, or the estimate has NaN where `clean` has a value.

    Examples
    --------
    >>> grey = ts.Dataset(np.full((8, 8), 100, np.uint8), "image")
    >>> scores = ts.score(grey, grey.values + 25.5)
    >>> print(f"{scores.psnr:.1f} dB, RRSE {scores.rrse:.3f}")
    20.0 dB, RRSE 0.255
    """
    clean = as_dataset(clean, "clean")
    values = estimate.values if isinstance(estimate, Dataset | Result) else as_numbers(estimate, "estimate")
    if values.shape != clean.shape:
        raise InputError(f"The estimate has shape {values.shape}. Give one of the data's, {clean.shape}.")
    psnr, rrse = psnr_and_rrse(clean, values)
    if math.isnan(psnr):
        raise InputError("The estimate has missing values (NaN), so it cannot be scored. Restore it first.")
    return Scores(psnr, _ssim(clean, values), rrse)


def lead_score(kind: Kind) -> str:
    """Return the score to give first. A plain tensor has no white, so even a failure has a fair PSNR."""
    return "rrse" if kind == "tensor" else "psnr"


def headline(kind: Kind, psnr: float, rrse: float, decimals: int = 1) -> str:
    """Write the leading score for a caption: "27.1 dB" or "RRSE 0.0312"."""
    return f"RRSE {rrse:#.3g}" if lead_score(kind) == "rrse" else f"{psnr:.{decimals}f} dB"


def quick_score(clean: Dataset, estimate: Array) -> str:
    """Return the `headline` of an estimate; empty if it is perfect, or has gaps."""
    psnr, rrse = psnr_and_rrse(clean, estimate)
    return headline(clean.kind, psnr, rrse) if math.isfinite(psnr) else ""


def score_held_out(data: Dataset, estimate: Array, held: Mask) -> Scores:
    """Score over the known values of `data` that were hidden from the method."""
    psnr, rrse = _compare(data, data.values[held], estimate[held])
    return Scores(psnr, None, rrse, held_out=True)


def psnr_and_rrse(clean: Dataset, estimate: Array) -> tuple[float, float]:
    """Return the two scores of `score` that are quick to compute, with no check of the arguments."""
    where = ... if (visible := _visible(clean)) is None else visible
    return _compare(clean, clean.values[where].reshape(-1), estimate[where].reshape(-1))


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
