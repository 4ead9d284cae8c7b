"""The settings that the tensor models share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tensorstudio.methods.noise_level import NoiseLevelSettings
from tensorstudio.models.distributions import BROAD, GammaPrior
from tensorstudio.models.model import Options
from tensorstudio.settings import setting


def _prior(label: str, of: str) -> Any:
    about = f"Of the Gamma prior of {of}, for the data scaled to a mean square of 1. Otherwise 1e-6."
    return setting(float, None, label, about, minimum=1e-12, maximum=1e9)


@dataclass(frozen=True, kw_only=True)
class ModelSettings(NoiseLevelSettings):
    """The settings of BCPF, BTC and BTRD. docs/models.md explains them."""

    published: bool = setting(
        bool,
        False,
        "As published",
        "The papers' model: their priors and start, and a full covariance for each row. Slower, and with no "
        "smoothness prior.",
        advanced=False,
    )
    max_rank: int | tuple[int, ...] | None = setting(
        tuple,
        None,
        "Starting rank",
        "No rank rises above what is given here. One number, or one for each mode or bond.",
        minimum=1,
        maximum=2000,
    )
    smooth: bool = setting(bool, True, "Smoothness prior", "Expect neighbours in space and time to be alike.")
    smooth_axes: int | tuple[int, ...] | None = setting(
        tuple,
        None,
        "Smooth axes",
        "The axes, from 0, that have it. Otherwise those of space and time.",
        maximum=7,
    )
    ard: bool = setting(
        bool, True, "Prune (ARD)", "Infer each component's relevance, and drop the idle ones."
    )
    robust: bool | None = setting(
        bool,
        None,
        "Gross errors",
        "Set aside values that are far off, if the bound prefers it. By default, in plain tensors only.",
    )
    start: str | None = setting(
        str,
        None,
        "Start",
        "From random factors, or from singular vectors of the data.",
        choices=("random", "svd"),
    )
    restarts: int = setting(
        int, 1, "Starts", "Fit from this many starts, and keep the highest bound.", minimum=1, maximum=100
    )
    prior_shape: float | None = _prior("λ prior: shape", "each λ and of β")
    prior_rate: float | None = _prior("λ prior: rate", "each λ and of β")
    noise_prior_shape: float | None = _prior("τ prior: shape", "τ")
    noise_prior_rate: float | None = _prior("τ prior: rate", "τ")
    tolerance: float | None = setting(
        float, None, "Tolerance", "It has converged when an iteration gains fewer nats for each known value."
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

    @staticmethod
    def unused(values: Mapping[str, Any]) -> set[str]:
        cases = (
            (values.get("published"), "smooth", "smooth_axes"),
            (values.get("ard") is False, "prior_shape", "prior_rate"),
            (values.get("noise_sigma") is not None, "noise_prior_shape", "noise_prior_rate"),
        )
        return {name for holds, *names in cases if holds for name in names}

    @property
    def options(self) -> Options:
        """The priors and the family of Gaussian that these settings ask for."""
        prior = GammaPrior(self.prior_shape or BROAD.shape, self.prior_rate or BROAD.rate)
        noise_prior = GammaPrior(self.noise_prior_shape or BROAD.shape, self.noise_prior_rate or BROAD.rate)
        return Options(self.ard, self.published, prior, noise_prior)
