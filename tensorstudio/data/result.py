"""What a run reports as it goes, and what it leaves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, wrong
from tensorstudio.data.noise_found import NoiseFound

NOTHING_FILLED = "nothing to fill, so no value changed"
_VISIBLE = 0.5 / 255  # Of the data's range: half a grey level of a screen.


@dataclass(frozen=True, kw_only=True)
class Report:
    """The state after one iteration, tile or single update. What a method does not have is left empty."""

    iteration: int  # From 1, within its block.
    progress: float  # The share of the whole run that is done; it never falls.
    block: int = 0
    blocks: int = 1
    noise_precision: float | None = None  # 1/σ², in the data's units.

    # The three models
    lower_bound: float | None = None
    fit: float | None = None  # The expected log likelihood; the bound is fit minus complexity.
    noise_shape: float | None = None  # q(τ) is a Gamma with this shape; None if τ was given.
    ranks: tuple[int, ...] = ()
    starting_ranks: tuple[int, ...] = ()
    # For each rank, its live components' shares of the energy, and the numbers that they had at the start.
    strengths: tuple[tuple[float, ...], ...] = ()
    components: tuple[tuple[int, ...], ...] = ()
    # A report within an iteration names the update just made, and its mode or bond where it has one.
    update: str | None = None
    mode: int | None = None

    # Patch methods
    evidence: float | None = None  # Log evidence per value, over the groups just fitted.
    group_ranks: tuple[float, float, float] | None = None  # Their 10th, 50th and 90th percentile.

    # Baselines that iterate
    change: float | None = None  # The relative change of the estimate.


@dataclass(frozen=True, eq=False)
class Factorization:
    """One block's posterior means, in the data's units and TensorLy's layout.

    The model's estimate of the block is `offset` plus the product. CP and Tucker factors are
    (size, rank); ring cores are (left rank, size, right rank).
    """

    model: Literal["cp", "tucker", "ring"]
    factors: tuple[Array, ...]
    core: Array | None
    offset: float
    block: int
    start: tuple[int, ...]  # The block's first index along each axis.
    shape: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Group:
    """One group of similar patches, for a look inside a patch method."""

    corners: tuple[tuple[int, ...], ...]  # Each member's first index, without colour; the reference is first.
    size: tuple[int, ...]  # A patch's extent along the same axes.
    given: Array  # (member, *size[, colour]), NaN in the gaps.
    fitted: Array
    spectrum: Array  # The singular values of the centred group, in the data's units.
    rank: float
    noise_sigma: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """A restored dataset, and how it came about."""

    data: Dataset
    method: str
    settings: Mapping[str, Any]  # Those that are not the defaults.
    denoise: bool
    seed: int
    noise_sigma: float | None
    noise: NoiseFound | None = field(default=None, repr=False)
    removed: float | None = None  # The root mean square of the change to the known values, when denoising.
    filled: int | None = None  # How many values were gaps.
    ranks: tuple[int, ...]
    reports: tuple[Report, ...] = field(repr=False)
    factorizations: tuple[Factorization, ...] = field(repr=False)  # One per block; none for other methods.
    seconds: float
    finished: bool  # False if the run was stopped.
    compute_std: Callable[[], Array | None] = field(repr=False)

    @property
    def values(self) -> Array:
        """The estimate, in the input's shape and units, not clipped."""
        return self.data.values

    @property
    def noise_map(self) -> Array | None:
        """The local standard deviation of the noise, in the shape of the data without its colours.

        It is the same everywhere for a method that infers one level, and None for one that infers none.
        """
        if self.noise:
            return self.noise.on(self.data.grid)
        return None if self.noise_sigma is None else np.broadcast_to(self.noise_sigma, self.data.grid)

    @property
    def removed_little(self) -> bool:
        """True if the run set out to remove noise, and its change is too slight to see."""
        return self.removed is not None and self.removed < _VISIBLE * self.data.shown_range

    @property
    def noise_account(self) -> str:
        """What was found and removed, in a line; empty if the run did not denoise."""
        if self.removed is None:
            return ""
        if not self.noise_sigma:
            return (
                "found no noise, and changed nothing"
                if not self.removed
                else f"removed {self.removed:.3g} RMS"
            )
        traits = f" ({', '.join(self.noise.traits)})" if self.noise else ""
        amount = (
            f"next to nothing ({self.removed:.2g} RMS)" if self.removed_little else f"{self.removed:.3g} RMS"
        )
        verb = "found" if self.settings.get("noise_sigma") is None else "assumed"
        return f"{verb} noise σ {self.noise_sigma:.3g}{traits}, removed {amount}"

    @property
    def account(self) -> str:
        """What was filled, found and removed, in a line."""
        filled = gaps_account(self.filled, self.values.size) if self.filled and self.finished else ""
        idle = NOTHING_FILLED if self.filled == 0 else ""
        return ", ".join(filter(None, (filled, self.noise_account))) or idle

    @cached_property
    def std(self) -> Array | None:
        """The predictive standard deviation, noise included; None for a baseline."""
        return self.compute_std()


def gaps_account(count: int, size: int) -> str:
    """Say that `count` of `size` values were filled."""
    return f"filled {count} {'value' if count == 1 else 'values'} ({percent(count / size)})"


def percent(share: float) -> str:
    """Write a share with two significant digits, so that a small one is not 0%."""
    return np.format_float_positional(100 * share, 2, fractional=False, trim="-") + "%"


def as_dataset(data: Dataset | Result, name: str) -> Dataset:
    """Return the dataset that a caller means by the argument `name`."""
    if not isinstance(data, Dataset | Result):
        raise wrong(name, data, "a Dataset, such as load(path) or Dataset(array, kind='image'), or a Result")
    return data.data if isinstance(data, Result) else data
