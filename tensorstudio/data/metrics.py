"""Scores of an estimate against clean data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scores:
    psnr: float
    ssim: float | None  # None where it has no meaning: on scattered values, or data too small for its window.
    rrse: float
    held_out: bool = False  # Scored on values held out from the known ones, for want of clean data.
