"""Everything that a user has done, as small immutable values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tensorstudio.data.damage import Damage, Damaged
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.metrics import Scores
from tensorstudio.data.result import Result
from tensorstudio.methods.run import Run


@dataclass(frozen=True, kw_only=True)
class Scene:
    """The data and what was done to it: the state that Undo swaps."""

    data: Dataset
    damage: Damage = ()
    clean: bool = False  # An experiment, scored against `data`; otherwise a repair.
    path: str | None = None  # The file that `load` turns into exactly `data`, if there is one.
    true_ranks: tuple[int, ...] = ()  # Of a synthetic tensor.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to restore."""

    method: str = "bcpf"
    settings: Mapping[str, Any] = field(default_factory=dict)
    denoise: bool = False
    seed: int = 0

    def start(self, damaged: Damaged) -> Run:
        observed = ~damaged.missing
        return Run(damaged.data, observed, self.method, denoise=self.denoise, seed=self.seed, **self.settings)


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """A run that has ended, with the scene that it ran on."""

    scene: Scene
    result: Result
    scores: Scores | None = None

    @property
    def recipe(self) -> Recipe:
        result = self.result
        return Recipe(
            method=result.method, settings=result.settings, denoise=result.denoise, seed=result.seed
        )


@dataclass(frozen=True, kw_only=True)
class Project:
    scene: Scene
    recipe: Recipe = field(default_factory=Recipe)
    trials: tuple[Trial, ...] = ()
