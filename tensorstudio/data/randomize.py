"""Seeded random gaps and noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from tensorstudio.data.damage import Damaged, Step
from tensorstudio.data.dataset import Array, Dataset, Mask, read_only
from tensorstudio.settings import Settings, setting

_WORDS = (
    "tensor",
    "Bayes",
    "rank",
    "prior",
    "noise",
    "core",
    "factor",
    "bound",
    "ring",
    "Tucker",
    "2.718",
    "mode",
)


def _entries(data: Dataset, share: float, rng: Generator) -> Mask:
    return rng.random(data.shape, np.float32) < share


def _pixels(data: Dataset, share: float, rng: Generator) -> Mask:
    return rng.random(data.grid, np.float32) < share


def _blocks(data: Dataset, share: float, rng: Generator) -> Mask:
    missing = np.zeros(data.grid, bool)
    grid = np.array(data.grid)
    longest = np.clip(grid // 10, 1, 64)
    left = share * missing.size
    while left > 0:
        size = rng.integers((longest + 1) // 2, longest + 1)
        start = rng.integers(1 - size, grid)
        block = missing[tuple(map(slice, start.clip(0), start + size))]
        left -= block.size - np.count_nonzero(block)
        block[...] = True
    return missing


def _whole(grid: tuple[int, ...], axes: tuple[int, ...], share: float, rng: Generator) -> Mask:
    """Drop everything at some positions along `axes`: at least one, and never all."""
    shape = [length if axis in axes else 1 for axis, length in enumerate(grid)]
    count = math.prod(shape)
    dropped = min(max(round(share * count), share > 0), count - 1)
    return (rng.permutation(count) < dropped).reshape(shape)


def _rows(data: Dataset, share: float, rng: Generator) -> Mask:
    along = _plane_axes(data)[-1]
    others = tuple(axis for axis in range(len(data.grid)) if axis != along)
    return _whole(data.grid, others or (0,), share, rng)


def _slices(data: Dataset, share: float, rng: Generator) -> Mask:
    return _whole(data.grid, (2, 3) if data.kind == "volume" else (0,), share, rng)


def _lines(data: Dataset, share: float, rng: Generator) -> Mask:
    def scratch(draw: ImageDraw.ImageDraw, x: float, y: float, side: int) -> None:
        angle, reach = rng.uniform(0, math.pi), rng.uniform(0.1, 0.4) * side
        dx, dy = reach * math.cos(angle), reach * math.sin(angle)
        draw.line((x - dx, y - dy, x + dx, y + dy), 1, int(rng.integers(1, 2 + min(side // 64, 8))))

    return _drawn(data, share, rng, scratch)


def _text(data: Dataset, share: float, rng: Generator) -> Mask:
    fonts: dict[int, ImageFont.FreeTypeFont | ImageFont.ImageFont] = {}

    def word(draw: ImageDraw.ImageDraw, x: float, y: float, side: int) -> None:
        if side not in fonts:
            fonts[side] = ImageFont.load_default(max(9, side // 11))
        draw.text((x, y), _WORDS[rng.integers(len(_WORDS))], 1, fonts[side], anchor="mm")

    return _drawn(data, share, rng, word)


def _plane_axes(data: Dataset) -> tuple[int, ...]:
    """The axes that run down and across the plane in which the data is usually seen."""
    return {"video": (1, 2), "volume": (1, 0)}.get(data.kind, (0, 1)[: len(data.grid)])


def _drawn(data: Dataset, share: float, rng: Generator, mark: Callable[..., None]) -> Mask:
    """Make marks at random places until `share` is covered. Slices and frames get the drawing shifted."""
    axes = _plane_axes(data)
    planes = np.moveaxis(np.zeros(data.grid, bool), axes, range(-len(axes), 0))
    height, width = np.atleast_2d(planes).shape[-2:]
    sheet = Image.new("1", (width, height))
    draw = ImageDraw.Draw(sheet)
    made = covered = 0
    while covered < share * width * height:
        # Counting is the slow part, so go half of the way at the rate seen so far.
        batch = int(made * (share * width * height - covered) / covered / 2) if covered else 0
        for _ in range(max(1, min(batch, made))):
            mark(draw, rng.uniform(-1, width), rng.uniform(-1, height), min(width, height))
            made += 1
        covered = width * height - sheet.histogram()[0]
    drawing = np.asarray(sheet).reshape(planes.shape[-len(axes) :])
    for number, index in enumerate(np.ndindex(planes.shape[: -len(axes)])):
        planes[index] = np.roll(drawing, rng.integers(drawing.shape), range(len(axes))) if number else drawing
    return np.moveaxis(planes, range(-len(axes), 0), axes)


_PATTERNS = {
    "entries": _entries,
    "pixels": _pixels,
    "blocks": _blocks,
    "lines": _lines,
    "rows": _rows,
    "text": _text,
    "slices": _slices,
}
PATTERNS = tuple(_PATTERNS)
NOISES = ("gaussian", "rician", "salt-and-pepper")


def _over_channels(where: Array, data: Dataset) -> Array:
    return where if where.ndim == len(data.shape) else where[..., None]


@dataclass(frozen=True, kw_only=True)
class RandomGaps(Step, Settings):
    pattern: str = setting(str, "entries", "Pattern", "The shape of the gaps.", choices=PATTERNS)
    share: float = setting(float, 0.5, "Missing", "The share of the values to drop.", maximum=1)
    seed: int = setting(int, 0, "Seed", "The same seed gives the same gaps.")

    @property
    def label(self) -> str:
        return f"Drop {self.share:.0%} as {self.pattern}"

    def apply(self, before: Damaged) -> Damaged:
        # Gaps, noise and the methods each draw from their own stream, so that one seed serves all three.
        gaps = _PATTERNS[self.pattern](before.source, self.share, np.random.default_rng([self.seed, 1]))
        return before.with_missing(before.missing | _over_channels(gaps, before.source))


@dataclass(frozen=True, kw_only=True)
class RandomNoise(Step, Settings):
    kind: str = setting(str, "gaussian", "Kind", "The distribution of the noise.", choices=NOISES)
    level: float = setting(
        float, 0.1, "Noise", "σ as a share of the value range; for salt and pepper, the share of pixels hit."
    )
    seed: int = setting(int, 0, "Seed", "The same seed gives the same noise.")

    @property
    def label(self) -> str:
        return f"Add {self.kind} noise"

    def apply(self, before: Damaged) -> Damaged:
        if not self.level:
            return before
        source, rng = before.source, np.random.default_rng([self.seed, 2])
        if self.kind == "salt-and-pepper":
            draws = _over_channels(rng.random(source.grid, np.float32), source)
            low, high = np.array(source.limits, before.values.dtype)
            values = np.where(draws < self.level, np.where(draws < self.level / 2, low, high), before.values)
            return replace(before, values=read_only(values), noise_sigma=None)
        sigma = self.level * source.peak
        values = add_noise(before.values, self.kind, sigma, rng)
        return replace(before, values=read_only(values), noise_sigma=None if before.is_noisy else sigma)


def add_noise(values: Array, kind: str, sigma: float, rng: Generator) -> Array:
    """Return `values` with Gaussian noise or, if Rician, as the magnitude of a complex signal with it."""

    def noise() -> Array:
        return np.multiply(rng.standard_normal(values.shape, np.float32), sigma, dtype=values.dtype)

    noisy = values + noise()
    return np.hypot(noisy, noise()) if kind == "rician" else noisy
