"""The passes of the `nonlocal` denoiser. They gain most when consecutive ones model different modes."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from tensorstudio.numerics import Triple
from tensorstudio.patches.denoise.passes import Pass
from tensorstudio.patches.search import Search


@dataclass(frozen=True)
class Stage:
    """A `Pass` that names its filter, so that it can be costed before any kernel is loaded."""

    filter: str
    search: Search
    channels: int = 1
    feedback: float = 1
    caution: float = 1
    guides: int | None = 1

    def searching(self, **sizes: object) -> Self:
        return replace(self, search=replace(self.search, **sizes))  # type: ignore[arg-type]

    def build(self) -> Pass:
        from tensorstudio.patches.denoise import filters

        chosen = partial(getattr(filters, self.filter), caution=self.caution)
        return Pass(
            chosen, self.search, self.channels, self.guides, self.feedback, applied=self.filter != "survey"
        )

    def seconds(self, extent: Triple, channels: int) -> float:
        """Return roughly how long one core takes over a block."""
        search = self.search.within(extent)
        pixels, members = math.prod(search.patch), search.members
        size = pixels * min(self.channels, channels)
        side = {"mix_pixels": size, "shrink_core": size}.get(self.filter, min(members, size))
        matching = 4.5e-11 * math.prod(search.window(extent)) * (pixels + 50)
        filtering = 8e-11 * (members * size * (side + 25) + side**3 / 2) * channels * pixels / size
        return math.prod(map(len, search.grid(extent))) * (matching + filtering)


def _flat(patch: int, members: int, radius: int, step: int) -> Search:
    return Search((1, patch, patch), members, (0, radius, radius), (1, step, step))


def _cubic(patch: int, members: int, radius: int, step: int) -> Search:
    return Search((patch,) * 3, members, (radius,) * 3, (step,) * 3)


# Normal effort leaves out each list's last stage.
_STAGES = {
    "colour": [
        Stage("low_rank", _flat(5, 32, 15, 4), channels=3, caution=1.28),
        Stage("shrink_core", _flat(5, 16, 15, 4)),
        Stage("mix_members", _flat(8, 48, 23, 7), feedback=0.65, caution=1.2),
        Stage("mix_pixels", _flat(4, 96, 7, 4), channels=3, feedback=0.35, caution=1.44),
        Stage("mix_members", _flat(6, 64, 15, 5), feedback=0.25, caution=1.8),
    ],
    "picture": [
        Stage("low_rank", _flat(8, 24, 15, 4), caution=1.2),
        Stage("shrink_core", _flat(5, 16, 15, 3), feedback=0.83),
        Stage("mix_members", _flat(7, 64, 7, 6), feedback=0.6),
        Stage("mix_pixels", _flat(6, 80, 23, 5), feedback=0.3, caution=2),
        Stage("mix_members", _flat(8, 64, 23, 5), feedback=0.2, caution=2),
    ],
    "video": [
        Stage("low_rank", Search((2, 4, 4), 32, (3, 7, 7), (2, 4, 4)), channels=3, caution=1.2),
        Stage("shrink_core", Search((2, 6, 6), 16, (5, 7, 7), (2, 5, 5))),
        Stage("mix_members", Search((1, 8, 8), 64, (6, 5, 7), (1, 8, 8)), feedback=0.86, caution=1.2),
        Stage("mix_pixels", Search((2, 3, 3), 96, (4, 3, 3), (2, 3, 3)), 3, feedback=0.35, caution=1.5),
    ],
    "volume": [
        Stage("low_rank", Search((5, 5, 5), 48, (3, 3, 7), (5, 5, 5)), caution=1.2),
        Stage("shrink_core", _cubic(4, 16, 6, 4)),
        Stage("mix_members", _cubic(4, 80, 6, 4), feedback=0.86, caution=1.2),
        Stage("mix_pixels", _cubic(4, 64, 4, 4), feedback=0.42, caution=1.8),
        Stage("mix_members", _cubic(4, 80, 6, 4), feedback=0.4, caution=1.6),
    ],
    "series": [
        Stage("low_rank", _cubic(2, 64, 3, 2), channels=16, caution=1.25),
        Stage("mix_pixels", _cubic(2, 96, 3, 2), channels=16, caution=1.3),
        Stage("mix_pixels", _cubic(3, 64, 4, 3), channels=3, feedback=0.4, caution=1.5),
    ],
}
_SURVEYS = {
    "picture": _flat(8, 32, 15, 8),
    "video": Search((1, 8, 8), 32, (3, 7, 7), (3, 8, 8)),
    "volume": _cubic(4, 32, 4, 6),
}


def recipe(family: str, channels: int, effort: str) -> list[Stage]:
    """Return the stages for a `Layout`'s family. The last one only surveys the result."""
    name = family if channels == 1 or family == "video" else "colour" if family == "picture" else "series"
    stages = _STAGES[name]
    if effort == "fast":
        stages = [_hurried(stage) for stage in stages[:-1][:3]]
    elif effort == "normal":
        stages = stages[:-1]
    return [*stages, Stage("survey", _SURVEYS[family], 3 if channels > 3 else 1)]


def local_recipe(family: str, channels: int) -> list[Stage]:
    """Return the stages for the components of a series that hold signal only here and there.

    The first finds the components of each neighbourhood. It dims and smears those that few voxels share, so
    the others refit each voxel with the few neighbours that are most like it.
    """
    depth, reach = (2, 2) if family == "volume" else (0, 5)

    def voxels(members: int, step: int) -> Search:
        return Search((1, 1, 1), members, (depth, reach, reach), (step,) * 3)

    return [
        Stage("low_rank", voxels((2 * depth + 1) * (2 * reach + 1) ** 2, reach), channels, caution=1.1),
        *(Stage("shrink_to_zero", voxels(16, step), channels, guides=None) for step in (2, 1)),
    ]


def _hurried(stage: Stage) -> Stage:
    search = stage.search
    radius = tuple(min(reach, 7 if search.radius[0] == 0 else 3) for reach in search.radius)
    step = tuple(max(side - side // 6, 1) for side in search.patch)
    return stage.searching(members=min(search.members, 32), radius=radius, step=step)
