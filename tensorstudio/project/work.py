"""Everything that a user has done, as small immutable values."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tensorstudio.data.damage import Damage, Damaged, Step, as_damage
from tensorstudio.data.dataset import Dataset, Region
from tensorstudio.data.metrics import Scores
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomNoise, RandomStep
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.data.strokes import ImportedMask, NoiseStroke, RegionOfInterest
from tensorstudio.errors import InputError
from tensorstudio.methods.problem import denoises_by_default
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import find_method


@dataclass(frozen=True, kw_only=True)
class Scene:
    """The data and what was done to it: the state that Undo swaps."""

    data: Dataset
    damage: Damage = ()
    clean: bool = False  # An experiment, scored against `data`; otherwise a repair.
    path: str | None = None  # The file that `load` turns into exactly `data`, if there is one.
    load_options: Mapping[str, Any] = field(default_factory=dict, hash=False)  # What `load` needs for that.
    true_ranks: tuple[int, ...] = ()  # Of a synthetic tensor.
    true_method: str = ""  # The method whose ranks those are.

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", as_dataset(self.data, "data"))
        object.__setattr__(self, "damage", as_damage(self.damage))

    @property
    def random_damage(self) -> tuple[RandomStep, ...]:
        return tuple(step for step in self.damage if isinstance(step, RandomStep))

    @property
    def damage_seed(self) -> int:
        return next((step.seed for step in self.random_damage), 0)

    @property
    def roi(self) -> RegionOfInterest | None:
        return next((step for step in reversed(self.damage) if isinstance(step, RegionOfInterest)), None)

    def with_roi(self, roi: RegionOfInterest | None) -> Self:
        """Replace the mask that limits denoising."""
        others = tuple(step for step in self.damage if not isinstance(step, RegionOfInterest))
        return replace(self, damage=(*others, roi) if roi else others)

    def without_marks(self) -> Self:
        """Drop the gaps that were painted or imported."""
        kept = RandomStep | NoiseStroke | RegionOfInterest
        return replace(self, damage=tuple(step for step in self.damage if isinstance(step, kept)))

    def with_step(self, step: Step) -> Self:
        return replace(self, damage=(*self.damage, step))

    def with_random_damage(self, *steps: Step) -> Self:
        """Replace the random steps and keep the painted ones. Random damage makes it an experiment."""
        painted = tuple(step for step in self.damage if step not in self.random_damage)
        return replace(self, damage=steps + painted, clean=self.clean or bool(steps))


def needs_denoising(scene: Scene, damaged: Damaged, masked: bool = False) -> bool:
    """Put a scene to `denoises_by_default`. `masked` says that a mask is given besides its steps."""
    # Salt and pepper is mended by filling, once marked.
    impulses = any(isinstance(step, RandomNoise) and step.kind == "salt-and-pepper" for step in scene.damage)
    # A mask that has just been asked for counts even if it is blank; one that was rubbed out does not.
    asked = any(isinstance(step, ImportedMask | MarkOutliers) for step in scene.damage[-1:])
    masked = masked or asked or bool(damaged.missing_share)
    return denoises_by_default(scene.data, masked, noise_added=damaged.is_noisy and not impulses)


def flat_region(settings: Mapping[str, Any], data: Dataset) -> Region | None:
    """Return the setting `noise_patch` as a slice for each axis but colour; None unless it makes a box."""
    ends = settings.get("noise_patch")
    if not isinstance(ends, tuple | list) or len(ends) != 2 * min(3, len(data.grid)):
        return None
    return (*map(slice, ends[::2], ends[1::2]), *(slice(0, length) for length in data.grid[3:]))


def for_other_data(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings without those that describe one dataset's noise."""
    return {name: value for name, value in settings.items() if name not in ("noise_sigma", "noise_patch")}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to restore."""

    method: str = "bcpf"
    settings: Mapping[str, Any] = field(default_factory=dict)
    denoise: bool = False
    seed: int = 0

    def storable(self, data: Dataset) -> Self:
        """Drop any setting that was typed out of range, since a project with one would not open."""
        described = find_method(self.method, data.kind).solver.settings_type.described()
        kept = {}
        for name, value in self.settings.items():
            with suppress(InputError):
                described[name].checked(name, value)
                kept[name] = value
        return replace(self, settings=kept)

    def with_method(self, method: str) -> Self:
        """Return the recipe for a method. Its own method keeps its settings; another has its defaults."""
        return self if method == self.method else replace(self, method=method, settings={})

    def start(self, damaged: Damaged, box: Region | None = None) -> Run:
        choices: dict[str, Any] = {"denoise": self.denoise, "seed": self.seed, "box": box, **self.settings}
        return Run(damaged.data, ~damaged.missing, self.method, roi=damaged.roi, **choices)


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
    """What a project file holds: the present scene and recipe, and the runs that have ended."""

    scene: Scene
    recipe: Recipe = field(default_factory=Recipe)
    trials: tuple[Trial, ...] = ()
    truth_hidden: bool = False  # The window keeps the true ranks and noise level from a class.
