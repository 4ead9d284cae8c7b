"""Between a dataset's floats and the whole numbers, alpha and orientation of pictures and video."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Kind, read_only
from tensorstudio.errors import InputError

DEFAULT_FPS = 25  # As FFmpeg assumes.
SIDEWAYS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.
# Of the range. A restored edge rings past black and white, by 9% of its step in Gibbs's case.
_OVERSHOOT = 0.1


@dataclass(frozen=True)
class Levels:
    """The values that stand for black and white, and the depth that they need."""

    black: float
    white: float
    bits: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Return the levels that fill a format's range, so that 12 bits in 16 do not turn black in 8."""
        if data.bits:
            return cls(0, data.peak, data.bits)
        levels = cls.exact(data)
        if levels.white != 65535:
            return levels
        brightest = min(data.limits[1], 65535)
        return cls(0, next(top for top in (1023, 4095, 16383, 65535) if top >= brightest), 16)

    @classmethod
    def exact(cls, data: Dataset) -> Self:
        """Return the levels under which whole numbers stay as they are, at a depth of `bits`.

        Floats that lie about 0-1, 0-255 or 0-65535 are taken so. Any others are stretched.
        """
        if data.bits:
            return cls(0, 2**data.bits - 1, data.bits)
        least, most = data.limits
        for dimmest, white, bits in ((0.01, 1, 8), (8, 255, 8), (510, 65535, 16)):
            margin = _OVERSHOOT * min(white, max(most, 255))
            if -margin <= least and dimmest < most <= white + margin:
                return cls(0, white, bits)
        black = min(least, 0)  # So that what is twice as bright stays so.
        return cls(black, most if most > black else black + 1, 16)

    def whole(self, values: Array, bits: int) -> Array:
        """Return `values` rounded and clipped to unsigned integers of `bits` bits."""
        if np.isnan(values.min()):
            raise InputError("it has missing values (NaN). Restore them first, or save as .tif or .npy.")
        top = 2**bits - 1
        scaled = (values - self.black) * (top / (self.white - self.black))
        return np.rint(scaled, out=scaled).clip(0, top, out=scaled).astype(f"u{bits // 8}")


def float_notice(data: Dataset) -> str:
    """Say what writing a picture or video as whole numbers does to its floats, if more than rounding."""
    if data.bits or data.kind not in ("image", "video"):
        return ""
    levels, (least, most) = Levels.exact(data), data.limits
    span = f"Its values, from {least:.4g} to {most:.4g},"
    half_a_level = 0.5 * levels.white / (2**levels.bits - 1)
    if levels.black or levels.white not in (1, 255, 65535):
        return f"{span} were stretched to fit. A .tif keeps them as they are."
    if least < -half_a_level or most > levels.white + half_a_level:
        return f"{span} were clipped to 0 and {levels.white}. A .tif keeps them as they are."
    return ""


def alpha_of(data: Dataset, bits: int) -> Array | None:
    """Return the source's alpha at a depth of `bits`, if it had one that still fits."""
    if (alpha := data.alpha) is None:
        return None
    return Levels(0, full_scale(alpha.dtype), bits).whole(alpha / 1, bits)


def full_scale(dtype: np.dtype[Any]) -> int:
    """Return the value that stands for white, or for opaque, in a type: 1 for floats."""
    return int(np.iinfo(dtype).max) if dtype.kind in "ui" else 1


def profile_for(profile: bytes | None, *spaces: bytes) -> bytes | None:
    """Return an ICC profile if its colour space is one of `spaces`, such as b"RGB ", and otherwise None."""
    return profile if profile and profile[16:20] in spaces else None


def profile_of(data: Dataset, colour: bool) -> bytes | None:
    """Return the source's ICC profile, if it describes pixels of this kind."""
    return profile_for(data.metadata.get("icc"), b"RGB " if colour else b"GRAY")


def with_alpha(pixels: Array, alpha: Array | None) -> Array:
    """Return the pixels with the alpha, if there is one, as their last channel."""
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
    if orientation in SIDEWAYS:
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
    full_range: bool = False,
) -> Dataset:
    """Make a dataset of (y, x, channel) frames. A second or fourth channel is alpha, and is kept apart.

    With `full_range` or a colour profile, white is the type's highest value, however dark the picture is.
    """
    pixels = np.stack(list(frames))
    pixels = pixels if video else pixels[0]
    if pixels.shape[-1] in (2, 4):
        metadata = metadata | {"alpha": read_only(pixels[..., -1].copy())}
        pixels = pixels[..., :-1]
    values = pixels[..., 0] if pixels.shape[-1] == 1 else pixels
    depth = 16 if full_range or metadata.keys() & {"icc", "srgb"} else None
    kind: Kind = "video" if video else "image"
    return Dataset(read_only(values), kind, fps=fps, name=name, metadata=metadata, depth=depth)
