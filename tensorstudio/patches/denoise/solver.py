"""`nonlocal` on data with nothing missing."""

from collections.abc import Sequence
from dataclasses import replace

from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Watch
from tensorstudio.patches.denoise.passes import Pass
from tensorstudio.patches.denoise.patch_denoiser import PatchDenoiser
from tensorstudio.patches.denoise.recipes import local_recipe, recipe
from tensorstudio.patches.settings import NonLocalSettings


class Denoising(PatchDenoiser[NonLocalSettings]):
    def __init__(self, problem: Problem, settings: NonLocalSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        colour = settings.strength if settings.colour_strength is None else settings.colour_strength
        self.strengths = (
            (settings.strength, colour, colour) if self.layout.has_colour else (settings.strength,)
        )
        stages = recipe(self.layout.family, self.layout.channels, settings.effort)
        self.stages = [replace(stage, search=settings.resized(stage.search)) for stage in stages]

    def passes(self) -> Sequence[Pass]:
        return [stage.build() for stage in self.stages]

    def local_passes(self) -> Sequence[Pass]:
        return [stage.build() for stage in local_recipe(self.layout.family, self.layout.channels)]

    def cost(self) -> Cost:
        tiles = self.tiles()
        extent = self.stack[tiles[len(tiles) // 2].box].shape[:3]
        each = sum(stage.seconds(extent, self.layout.channels) for stage in self.stages)
        return replace(super().cost(), seconds=0.05 + each * -(-len(tiles) // 2))
