"""The denoising stage of `nonlocal`: which passes it makes, and what they cost."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tensorstudio.methods.solver import Cost
from tensorstudio.numerics import Triple
from tensorstudio.patches.denoise import tuned
from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.denoise.patch_denoiser import PatchDenoiser
from tensorstudio.patches.search import Search
from tensorstudio.patches.settings import NonLocalSettings


class Denoising(PatchDenoiser[NonLocalSettings]):
    """Denoises with the passes of `tuned.PASSES`, and then surveys the groups of the result."""

    def strengths(self) -> tuple[float, ...]:
        strength, colour = self.settings.strength, self.settings.colour_strength
        colour = strength if colour is None else colour
        return (strength, colour, colour) if self.layout.has_colour else (strength,)

    def passes(self) -> Sequence[Pass]:
        kind, channels = self.layout.treated_as, self.layout.channels
        of_several = {"picture": "colour", "video": "video", "volume": "series"}[kind]
        table = tuned.FAST_PASSES if self.settings.effort == "fast" else tuned.PASSES
        passes = table[kind if channels == 1 else of_several]
        if self.settings.effort == "normal":
            passes = passes[:-1]
        survey = Pass("survey", tuned.SURVEYS[kind], 3 if channels > 3 else 1, most=tuned.SURVEYED)
        return [
            each if each.filter == "slide" else replace(each, search=self.settings.resized(each.search))
            for each in (*passes, survey)
        ]

    def tiling(self) -> tuple[Triple, Triple]:
        return (
            tuned.FAST_TILES[self.layout.treated_as] if self.settings.effort == "fast" else super().tiling()
        )

    def cells(self) -> int:
        if self.settings.effort != "fast":
            return super().cells()
        least, share = tuned.FAST_CELLS
        return min(
            max(least, int(share * self.problem.entire.values.size / self.layout.channels)), super().cells()
        )

    def local_passes(self) -> Sequence[Pass]:
        """Return the passes for the components of a series that hold signal only here and there.

        The first finds the components of each neighbourhood. It dims and smears those that few voxels share,
        so the others refit each voxel with the few neighbours that are most like it.
        """
        channels = self.layout.channels
        radius = (2, 2, 2) if self.layout.treated_as == "volume" else (0, 5, 5)
        window = Search((1, 1, 1), math.prod(2 * each + 1 for each in radius), radius, (radius[2],) * 3)
        nearest = (Search((1, 1, 1), tuned.LOCAL_MEMBERS, radius, (step,) * 3) for step in (2, 1))
        # In a long repeated scan, a course that a group's pilot holds by chance would pass for an activation.
        long = self.noise.repeated and channels - 1 > tuned.LOCAL_MEMBERS
        refit = "members_to_zero" if long else "shrink_to_zero"
        return [
            Pass("low_rank", window, channels, noise_scale=tuned.LOCAL_NOISE_SCALE),
            *(Pass(refit, search, channels, guides=None) for search in nearest),
        ]

    def cost(self) -> Cost:
        tiles = self.tiles()
        extent = self.stack[tiles[len(tiles) // 2].box].shape[:3]
        seconds = sum(_seconds(each, extent, self.layout.channels) for each in self.passes())
        return replace(super().cost(), seconds=0.05 + seconds * -(-len(tiles) // 2))


def _seconds(each: Pass, extent: Triple, channels: int) -> float:
    """Forecast how long one core takes for a pass over a block."""
    search = each.search.within(extent)
    pixels, members = math.prod(search.patch), search.members
    if each.filter == "slide":
        return 1e-8 * math.prod(extent) * channels * search.patch[0] / search.step[0]
    size = pixels * min(each.channels, channels)
    side = size if each.filter in ("mix_pixels", "shrink_core") else min(members, size)
    matching = 3e-11 * math.prod(search.window(extent)) * (pixels + 50)
    filtering = 3.5e-11 * (members * size * (side + 25) + side**3 / 2) * channels * pixels / size
    return (each.most or math.prod(map(len, search.grid(extent)))) * (matching + filtering)
