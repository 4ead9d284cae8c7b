"""The setting that every method that removes noise has."""

from dataclasses import dataclass

from tensorstudio.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class NoiseLevelSettings(Settings):
    noise_sigma: float | None = setting(
        float,
        None,
        "Noise σ",
        "The level of the noise that is in the data, in its own units. Unless given, it is inferred.",
        advanced=False,
    )
