"""What a run reports as it goes, and what it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask, wrong
from tensorstudio.data.loadings import Loadings
from tensorstudio.data.noise_found import NoiseFound
from tensorstudio.errors import InputError
from tensorstudio.settings import Setting

NOTHING_FILLED = "nothing to fill, so no value changed"
_SEED = Setting(int, 0, "Seed", "")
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
    precisions : tuple of ndarray
        For each rank, E[λ] of its live components, for the data scaled to a mean square of 1.
    limited : tuple of int
        The index of each rank that has not fallen from its start, and might have been higher.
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
    precisions: tuple[Array, ...] = field(default=(), compare=False)
    limited: tuple[int, ...] = ()
    update: str | None = None
    mode: int | None = None
    evidence: float | None = None
    group_ranks: tuple[float, float, float] | None = None
    change: float | None = None


@dataclass(frozen=True, eq=False)
class Factorization:
    """One block's posterior, in the data's units and TensorLy's layout.

    The model's estimate of the block is `offset` plus the product. CP and Tucker factors are
    (size, rank); ring cores are (left rank, size, right rank).
    """

    model: str  # "cp", "tucker" or "ring".
    factors: tuple[Array, ...]
    core: Array | None
    offset: float | Array  # An array if the slices along one mode have their own units. It broadcasts.
    block: int
    start: tuple[int, ...]  # The block's first index along each axis.
    shape: tuple[int, ...]
    variances: tuple[Array, ...] = ()  # Of the entries of each of `nodes`.
    precisions: tuple[Array, ...] = ()  # As in `Report`.
    covariances: tuple[Array, ...] = ()  # (size, rank, rank) for each CP or Tucker factor, if q has them.
    published: bool = False  # The papers' model made it.
    full_covariance: bool = (
        False  # The entries of a row are correlated in q, as they always are in the papers.
    )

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

    def variance(self) -> Array | None:
        """Return a tensor model's own Var(x); None for another method."""

    def draw(self, seed: int) -> Array | None:
        """Return a noise-free sample from a tensor model's posterior; None for another method."""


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
    textured : int
        How many of those hold texture that was made up: a plausible sample, which another seed changes.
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
    converged : bool
        False if it ended at a limit of iterations, or was stopped. None if saved before version 0.3.
    limited : tuple of int
        The index of each of `ranks` that is a limit, and not an estimate.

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
    textured: int = 0
    ranks: tuple[int, ...]
    reports: tuple[Report, ...] = field(repr=False)
    factorizations: tuple[Factorization, ...] = field(repr=False)
    seconds: float
    finished: bool
    converged: bool | None = None
    limited: tuple[int, ...] = ()
    gross_errors: Mask | None = field(default=None, repr=False)  # `outliers`, if there are any.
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
    def outliers(self) -> Mask:
        """True at each known value that a tensor model took for a gross error, and set aside."""
        return np.broadcast_to(False, self.data.shape) if self.gross_errors is None else self.gross_errors

    @property
    def lower_bound(self) -> float | None:
        """A tensor model's last bound, summed over the blocks; None for another method."""
        last = {each.block: each.lower_bound for each in self.reports if each.lower_bound is not None}
        return sum(last.values()) if last else None

    @property
    def fit_account(self) -> str:
        """How a tensor model's fit ended, and what limited it, in a line; empty for another method."""
        if not (self.finished and self.factorizations and self.reports) or self.converged is None:
            return ""
        count = max(each.iteration for each in self.reports)
        iterations = f"{count} {'iteration' if count == 1 else 'iterations'}"
        parts = [f"converged in {iterations}" if self.converged else f"not converged after {iterations}"]
        if self.limited:
            ranks = ", ".join(str(self.ranks[index]) for index in self.limited)
            parts.append(
                f"ranks {ranks} are at their limits"
                if len(self.limited) > 1
                else f"rank {ranks} is at its limit"
            )
        if count := int(np.count_nonzero(self.outliers)):
            parts.append(f"{count} gross {'error' if count == 1 else 'errors'} set aside")
        return ", ".join(parts)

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
                else f"removed {_figure(self.removed)} RMS"
            )
        traits = f" ({', '.join(self.noise.traits)})" if self.noise else ""
        amount = (
            f"next to nothing ({self.removed:.2g} RMS)"
            if self.removed_little
            else f"{_figure(self.removed)} RMS"
        )
        verb = "found" if self.settings.get("noise_sigma") is None else "assumed"
        return f"{verb} noise σ {_figure(self.noise_sigma)}{traits}, removed {amount}"

    @property
    def account(self) -> str:
        """What was filled, found and removed, and whether the fit converged, in a line."""
        filled = gaps_account(self.filled, self.values.size) if self.filled and self.finished else ""
        filled += f", {self.textured} with made-up texture" if filled and self.textured else ""
        idle = NOTHING_FILLED if self.filled == 0 else ""
        return ", ".join(filter(None, (filled, self.noise_account or idle, self.fit_account)))

    @cached_property
    def std(self) -> Array | None:
        """The predictive standard deviation, noise included; None for a baseline."""
        return self.uncertainty.std() if self.uncertainty else None

    @cached_property
    def posterior_variance(self) -> Array | None:
        """A tensor model's own Var(x), with no noise and no calibration; None for another method."""
        return self.uncertainty.variance() if self.uncertainty and self.factorizations else None

    @cached_property
    def loadings(self) -> Loadings | None:
        """A tensor model's components, sorted and normalised; None for another method, or a fit by blocks."""
        if len(self.factorizations) != 1:
            return None
        return resolve_name("tensorstudio.models.loadings:block_loadings")(self, *self.factorizations)

    def draw(self, seed: int = 0) -> Array:
        """Return one noise-free sample from a tensor model's posterior, shaped like `values`.

        Known values are sampled too. The same `seed` gives the same sample.

        Raises
        ------
        InputError
            If the method is not a tensor model.

        Examples
        --------
        >>> result = ts.restore(ts.Dataset(np.random.default_rng(0).random((9, 8, 7))), method="bcpf")
        >>> result.draw(seed=1).shape
        (9, 8, 7)
        """
        seed = _SEED.checked("seed", seed)
        sample = self.uncertainty.draw(seed) if self.uncertainty and self.factorizations else None
        if sample is None:
            raise InputError(
                f"This run of {self.method} has no posterior to draw from. Run bcpf, btc or btrd."
            )
        return sample

    def _repr_html_(self) -> str:
        return resolve_name("tensorstudio.notebook.displays:result_html")(self)  # A higher floor draws it.


def gaps_account(count: int, size: int) -> str:
    """Say that `count` of `size` values were filled."""
    return f"filled {count} {'value' if count == 1 else 'values'} ({percent(count / size)})"


def _figure(value: float) -> str:
    """Write three significant digits, without an exponent for a scanner's thousands."""
    return f"{float(f'{value:.3g}'):g}"


def percent(share: float) -> str:
    """Write a share with two significant digits, so that a small one is not 0%."""
    return np.format_float_positional(100 * share, 2, fractional=False, trim="-") + "%"


def as_dataset(data: Dataset | Result, name: str) -> Dataset:
    """Return the dataset that a caller means by the argument `name`."""
    if not isinstance(data, Dataset | Result):
        raise wrong(name, data, "a Dataset, such as load(path) or Dataset(array, kind='image'), or a Result")
    return data.data if isinstance(data, Result) else data
