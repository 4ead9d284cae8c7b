"""The settings that the tensor models share."""

from dataclasses import dataclass

from tensorstudio.methods.noise_level import NoiseLevelSettings
from tensorstudio.settings import setting


@dataclass(frozen=True, kw_only=True)
class ModelSettings(NoiseLevelSettings):
    """The settings of BCPF, BTC and BTRD. docs/models.md explains them."""

    max_rank: int | tuple[int, ...] | None = setting(
        tuple,
        None,
        "Starting rank",
        "Ranks only fall from here. One number, or one for each mode or bond.",
        minimum=1,
        maximum=2000,
    )
    smooth: bool = setting(bool, True, "Smoothness prior", "Expect neighbours in space and time to be alike.")
    ard: bool = setting(
        bool, True, "Prune (ARD)", "Infer each component's relevance, and drop the idle ones."
    )
    max_iterations: int | None = setting(
        int, None, "Iterations", "The most for each block; a fit that has converged stops sooner.", minimum=1
    )
    block_size: int | None = setting(
        int,
        None,
        "Block size",
        "Fit overlapping blocks with sides up to this, and blend them.",
        minimum=8,
        maximum=1024,
    )
