"""Wide holes in pictures: texture beside pypatchmatch, and the intervals there."""

from functools import partial
from time import perf_counter, process_time

import numpy as np
from scipy import ndimage

import tensorstudio as ts
from benchmarks.corpus import centre, unit
from benchmarks.measure import print_header, print_row


def _rms(values):
    return np.sqrt(np.mean(np.square(values)))


def _blurred(values, width):
    return ndimage.gaussian_filter(values, width, axes=(0, 1))


def _ours(values, hole, holes):
    return ts.restore(ts.Dataset(values, "image"), ~hole, holes=holes).values


def _patchmatch(values, hole, radius):
    from patchmatch.patch_match import inpaint

    return inpaint(np.uint8(np.rint(255 * values)), hole, patch_size=radius) / 255


def _square(shape, side, rng):
    hole, (top, left) = (
        np.zeros(shape[:2], bool),
        (np.array(shape[:2]) - side) // 2 + rng.integers(-10, 10, 2),
    )
    hole[top : top + side, left : left + side] = True
    return hole


def _measured(fill, clean, hole):
    """Return the share of the true detail, the blurred error over a flat fill's, and the two times."""
    wall, cpu = perf_counter(), process_time()
    filled = fill(clean * ~hole[..., None], hole)
    wall, cpu = perf_counter() - wall, process_time() - cpu
    core, rim = (
        ndimage.binary_erosion(hole, iterations=6),
        ndimage.binary_dilation(hole, iterations=8) & ~hole,
    )
    flat = np.where(hole[..., None], clean[rim].mean(0), clean)
    details = [_rms((each - _blurred(each, 1.5))[core]) for each in (filled, clean)]
    errors = [_rms(_blurred(each - clean, 4)[hole]) for each in (filled, flat)]
    return details[0] / details[1], errors[0] / errors[1], wall, cpu


def run_holes(corpus, with_peers: bool) -> None:
    """Take a folder's textures/*.png, or else the middle of each colour picture."""
    paths = sorted(corpus.folder.glob("textures/*.png")) if corpus.folder else []
    pictures = [
        data.values[centre(data, 200, 200)] for data in [unit(ts.load(p)) for p in paths] or corpus.colour
    ]
    rng = np.random.default_rng(0)
    cases = [(clean, _square(clean.shape, 60, rng)) for clean in pictures * 3]
    fills = {f"`nonlocal`, {holes}": partial(_ours, holes=holes) for holes in ("texture", "smooth")}
    for radius in (3, 7, 15) * with_peers:  # Its examples use 3, and its default is 15.
        fills[f"pypatchmatch, patch radius {radius}"] = partial(_patchmatch, radius=radius)
    print_header("A 60-pixel hole", "Detail", "Blurred error, of a flat fill's", "Seconds", "CPU seconds")
    for name, fill in fills.items():
        fill(*cases[0])
        detail, *others = np.array([_measured(fill, *case) for case in cases]).T
        print_row(
            name, f"{detail.min():.0%} to {detail.max():.0%}", *(f"{each.mean():.2f}" for each in others)
        )


def run_hole_coverage(corpus) -> None:
    print_header("Intervals in a 24-pixel hole", "Mean coverage", "Worst")
    crops = [data.values[centre(data, 128, 128)] for data in corpus.colour + corpus.grey]
    for method in ("bcpf", "btc", "btrd", "nonlocal"):
        rng, shares = np.random.default_rng(0), []
        for clean in crops:
            hole = _square(clean.shape, 24, rng)
            result = ts.restore(ts.Dataset(clean, "image"), ~hole, method)
            shares.append(np.mean((np.abs(result.values - clean) <= 1.96 * result.std)[hole]))
        print_row(f"`{method}`", f"{np.mean(shares):.1%}", f"{min(shares):.1%}")
