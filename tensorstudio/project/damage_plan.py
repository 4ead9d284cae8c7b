"""The one description of damage, from which the command, the lessons and the window make their steps."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tensorstudio.data.damage import Damage, Damaged, Step
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.dust import MarkDust
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.data.strokes import Box, as_span
from tensorstudio.project.work import Scene, needs_denoising
from tensorstudio.settings import Settings, setting, setting_of


@dataclass(frozen=True, kw_only=True)
class DamagePlan(Settings):
    """Damage as a few named values. The names are a lesson's keys and the command's flags."""

    missing: float = setting_of(RandomGaps, "share", default=0.0)
    pattern: str = setting_of(RandomGaps, "pattern")
    noise: float = setting_of(RandomNoise, "level", default=0.0)
    noise_kind: str = setting_of(RandomNoise, "kind")
    mark_outliers: bool = setting(bool, False, "Outliers", "Treat black and white specks as missing.")
    find_dust: int | None = setting_of(
        MarkDust,
        "sensitivity",
        default=None,
        help="Treat dust and scratches as missing, at a sensitivity of 0 to 100.",
    )
    missing_seed: int | None = setting(int, None, "Seed", "A seed for the gaps alone.")
    noise_seed: int | None = setting(int, None, "Seed", "A seed for the added noise alone.")
    snr: float | None = setting(float, None, "SNR", "The noise, in dB.", minimum=-40, maximum=200)
    hole: tuple[int, ...] | None = setting(tuple, None, "Hole", "A start and a stop for each leading axis.")

    @classmethod
    def of(cls, damage: Damage, seed: int = 0) -> Self:
        """Describe the first random gaps, the first random noise and any outliers or dust among some steps.

        Their seeds are named only where they differ from `seed`.
        """
        gaps = next((s for s in damage if isinstance(s, RandomGaps) and s.share), RandomGaps(share=0))
        noise = next((s for s in damage if isinstance(s, RandomNoise) and s.level), RandomNoise(level=0))
        return cls(
            missing=gaps.share,
            pattern=gaps.pattern,
            noise=noise.level,
            noise_kind=noise.kind,
            mark_outliers=any(isinstance(step, MarkOutliers) for step in damage),
            find_dust=next((step.sensitivity for step in damage if isinstance(step, MarkDust)), None),
            missing_seed=gaps.seed if gaps.share and gaps.seed != seed else None,
            noise_seed=noise.seed if noise.level and noise.seed != seed else None,
        )

    @property
    def is_random(self) -> bool:
        """True if it adds random gaps or noise, so that a result can be scored against the original."""
        return bool(self.missing or self.noise or self.snr is not None)

    @property
    def title(self) -> str:
        """The amounts in a few words, such as "70% missing, noise 0.1"."""
        parts = [(self.missing, f"{100 * self.missing:g}% missing"), (self.noise, f"noise {self.noise:g}")]
        return ", ".join(text for amount, text in parts if amount) or "no damage added"

    def steps(self, data: Dataset, seed: int = 0, offset: int = 0) -> Damage:
        """Return the steps for `data`. `seed` serves where none is named, and `offset` is added to each."""
        seeds = [offset + (seed if own is None else own) for own in (self.missing_seed, self.noise_seed)]
        level = self.noise
        if self.snr is not None:
            power = np.nanmean(np.square(data.values, dtype=np.float64))
            level = math.sqrt(power) * 10 ** (-self.snr / 20) / data.peak
        steps: list[Step] = []
        if self.missing:
            steps.append(RandomGaps(pattern=self.pattern, share=self.missing, seed=seeds[0]))
        if level:
            steps.append(RandomNoise(kind=self.noise_kind, level=level, seed=seeds[1]))
        if self.hole is not None:
            steps.append(Box(span=as_span("hole", self.hole, data)))
        if self.mark_outliers:
            steps.append(MarkOutliers())
        if self.find_dust is not None:
            steps.append(MarkDust(sensitivity=self.find_dust))
        return tuple(steps)

    def denoises(self, damaged: Damaged, asked: bool | None = None, masked: bool = False) -> bool:
        """Return `asked` or, if that is None, the window's default. `masked`: a mask file is given too."""
        if asked is not None:
            return asked
        scene = Scene(data=damaged.source, damage=self.steps(damaged.source))
        return needs_denoising(scene, damaged, masked or bool(self.missing))
