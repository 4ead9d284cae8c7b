"""What a denoiser shows besides its values: one group with its fit, the local ranks, and the variance."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.noise_found import NoiseFound
from tensorstudio.data.result import Group
from tensorstudio.methods.problem import Problem
from tensorstudio.numerics import Triple
from tensorstudio.numerics.tiles import Tile, around
from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.denoise.passes import Findings, fit_group, run_pass
from tensorstudio.patches.inspection import cut_out, describe_group
from tensorstudio.patches.layout import Layout
from tensorstudio.patches.noise.model import Noise


def group_around(
    place: Triple, layout: Layout, stack: Array, estimate: Array, noise: Noise, passes: Sequence[Pass]
) -> Group:
    """Fit the group whose reference is centred on `place`, as the last of the passes does."""
    search = passes[-1].search.within(layout.extent)
    corner = search.centred_on(place, layout.extent)
    reference = tuple(slice(start, start + side) for start, side in zip(corner, search.patch, strict=True))
    tile = around(reference, search.radius, layout.extent)
    noise, given = _as_white(noise), stack[tile.box]
    block, level = noise.whiten(given), noise.level.at(given, tile.box)
    pilot = block + noise.whitened(estimate[tile.box] - given) if len(passes) > 1 else block
    corner = tuple(span.start for span in tile.inner)
    corners, fits, (rank, sigma, _) = fit_group(block, pilot, passes[-1], level, corner)
    patches, whitened = (cut_out(each, corners, search.patch) for each in (given, block))
    fitted = patches + noise.coloured(np.concatenate(fits - whitened), given.dtype).reshape(patches.shape)
    corners += [span.start for span in tile.box]
    return describe_group(layout, corners, patches, fitted, rank, sigma * noise.unit)


def _as_white(noise: Noise) -> Noise:
    """Patches on their own cannot be filtered back from white, so the noise is taken to be white as it is."""
    even = np.repeat(noise.channel_sigmas[:, None], len(noise.frequencies), 1)
    return replace(noise, spectra=even, plane_correlation=0)


@dataclass(frozen=True, eq=False)
class Survey:
    """What the last pass found in the tiles so far. If it took only a sample, the rest is done on demand."""

    layout: Layout
    stack: Array
    estimate: Array
    noise: Noise
    last: Pass
    found: list[tuple[Tile, Findings]] = field(default_factory=list)
    _whole: list[Findings] = field(default_factory=list)

    def local_ranks(self) -> Array:
        """Give every place the rank of the nearest reference, or 0 where there is none yet."""
        whole = np.zeros(self.layout.shape[: len(self.layout.places)], np.float32)
        for index, (tile, findings) in enumerate(self.found):
            if self.last.most:
                if index == len(self._whole):
                    self._whole[index:] = [self._surveyed(tile)]
                findings, tile = self._whole[index], Tile(tile.core, tile.core)
            nearest = [
                np.searchsorted((centres[1:] + centres[:-1]) / 2, np.arange(span.start, span.stop))
                for centres, span in zip(findings.centres, tile.inner, strict=True)
            ]
            self.layout.stack(whole)[..., 0][tile.core] = findings.rank[np.ix_(*nearest)]
        return whole

    def _surveyed(self, tile: Tile) -> Findings:
        """Survey the core alone, since the tiles around it may not have been done."""
        given, estimate, noise = self.stack[tile.core], self.estimate[tile.core], self.noise
        block = noise.whiten(given)
        pilot = block + noise.whitened(estimate - given)
        block, pilot = block[..., : noise.widespread], pilot[..., : noise.widespread]
        return run_pass(replace(self.last, most=None), block, pilot, noise.level.at(given, tile.core))[1]


@dataclass(frozen=True, eq=False)
class DenoisePosterior:
    """What a denoiser's predictive variance is computed from."""

    survey: Survey
    noise: NoiseFound | None

    def variance(self, problem: Problem) -> Array:
        """Return the noise's variance, plus the share of it that a group's fit takes up, by its rank."""
        variance = np.zeros_like(problem.values)
        if self.noise:
            rank, layout = self.survey.local_ranks(), self.survey.layout
            local = np.square(self.noise.on(rank.shape), dtype=variance.dtype)
            members = self.survey.last.search.members
            layout.stack(variance)[...] = layout.stack(local * (1 + (1 + rank) / members))
        return variance
