"""What the command's damage flags mean, in the window's own steps."""

from dataclasses import dataclass

from tensorstudio.data.damage import Damage, Damaged
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.project.work import Scene, needs_denoising


@dataclass(frozen=True, kw_only=True)
class DamagePlan:
    missing: float = 0.0
    pattern: str = RandomGaps.pattern
    noise: float = 0.0
    noise_kind: str = RandomNoise.kind
    mark_outliers: bool = False

    @property
    def is_random(self) -> bool:
        return bool(self.missing or self.noise)

    @property
    def title(self) -> str:
        gaps, noise = f"{100 * self.missing:g}% missing", f"noise {self.noise:g}"
        return ", ".join([gaps] * bool(self.missing) + [noise] * bool(self.noise)) or "no damage added"

    def steps(self, missing_seed: int = 0, noise_seed: int = 0) -> Damage:
        gaps = RandomGaps(pattern=self.pattern, share=self.missing, seed=missing_seed)
        noise = RandomNoise(kind=self.noise_kind, level=self.noise, seed=noise_seed)
        return (
            (gaps,) * bool(self.missing)
            + (noise,) * bool(self.noise)
            + (MarkOutliers(),) * self.mark_outliers
        )

    def apply(self, before: Damaged, missing_seed: int, noise_seed: int) -> Damaged:
        return before.after(self.steps(missing_seed, noise_seed))

    def denoises(self, damaged: Damaged, asked: bool | None = None, masked: bool = False) -> bool:
        """Unless told, decide as the window's tick box does. `masked` says that a mask file is given."""
        if asked is None:
            scene = Scene(data=damaged.source, damage=self.steps())
            return needs_denoising(scene, damaged, masked or bool(self.missing))
        return asked
