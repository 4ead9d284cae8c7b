"""The setting that every method that removes noise has."""

from dataclasses import dataclass
from typing import Self

from tensorstudio.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class NoiseLevelSettings(Settings):
    """The settings of any method that removes noise."""

    noise_sigma: float | None = setting(
        float,
        None,
        "Noise σ",
        "The level of the noise that is in the data, in its own units. Unless given, it is inferred.",
        advanced=False,
    )

    def for_holdout(self, noise_sigma: float | None) -> Self:
        """Return the settings for a run on a crop of the data, given the noise found in the whole."""
        return self
