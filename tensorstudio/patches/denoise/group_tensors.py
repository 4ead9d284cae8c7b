"""The base of the thesis's two patch methods, in which each group of similar patches is one tensor."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.patches.denoise import tuned
from tensorstudio.patches.denoise.interface import Fit, Groups, Pass
from tensorstudio.patches.denoise.patch_denoiser import PatchDenoiser
from tensorstudio.patches.search import Search
from tensorstudio.patches.settings import NoiseSettings, NonLocalSettings
from tensorstudio.settings import setting, setting_of

Fitted = tuple[Array, Array, Array, Array]


@dataclass(frozen=True, kw_only=True)
class GroupSettings(NoiseSettings):
    """The settings that `nonlocal-bcpf` and `nonlocal-hosvd` share."""

    grouping: str = setting(
        str,
        "count",
        "Grouping",
        "Take a fixed count of the nearest patches, or only those of them within the threshold 3σ²s.",
        choices=("count", "threshold"),
    )
    patch_size: int | None = setting_of(NonLocalSettings, "patch_size")
    group_size: int = setting(int, 30, "Group size", "The most patches in a group.", minimum=4, maximum=128)
    search_radius: int | None = setting_of(NonLocalSettings, "search_radius")


G = TypeVar("G", bound=GroupSettings)


class GroupTensors(PatchDenoiser[G]):
    """Denoises in one pass, in which a subclass fits each group as a tensor."""

    picture_patch: ClassVar[int]  # The default side in a picture; with depth it is 4.

    @staticmethod
    @abstractmethod
    def fit(settings: G, seed: int, tensors: Array, members: Array) -> Fitted:
        """Return the fits of centred tensors (group, member, *patch), each one's rank, sigma and evidence.

        Group g has `members[g]` members, and zeros after them.
        """

    def passes(self) -> Sequence[Pass]:
        kind, settings = self.layout.treated_as, self.settings
        side = settings.patch_size or (self.picture_patch if kind == "picture" else 4)
        patch = ({"video": min(side, 2)}.get(kind, side), side, side)
        reach = settings.search_radius
        radius = (min(reach, 4), reach, reach) if reach else tuned.GROUP_RADII[kind]
        stride = side // 2 + 1 if kind == "picture" else side
        search = Search(patch, settings.group_size, radius, (stride,) * 3)
        limit = tuned.GROUP_THRESHOLD if settings.grouping == "threshold" else np.inf
        # A result keeps the pass, so that must not hold the solver.
        fit = partial(self.fit, settings, self.problem.seed)
        return [Pass(partial(_filter, fit, limit), search, channels=3, batch=1 << 17)]


def _filter(fit: Callable[[Array, Array], Fitted], limit: float, groups: Groups) -> Fit:
    count, size, _ = groups.given.shape
    taken = (groups.distances <= limit).astype(np.float32)
    members = taken.sum(1)
    means = np.einsum("gk,gkn->gn", taken / members[:, None], groups.given)
    colours = means.reshape(count, -1, groups.shape[3]).mean(1)
    means = np.tile(colours, math.prod(groups.shape[:3]))[:, None]
    sides = [side for side in groups.shape if side > 1] or [1]
    tensors = ((groups.given - means) * taken[..., None]).reshape(count, size, *sides)
    fitted, rank, sigma, evidence = fit(tensors, members)
    change = (fitted - tensors).reshape(count, size, -1).clip(-tuned.MOST_CHANGE, tuned.MOST_CHANGE)
    return Fit(groups.given + change, taken, rank, sigma, evidence)
