"""Plant dust and hairs on clean pictures, and count what is found and what is marked falsely.

python -m benchmarks.dust [PICTURE...]
"""

import sys
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

import tensorstudio as ts

SENSITIVITIES = (30, 50, 70)
VISIBLE = 25  # Grey levels by which a flaw must change the picture to be counted.
PLAIN = 8  # The standard deviation, in grey levels, below which the ground around a flaw is plain.


class Flaw(NamedTuple):
    is_hair: bool
    pixels: tuple[np.ndarray, ...]
    on_plain: bool


def outline(rng: np.random.Generator, size: tuple[int, int], is_hair: bool) -> np.ndarray:
    """Return the cover of a ragged speck 1.5 to 7 pixels wide, or of a curved hair 1 to 2 wide."""
    sheet = Image.new("L", (2 * size[1], 2 * size[0]))
    start = 2 * rng.uniform(8, size[1] - 8) + 2j * rng.uniform(8, size[0] - 8)
    if is_hair:
        turns = rng.uniform(0, 6.3) + rng.normal(rng.normal(0, 0.03), 0.04, rng.integers(15, 60)).cumsum()
        path = start + 4 * np.exp(1j * turns).cumsum()
        ImageDraw.Draw(sheet).line([(z.real, z.imag) for z in path], 255, int(rng.integers(2, 5)))
    else:
        path = start + 1.6 * 4.4 ** rng.uniform() * rng.uniform(0.6, 1.2, 7) * np.exp(0.9j * np.arange(7))
        ImageDraw.Draw(sheet).polygon([(z.real, z.imag) for z in path], 255)
    return ndimage.gaussian_filter(np.asarray(sheet.reduce(2)) / 255, rng.uniform(0.3, 0.9))


def planted(clean: np.ndarray, seed: int) -> tuple[np.ndarray, list[Flaw]]:
    """Return the picture under 40 specks and 4 hairs of any grey, and those of them that can be seen."""
    rng, dusty, flaws = np.random.default_rng(seed), np.atleast_3d(clean).astype(float), []
    grey = dusty.mean(2)
    for is_hair in [False] * 40 + [True] * 4:
        cover = outline(rng, grey.shape, is_hair)
        change = rng.uniform(0.7, 1) * cover[..., None] * (rng.uniform(0, 255) - dusty)
        dusty += change
        pixels = np.nonzero(cover > cover.max() / 2)
        if np.abs(change[pixels]).max(1).mean() > VISIBLE:
            around = grey[tuple(slice(max(at.min() - 10, 0), at.max() + 11) for at in pixels)]
            flaws.append(Flaw(is_hair, pixels, around.std() < PLAIN))
    return dusty.round().astype(np.uint8).reshape(clean.shape), flaws


def marks(data: ts.Dataset, sensitivity: int) -> np.ndarray:
    return np.atleast_3d(ts.apply_damage(data, ts.MarkDust(sensitivity=sensitivity)).missing)[..., 0]


def main(paths: list[str]) -> None:
    cleans = [ts.load(path) for path in paths] or [ts.sample(name) for name in ("astronaut", "cat", "camera")]
    cases = [planted(data.values, seed) for seed, data in enumerate(cleans)]
    dusty = [(ts.Dataset(pixels, "image"), flaws) for pixels, flaws in cases]
    print("| Sensitivity | Specks on plain ground | Other specks | Hairs, by length | False marks | Area |")
    print("|---|---|---|---|---|---|")
    for sensitivity in SENSITIVITIES:
        found = [
            (flaw, mask[flaw.pixels])
            for data, flaws in dusty
            for mask in [marks(data, sensitivity)]
            for flaw in flaws
        ]
        cells = []
        for plain in (True, False):
            hits = [
                under.mean() > 0.5 for flaw, under in found if not flaw.is_hair and flaw.on_plain == plain
            ]
            cells.append(f"{sum(hits)} of {len(hits)}")
        hairs = np.concatenate([under for flaw, under in found if flaw.is_hair]).mean()
        false = [marks(data, sensitivity) for data in cleans]
        count = np.mean([ndimage.label(mask, np.ones((3, 3)))[1] for mask in false])
        area = np.mean([mask.mean() for mask in false])
        print(f"| {sensitivity} | {' | '.join(cells)} | {hairs:.0%} | {count:.1f} | {area:.2%} |")


if __name__ == "__main__":
    main(sys.argv[1:])
