"""A look inside a patch method: one group with its fit, and maps of what the groups found."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group
from tensorstudio.numerics import Triple
from tensorstudio.numerics.tiles import Tile, around
from tensorstudio.patches.denoise.passes import Findings, Pass, fit_group
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.model import Noise


def describe_group(
    layout: Layout, corners: Array, given: Array, fitted: Array, rank: float, sigma: float
) -> Group:
    """Take corners (member, 3) and patches (member, depth, y, x, channel) to the data's axes."""
    rows = np.where(np.isnan(given), fitted, given).reshape(len(given), -1).astype(np.float64)
    return Group(
        corners=tuple(layout.from_stack(tuple(corner)) for corner in corners),
        size=layout.from_stack(given.shape[1:4]),
        given=np.stack([layout.unstack(patch) for patch in given]),
        fitted=np.stack([layout.unstack(patch) for patch in fitted]),
        spectrum=np.linalg.svd(rows - rows.mean(0), compute_uv=False),
        rank=float(rank),
        noise_sigma=float(sigma),
    )


def group_around(
    place: Triple, layout: Layout, stack: Array, estimate: Array, noise: Noise, passes: Sequence[Pass]
) -> Group:
    """Fit the group whose reference is centred on `place`, as the last of the passes does."""
    search = passes[-1].search.within(layout.extent)
    corner = np.subtract(place, np.array(search.patch) // 2).clip(0, np.subtract(layout.extent, search.patch))
    reference = tuple(slice(start, start + side) for start, side in zip(corner, search.patch, strict=True))
    tile = around(reference, search.radius, layout.extent)
    # Patches on their own cannot be filtered back from white, so the noise is taken to be white as it is.
    even = np.repeat(noise.channel_sigmas[:, None], len(noise.frequencies), 1)
    noise, given = replace(noise, spectra=even, lasting=0), stack[tile.box]
    block, level = noise.whiten(given), noise.level.at(given, tile.box)
    pilot = block + noise.whitened(estimate[tile.box] - given) if len(passes) > 1 else block
    corners, fits, (rank, sigma, _) = fit_group(
        block, pilot, passes[-1], level, tuple(span.start for span in tile.inner)
    )
    patches, whitened = (_cut_out(each, corners, search.patch) for each in (given, block))
    fitted = patches + noise.coloured(np.concatenate(fits - whitened)).reshape(patches.shape)
    corners += [span.start for span in tile.box]
    return describe_group(layout, corners, patches, fitted, rank, sigma * noise.unit)


def _cut_out(block: Array, corners: Array, patch: Triple) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(block, patch, (0, 1, 2))
    return np.moveaxis(windows[tuple(corners.T)], 1, -1)


def local_ranks(layout: Layout, found: Iterable[tuple[Tile, Findings]]) -> Array:
    """Give every place the rank of the nearest reference, or 0 where there is none yet."""
    whole = np.zeros(layout.shape[: len(layout.places)], np.float32)
    for tile, findings in found:
        nearest = [
            np.searchsorted((centres[1:] + centres[:-1]) / 2, np.arange(span.start, span.stop))
            for centres, span in zip(findings.centres, tile.inner, strict=True)
        ]
        layout.stack(whole)[..., 0][tile.core] = findings.rank[np.ix_(*nearest)]
    return whole
