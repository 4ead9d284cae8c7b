"""What a fill leaves behind besides its values, and the views of it: variance, ranks and single groups."""

from dataclasses import dataclass, field

import numpy as np

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.result import Group
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Posterior
from tensorstudio.numerics.tiles import Tile, around
from tensorstudio.patches.fill.bundles import Bundle
from tensorstudio.patches.fill.gaps import Statistics
from tensorstudio.patches.fill.plan import FillPlan, PassFindings
from tensorstudio.patches.fill.smooth import planar
from tensorstudio.patches.inspection import cut_out, describe_group
from tensorstudio.patches.layout import Layout

_GROUP_REACH = (8, 24, 24)

Place = tuple[int | Array, ...]  # Indexes some pixels of one frame of a stack.


@dataclass
class FillRecord:
    """What filling one bundle found. The stacks that its methods take hold all the data's channels."""

    bundle: Bundle
    statistics: Statistics
    # The finished ones, each with its variance as a share of the data's.
    blocks: list[tuple[Tile, PassFindings, Array]] = field(default_factory=list)

    def write_variance(self, stack: Array) -> None:
        """Write the bundle's variance. In a gap that no patch reached, it is that of all the known values."""
        unit = np.float64(self.statistics.std) ** 2
        for number, channel in enumerate(self.bundle.own):
            stack[..., channel] = unit
            for tile, _, variance in self.blocks:
                stack[..., channel][tile.core] = unit * variance[number]

    def write_ranks(self, stack: Array) -> None:
        """Write the mean rank of the last pass's groups wherever their references lay."""
        from tensorstudio.patches.groups import Patches

        for tile, findings, _ in self.blocks:
            before = stack[*tile.box, self.bundle.own[0], None]
            average, ones = Patches(before.shape, findings.patch), np.ones_like(findings.ranks)
            flat = np.ones((len(ones), 1, np.prod(findings.patch)), np.float32)
            average.add(findings.references[:, None], flat, ones[:, None], findings.ranks)
            stack[tile.core][..., self.bundle.own[: stack.shape[3]]] = average.mean(before)[tile.inner]

    def group_at(
        self, index: tuple[int, ...], layout: Layout, plan: FillPlan, estimate: Array, known: Array
    ) -> Group:
        """Fit the group around `index` as the last pass would, on the stacks `estimate` and `known`."""
        from tensorstudio.patches.fill.completion import Completion

        tile = around(tuple(slice(at, at + 1) for at in layout.to_stack(index)), _GROUP_REACH, layout.extent)
        part = self.bundle.of(estimate[tile.box], known[tile.box])
        values, seen = part.values, part.known
        block = Completion(planar(values), planar(seen), plan.passes(planar(seen)), self.statistics)
        corners, fitted, rank = block.fit_group(tuple(span.start for span in tile.inner))
        given = cut_out(np.where(seen, values, np.nan), corners, fitted.shape[1:4])
        volume = index[len(layout.places) :]
        if volume:
            given, fitted = (each[..., [self.bundle.own.index(*volume)]] for each in (given, fitted))
        corners += [span.start for span in tile.box]
        return describe_group(layout, corners, given, fitted, rank, self.statistics.sigma, *volume)


@dataclass(frozen=True, eq=False)
class FillPosterior:
    """What a fill's predictive variance is computed from."""

    layout: Layout
    records: tuple[FillRecord, ...]
    noise_sigma: float | None
    denoised: Posterior | None = None  # That of the known values, if their noise was removed.
    followed: tuple[tuple[Place, Array], ...] = ()  # The variances in a clip's holes.

    def checked(self) -> Mask | None:
        """Mark a clip's holes. Their variance is measured on their rims, as no crop held out could do."""
        if not self.followed:
            return None
        marks = np.zeros((*self.layout.extent, 1), bool)
        for place, _ in self.followed:
            marks[place] = True
        return self.layout.unstack(marks)

    def variance(self, problem: Problem) -> Array:
        """Return the conditional variance in the gaps, and the noise's at the known values."""
        # A volume of a series with no known value has no record, and keeps the largest variance.
        stds = [each.statistics.std for each in self.records] or [np.ptp(problem.values[problem.observed])]
        variance, least = np.full(problem.values.shape, float(max(stds)) ** 2), (self.noise_sigma or 0) ** 2
        for record in self.records:
            record.write_variance(self.layout.stack(variance))
        for place, followed in self.followed:
            self.layout.stack(variance)[place] = followed[..., None]
        known = self.denoised.variance(problem) if self.denoised else least
        np.copyto(variance.clip(least, out=variance), known, where=problem.observed)
        return variance
