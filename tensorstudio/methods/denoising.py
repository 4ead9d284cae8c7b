"""`nonlocal` on data with nothing missing."""

from collections.abc import Sequence

from tensorstudio.methods.non_local_settings import NonLocalSettings
from tensorstudio.methods.patch_denoiser import PatchDenoiser
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Watch
from tensorstudio.patches.noise import Noise
from tensorstudio.patches.passes import Pass


class Denoising(PatchDenoiser[NonLocalSettings]):
    """With `sigma`, the noise is taken to be white at that level instead of being measured."""

    def __init__(
        self, problem: Problem, settings: NonLocalSettings, watch: Watch, sigma: float | None = None
    ) -> None:
        super().__init__(problem, settings, watch)
        self._sigma, self.strength = sigma, settings.strength

    def measure_noise(self) -> Noise:
        return (
            super().measure_noise()
            if self._sigma is None
            else Noise.white(self.stack, self.layout.has_colour, self._sigma)
        )

    def passes(self) -> Sequence[Pass]:
        from tensorstudio.patches.recipes import recipe

        return recipe(self.layout.family, self.layout.channels, self.settings.effort)
