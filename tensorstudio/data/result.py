"""What a run reports as it goes, and what it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, wrong
from tensorstudio.data.noise_found import NoiseFound

NOTHING_FILLED = "nothing to fill, so no value changed"
_VISIBLE = 0.5 / 255  # Of the data's range: half a grey level of a screen.


@dataclass(frozen=True, kw_only=True)
class Report:
    """The state after one iteration, tile or single update. What a method does not have is left empty.

    Attributes
    ----------
    iteration : int
        From 1, within its block.
    progress : float
        The share of the whole run that is done. It never falls.
    block, blocks : int
        Which block this is, from 0, and how many there are.
    noise_precision : float
        1/σ², in the data's units.
    lower_bound, fit : float
        A model's bound on the log evidence, and its expected log likelihood. It is fit less complexity.
    noise_shape : float
        The shape of the Gamma q(τ); None if τ was given.
    ranks, starting_ranks : tuple of int
        A model's ranks, now and at the start.
    strengths, components : tuple of tuples
        For each rank, its live components' shares of the energy, and the numbers that they had at the start.
    update, mode
        Within an iteration, the name of the update just made, and its mode or bond where it has one.
    evidence : float
        A patch method's log evidence per value, over the groups just fitted.
    group_ranks : tuple of float
        The 10th, 50th and 90th percentile of those groups' ranks.
    change : float
        The relative change of the estimate, for a baseline that iterates.

    Examples
    --------
    >>> result = ts.restore(ts.Dataset(np.outer(np.arange(8.0), np.arange(6.0))), method="bcpf")
    >>> result.reports[-1].lower_bound > result.reports[0].lower_bound
    True
    """

    iteration: int
    progress: float
    block: int = 0
    blocks: int = 1
    noise_precision: float | None = None
    lower_bound: float | None = None
    fit: float | None = None
    noise_shape: float | None = None
    ranks: tuple[int, ...] = ()
    starting_ranks: tuple[int, ...] = ()
    strengths: tuple[tuple[float, ...], ...] = ()
    components: tuple[tuple[int, ...], ...] = ()
    update: str | None = None
    mode: int | None = None
    evidence: float | None = None
    group_ranks: tuple[float, float, float] | None = None
    change: float | None = None


@dataclass(frozen=True, eq=False)
class Factorization:
    """One block's posterior means, in the data's units and TensorLy's layout.

    The model's estimate of the block is `offset` plus the product. CP and Tucker factors are
    (size, rank); ring cores are (left rank, size, right rank).
    """

    model: str  # "cp", "tucker" or "ring".
    factors: tuple[Array, ...]
    core: Array | None
    offset: float
    block: int
    start: tuple[int, ...]  # The block's first index along each axis.
    shape: tuple[int, ...]

    @property
    def nodes(self) -> tuple[Array, ...]:
        """The factors, and then the core if there is one."""
        return self.factors if self.core is None else (*self.factors, self.core)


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


class Uncertainty(Protocol):
    """Plain values from which a result's standard deviation can be worked out."""

    def std(self) -> Array | None:
        """Work it out, which may take as long as the run did."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """A restored dataset, and how it came about.

    Attributes
    ----------
    data : Dataset
        The restored data, with its source's metadata.
    method, settings, denoise, seed
        What was run. `settings` holds those that are not the defaults.
    noise_sigma : float or None
        The noise level, inferred or given, in the data's units.
    removed : float or None
        The root mean square of the change to the known values, when denoising.
    filled : int or None
        How many values were gaps.
    ranks : tuple of int
        One for CP, one for each mode of Tucker, one for each bond of the ring; the largest over the blocks.
    reports : tuple of Report
        One for each iteration or tile.
    factorizations : tuple of Factorization
        One for each block of a tensor model; none for other methods.
    seconds : float
        The time spent in the method.
    finished : bool
        False if the run was stopped.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(0, 0.1, (40, 30))
    >>> result = ts.restore(ts.Dataset(np.outer(np.cos(range(40)), np.sin(range(30))) + noise), method="bcpf")
    >>> result.ranks, round(result.noise_sigma, 1), result.std.shape
    ((1,), 0.1, (40, 30))
    """

    data: Dataset
    method: str
    settings: Mapping[str, Any]
    denoise: bool
    seed: int
    noise_sigma: float | None
    noise: NoiseFound | None = field(default=None, repr=False)
    removed: float | None = None
    filled: int | None = None
    ranks: tuple[int, ...]
    reports: tuple[Report, ...] = field(repr=False)
    factorizations: tuple[Factorization, ...] = field(repr=False)
    seconds: float
    finished: bool
    uncertainty: Uncertainty | None = field(default=None, repr=False)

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
        return self.uncertainty.std() if self.uncertainty else None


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
