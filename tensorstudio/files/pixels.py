"""Between a dataset's floats and the whole numbers, alpha and orientation of pictures and video."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError

DEFAULT_FPS = 25


@dataclass(frozen=True)
class Levels:
    """The values that stand for black and white, and the depth that they need."""

    black: float
    white: float
    bits: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Floats that look like 0-1, 0-255 or 0-65535 are taken so; any others are stretched."""
        if data.bits:
            return cls(*data.limits, data.bits)
        finite = data.values[np.isfinite(data.values)]
        # Percentiles, because noise and restoration overshoot the range.
        low, high = np.percentile(finite, [2, 98]) if finite.size else (0, 0)
        least, most = data.limits
        for dimmest, white, bits in ((0.01, 1, 8), (8, 255, 8), (255, 65535, 16)):
            mostly_within = -high / 3 <= low and high <= 1.25 * white
            if mostly_within and -white <= least and dimmest < most <= 2 * white:
                return cls(0, white, bits)
        return cls(least, least + data.peak, 16)

    def whole(self, values: Array, bits: int) -> Array:
        """Return `values` rounded and clipped to unsigned integers of `bits` bits."""
        if np.isnan(values.min()):
            raise InputError("it has missing values (NaN). Restore them first, or save as .tif or .npy.")
        top = 2**bits - 1
        scaled = (values - self.black) * (top / (self.white - self.black))
        return np.rint(scaled, out=scaled).clip(0, top, out=scaled).astype(f"u{bits // 8}")


def alpha_of(data: Dataset, bits: int) -> Array | None:
    """Return the source's alpha at a depth of `bits`, if it had one that still fits."""
    alpha = data.metadata.get("alpha")
    if alpha is None or alpha.shape != data.grid:
        return None
    return Levels(0, np.iinfo(alpha.dtype).max if alpha.dtype.kind in "ui" else 1, bits).whole(
        alpha / 1, bits
    )


def profile_of(data: Dataset, colour: bool) -> bytes | None:
    """Return the source's ICC profile, if it describes pixels of this kind."""
    profile = data.metadata.get("icc", b"")
    return profile if profile[16:20] == (b"RGB " if colour else b"GRAY") else None


def with_alpha(pixels: Array, alpha: Array | None) -> Array:
    if alpha is None:
        return pixels
    return np.concatenate([pixels.reshape(*alpha.shape, -1), alpha[..., None]], axis=-1)


def on_white(pixels: Array, alpha: Array | None) -> Array:
    """Blend in the alpha for a format that has none, so that what was hidden stays hidden."""
    if alpha is None:
        return pixels
    top = np.float32(np.iinfo(pixels.dtype).max)
    share = (alpha[..., None] if pixels.ndim > alpha.ndim else alpha) / top
    return np.rint(top + share * (pixels - top)).astype(pixels.dtype)


def upright(pixels: Array, orientation: int) -> Array:
    """Apply an EXIF orientation to (y, x, ...) pixels."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def resized(pixels: Array, size: tuple[int, int]) -> Array:
    """Shrink (y, x, channel) pixels by averaging."""
    if pixels.shape[:2] == size:
        return pixels
    from PIL import Image

    planes = (Image.fromarray(plane.astype("f4")) for plane in np.moveaxis(pixels, -1, 0))
    small = np.dstack([np.asarray(plane.resize(size[::-1], Image.Resampling.BOX)) for plane in planes])
    return (small if pixels.dtype.kind == "f" else np.rint(small)).astype(pixels.dtype)


def from_frames(
    frames: Iterable[Array],
    metadata: dict[str, Any],
    *,
    video: bool,
    fps: float | None = None,
    name: str = "",
) -> Dataset:
    """Make a dataset of (y, x, channel) frames. A second or fourth channel is alpha, and is kept apart."""
    pixels = np.stack(list(frames))
    pixels = pixels if video else pixels[0]
    if pixels.shape[-1] in (2, 4):
        metadata = metadata | {"alpha": read_only(pixels[..., -1].copy())}
        pixels = pixels[..., :-1]
    values = pixels[..., 0] if pixels.shape[-1] == 1 else pixels
    return Dataset(read_only(values), "video" if video else "image", fps=fps, name=name, metadata=metadata)
