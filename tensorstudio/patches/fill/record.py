"""What a fill leaves behind besides its values, and the views of it: variance, ranks and single groups."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Group
from tensorstudio.numerics.tiles import Tile, around
from tensorstudio.patches.fill.bundles import Bundle
from tensorstudio.patches.fill.gaps import Statistics
from tensorstudio.patches.fill.plan import FillPlan
from tensorstudio.patches.fill.smooth import planar
from tensorstudio.patches.layout import Layout

if TYPE_CHECKING:
    from tensorstudio.patches.fill.completion import PassFindings

_GROUP_REACH = (8, 24, 24)


@dataclass
class FillRecord:
    """Of one bundle of channels. The stacks that its methods take hold all the data's channels."""

    bundle: Bundle
    statistics: Statistics
    # The finished ones, each with its doubt.
    blocks: list[tuple[Tile, "PassFindings", Array]] = field(default_factory=list)

    def write_variance(self, stack: Array) -> None:
        """In a gap that no patch reached, the variance is that of all the known values."""
        unit = np.float64(self.statistics.spread) ** 2
        for number, channel in enumerate(self.bundle.own):
            stack[..., channel] = unit
            for tile, _, doubt in self.blocks:
                stack[..., channel][tile.core] = unit * doubt[number]

    def write_ranks(self, stack: Array) -> None:
        """Write the mean rank of the last pass's groups wherever their references lay."""
        from tensorstudio.patches.groups import Average

        for tile, findings, _ in self.blocks:
            before = stack[*tile.box, self.bundle.own[0], None]
            average, ones = Average(before.shape, findings.patch), np.ones_like(findings.ranks)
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
        patch, damaged = fitted.shape[1:4], np.where(seen, values, np.nan)
        given = [damaged[tuple(map(slice, corner, corner + patch))] for corner in corners]
        time = index[len(layout.places) :]
        channels = slice(at := self.bundle.own.index(time[0]), at + 1) if time else slice(None)
        rows = fitted[..., channels].reshape(len(fitted), -1)
        origin = [span.start for span in tile.box]
        return Group(
            corners=tuple(layout.from_stack(corner + origin) + time for corner in corners),
            size=layout.from_stack(patch) + (1,) * len(time),
            given=np.array([layout.unstack(each[..., channels]) for each in given]),
            fitted=np.array([layout.unstack(each[..., channels]) for each in fitted]),
            spectrum=np.linalg.svdvals(rows - rows.mean(0)),
            rank=rank,
            noise_sigma=self.statistics.sigma,
        )
