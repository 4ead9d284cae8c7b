"""What can be read from a run's history: errors, gains in the bound, and the fate of each component."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Factorization, Report
from tensorstudio.models.factorization import component, rebuild, restricted
from tensorstudio.teaching.history import Frame, History, region_of

_MOST_SCORED = 250_000
_FEWEST_STAIRS = 8  # Room left for an iteration's updates, so that the first do not shift as more are made.


def parameter_count(fit: Factorization) -> int:
    """Return how many numbers the factors and the core hold."""
    return sum(node.size for node in fit.nodes)


@dataclass(frozen=True)
class Errors:
    """Root mean square errors of a block's fit, in the data's units."""

    training: float | None  # Against the values that the model was given.
    held_out: float | None  # Against those under the gaps, noise and all; only in an experiment.
    true: float | None  # Against the clean data, everywhere; only in an experiment.


def errors_at(history: History, fit: Factorization, clean: bool) -> Errors:
    """Measure a fit; in a large block, on the same random sub-tensor each time."""
    rng, sizes = np.random.default_rng(0), list(fit.shape)
    while math.prod(sizes) > _MOST_SCORED:
        sizes[sizes.index(max(sizes))] = 3 * max(sizes) // 4
    indices = [np.sort(rng.permutation(whole)[:size]) for whole, size in zip(fit.shape, sizes, strict=True)]
    chosen = () if tuple(sizes) == fit.shape else np.ix_(*indices)
    damaged = history.damaged
    given, missing, truth = (
        array[history.box][region_of(fit)][chosen]
        for array in (damaged.values, damaged.missing, damaged.source.values)
    )
    estimate = rebuild(restricted(fit, indices))
    misfit = estimate - given
    if not clean:
        return Errors(root_mean_square(misfit[~missing]), None, None)
    return Errors(*map(root_mean_square, (misfit[~missing], misfit[missing], estimate - truth)))


def root_mean_square(values: Array) -> float | None:
    """Return the root mean square of the finite values, or None if there are none."""
    values = values[np.isfinite(values)]
    return math.sqrt(np.mean(np.square(values, dtype=np.float64))) if values.size else None


@dataclass(frozen=True, eq=False)
class Reliability:
    """How a map of standard deviations fared, on the values under the gaps if there are any."""

    in_gaps: bool
    coverage: float  # The share of the values that lie within their 95% intervals.
    predicted: Array  # For each tenth of the values, from the surest: the RMS of their standard deviations,
    found: Array  # and of their errors.


def reliability(damaged: Damaged, estimate: Array, std: Array) -> Reliability | None:
    """Check a map of standard deviations against the values that the damage hid."""
    in_gaps = bool(damaged.missing_share)
    places = np.flatnonzero((damaged.missing == in_gaps) & np.isfinite(damaged.values) & np.isfinite(std))
    if len(places) < 10:
        return None
    places = places[:: 1 + 3 * (len(places) // (3 * _MOST_SCORED))]  # A step that visits every colour.
    places = places[np.argsort(std.flat[places], kind="stable")]
    stds, error = std.flat[places], estimate.flat[places] - damaged.values.flat[places]
    tenths = [
        np.array([root_mean_square(part) for part in np.array_split(each, 10)]) for each in (stds, error)
    ]
    return Reliability(in_gaps, float(np.mean(np.abs(error) <= 1.96 * stds)), *tenths)


def gains(reports: Sequence[Report]) -> list[tuple[Report, float]]:
    """Pair a block's reports, after the first, with the rise of the bound.

    A single update is measured from the report before it, and a whole iteration from the end of the last.
    """
    found, last_end = [], reports[0] if reports else None
    for before, report in pairwise(reports):
        since = before if report.update else last_end
        assert since and report.lower_bound is not None and since.lower_bound is not None
        found.append((report, report.lower_bound - since.lower_bound))
        last_end = last_end if report.update else report
    return found


def positions(reports: Sequence[Report]) -> list[float]:
    """Place a block's reports along the iterations: single updates are spread through their own."""
    counts, seen = Counter(report.iteration for report in reports if report.update), Counter[int]()
    places = []
    for report in reports:
        seen[at := report.iteration] += 1
        places.append(at - 1 + seen[at] / max(counts[at] + 1, _FEWEST_STAIRS) if report.update else at)
    return places


def traces(reports: Sequence[Report], field: str, index: int) -> Array:
    """Return "strengths" or "precisions" of one rank, as (component, report); NaN while one is not alive."""
    found = np.full((max(report.starting_ranks[index] for report in reports), len(reports)), np.nan)
    for place, report in enumerate(reports):
        found[list(report.components[index]), place] = getattr(report, field)[index]
    return found


@dataclass(frozen=True, eq=False)
class Component:
    """One component of a rank, alive or pruned."""

    index: int  # Of its rank: the mode or bond.
    number: int  # Among that rank's components; it keeps this for as long as it lives.
    share: float  # Of the energy; 0 once it is pruned.
    seen: Frame | None  # The present frame or, if it is pruned, the one in which it was strongest.
    last: Report  # The last report in which it was alive.
    pruned_at: int | None  # The iteration in which it went.

    def values(self, indices: Sequence[Array]) -> Array | None:
        """Return its part of the estimate at these indices of the block, if a frame still holds it."""
        if not (self.seen and self.seen.fit):
            return None
        position = self.seen.report.components[self.index].index(self.number)
        return component(restricted(self.seen.fit, indices), self.index, position)


def components_at(history: History, frame: Frame, index: int) -> list[Component]:
    """List, by number, every component that one rank has had. A birth may take up a pruned one's number."""
    reports = history.block_reports(frame)
    # One that is missing from the very first report went within the first iteration.
    ends = dict.fromkeys(range(frame.report.starting_ranks[index]), (reports[0], reports[0]))
    for before, after in pairwise(reports):
        if before.components[index] != after.components[index]:
            gone = set(before.components[index]) - set(after.components[index])
            ends |= dict.fromkeys(gone, (before, after))
    earlier = [(each, shares_of(each.report, index)) for each in history.block_frames(frame)]
    shares, found = shares_of(frame.report, index), []
    for number, (last, after) in sorted(ends.items()):
        if number in shares:
            found.append(Component(index, number, shares[number], frame, frame.report, None))
        else:
            alive = [(held[number], each) for each, held in earlier if number in held]
            seen = max(alive, key=lambda pair: pair[0])[1] if alive else None
            found.append(Component(index, number, 0.0, seen, last, after.iteration))
    return found


def shares_of(report: Report, index: int) -> dict[int, float]:
    """Return each live component's share of the energy, by its number."""
    return dict(zip(report.components[index], report.strengths[index], strict=True))
