"""What the thesis's two patch methods share: each group of similar patches is one tensor, fitted once."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Watch
from tensorstudio.patches.denoise.passes import Fit, Groups, Pass
from tensorstudio.patches.denoise.patch_denoiser import PatchDenoiser
from tensorstudio.patches.search import Search
from tensorstudio.patches.settings import NoiseSettings
from tensorstudio.settings import setting

_THRESHOLD = 3  # On the mean squared difference, in units of σ²: the thesis's 3σ²s.
_MOST_CHANGE = 6  # In sigmas. More is not noise, but what a fit of limited rank could not reach.
_RADII = {"picture": (0, 7, 7), "video": (3, 7, 7), "volume": (4, 4, 4)}


@dataclass(frozen=True, kw_only=True)
class GroupSettings(NoiseSettings):
    grouping: str = setting(
        str,
        "count",
        "Grouping",
        "Take a fixed count of the nearest patches, or only those of them within the threshold 3σ²s.",
        choices=("count", "threshold"),
    )
    patch_size: int | None = setting(int, None, "Patch size", "The side of a patch.", minimum=2, maximum=12)
    group_size: int = setting(int, 30, "Group size", "The most patches in a group.", minimum=4, maximum=128)
    search_radius: int | None = setting(
        int, None, "Search radius", "How far similar patches are looked for.", minimum=1, maximum=32
    )


G = TypeVar("G", bound=GroupSettings)


class GroupTensors(PatchDenoiser[G]):
    picture_patch: ClassVar[int]  # The default side in a picture; with depth it is 4.

    def __init__(self, problem: Problem, settings: G, watch: Watch) -> None:
        if problem.has_gaps:
            raise InputError(
                "This method only removes noise, and some values are missing or not finite. "
                "Use nonlocal, which also fills gaps."
            )
        super().__init__(problem, settings, watch)

    @abstractmethod
    def fit(self, tensors: Array, members: Array) -> tuple[Array, Array, Array, Array]:
        """Return the fits of centred tensors (group, member, *patch), each one's rank, sigma and evidence.

        Group g has `members[g]` members, and zeros after them.
        """

    def passes(self) -> Sequence[Pass]:
        family, settings = self.layout.family, self.settings
        side = settings.patch_size or (self.picture_patch if family == "picture" else 4)
        patch = ({"video": min(side, 2)}.get(family, side), side, side)
        reach = settings.search_radius
        radius = (min(reach, 4), reach, reach) if reach else _RADII[family]
        stride = side // 2 + 1 if family == "picture" else side
        return [Pass(self._filter, Search(patch, settings.group_size, radius, (stride,) * 3), batch=1 << 17)]

    def _filter(self, groups: Groups) -> Fit:
        count, size, _ = groups.given.shape
        limit = _THRESHOLD if self.settings.grouping == "threshold" else np.inf
        taken = (groups.distances <= limit).astype(np.float32)
        members = taken.sum(1)
        patches = groups.given.reshape(count, size, -1, groups.shape[3])
        means = np.einsum("gk,gkn->gn", taken / members[:, None], groups.given).reshape(
            count, -1, groups.shape[3]
        )
        means = np.tile(means.mean(1), patches.shape[2])[:, None]
        sides = [side for side in groups.shape if side > 1] or [1]
        tensors = ((groups.given - means) * taken[..., None]).reshape(count, size, *sides)
        fitted, rank, sigma, evidence = self.fit(tensors, members)
        change = (fitted - tensors).reshape(count, size, -1).clip(-_MOST_CHANGE, _MOST_CHANGE)
        return Fit(groups.given + change, taken, rank, sigma, evidence)
