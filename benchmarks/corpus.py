"""The clean data to measure on, scaled to a peak of 1."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

import tensorstudio as ts


def unit(data: ts.Dataset, part=()) -> ts.Dataset:
    return ts.Dataset(
        (data.values[part] - data.limits[0]) / data.peak, data.kind, data.affine, name=data.name
    )


def centre(data: ts.Dataset, *sides: int) -> tuple[slice, ...]:
    return tuple(
        slice(max(0, (n - side) // 2), (n + side) // 2) for n, side in zip(data.shape, sides, strict=False)
    )


@dataclass
class Corpus:
    """A folder with colour/ and grey/ pictures, a .nii.gz and an .mp4; without one, the bundled samples."""

    folder: Path | None

    def _load(self, pattern: str, *samples: str) -> list[ts.Dataset]:
        if self.folder is None:
            return [ts.sample(name) for name in samples]
        if paths := sorted(self.folder.glob(pattern)):
            return [ts.load(path) for path in paths]
        raise SystemExit(f"{self.folder} has no {pattern}")

    @cached_property
    def colour(self) -> list[ts.Dataset]:
        return [unit(data) for data in self._load("colour/*.png", "astronaut", "coffee", "cat", "rocket")]

    @cached_property
    def grey(self) -> list[ts.Dataset]:
        return [unit(data) for data in self._load("grey/*.png", "camera")]

    @cached_property
    def head(self) -> list[ts.Dataset]:
        return [unit(self._load("*.nii.gz", "head")[0])]

    @cached_property
    def cube(self) -> list[ts.Dataset]:
        return [ts.Dataset(head.values[centre(head, 64, 64, 64)], "volume") for head in self.head]

    @cached_property
    def series(self) -> list[ts.Dataset]:
        """Sixteen contrasts of the middle of the head: its values to powers from 1 to 2."""
        powers = np.linspace(1, 2, 16)
        middles = (head.values[centre(head, 40, 40, 24)] for head in self.head)
        return [ts.Dataset(each[..., None] ** powers, "volume") for each in middles]

    @cached_property
    def clip(self) -> list[ts.Dataset]:
        return [unit(self._load("*.mp4", "bunny")[0], slice(12))]

    @cached_property
    def long_clip(self) -> ts.Dataset:
        """64 frames of 480×360: the bunny, tiled."""
        bunny = ts.sample("bunny")
        return bunny.with_values(np.tile(bunny.values, (4, 3, 3, 1)))

    @cached_property
    def footage(self) -> list[ts.Dataset]:
        """The first 40 frames of each video in the folder's `footage/`, or else the bunny."""
        paths = sorted(self.folder.glob("footage/*")) if self.folder else []
        clips = [ts.load(path) for path in paths] or [ts.sample("bunny")]
        return [unit(clip, slice(40)) for clip in clips]

    @cached_property
    def photograph(self) -> ts.Dataset:
        """Twelve megapixels: a mosaic of the colour pictures, each enlarged by 1 to 3 times."""
        rng, sheet = np.random.default_rng(0), Image.new("RGB", (4000, 3000))
        for y in range(0, 3000, 200):
            for x in range(0, 4000, 200):
                piece = Image.fromarray(
                    np.uint8(np.rint(255 * self.colour[rng.integers(len(self.colour))].values))
                )
                zoom = rng.uniform(1, 3)
                sheet.paste(piece.resize((round(zoom * piece.width), round(zoom * piece.height))), (x, y))
        return ts.Dataset(np.asarray(sheet), "image", name="photograph.png")
