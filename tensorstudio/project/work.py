"""Everything that a user has done, as small immutable values."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tensorstudio.data.damage import Damage, Damaged, Step, as_damage
from tensorstudio.data.dataset import Dataset, Region
from tensorstudio.data.dust import MarkDust
from tensorstudio.data.metrics import Scores
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomNoise, RandomStep
from tensorstudio.data.result import Result, as_dataset
from tensorstudio.data.strokes import Clear, ImportedMask, NoiseStroke, RegionOfInterest, SourceStroke
from tensorstudio.errors import InputError
from tensorstudio.inspection.annotations import NO_ANNOTATIONS, Annotations
from tensorstudio.methods.outside.loading import runnable_method
from tensorstudio.methods.problem import denoises_by_default
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import LOADED, Method, find_method


@dataclass(frozen=True, kw_only=True)
class Scene:
    """The data and the damage done to it. Undo and Redo swap one scene for another.

    Parameters
    ----------
    data : Dataset or Result
        The data before any damage.
    damage : step or iterable of steps, optional
        Such as `RandomGaps`. It is kept as a tuple, and `apply_damage` carries it out.
    clean : bool, default False
        True for an experiment, whose results are scored against `data`; False for a repair.
    path : str, optional
        The file that `load` turns into exactly `data`, if there is one.
    load_options : mapping, optional
        The keywords that `load` needs for that.
    true_ranks : tuple of int, optional
        The ranks of a synthetic tensor.
    true_method : str, optional
        The method whose model has those ranks.

    Raises
    ------
    InputError
        If `data` is no dataset, or `damage` holds something that is no step.

    Examples
    --------
    >>> scene = ts.Scene(data=ts.sample("cat"), damage=ts.RandomGaps(share=0.7), clean=True)
    >>> [step.label for step in scene.with_step(ts.RandomNoise()).damage]
    ['Drop 70% as entries', 'Add gaussian noise']
    """

    data: Dataset
    damage: Damage = ()
    clean: bool = False
    path: str | None = None
    load_options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    true_ranks: tuple[int, ...] = ()
    true_method: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", as_dataset(self.data, "data"))
        object.__setattr__(self, "damage", as_damage(self.damage))

    @property
    def random_damage(self) -> tuple[RandomStep, ...]:
        """The steps that are random gaps or random noise."""
        return tuple(step for step in self.damage if isinstance(step, RandomStep))

    @property
    def damage_seed(self) -> int:
        """The seed of the first random step, or 0."""
        return next((step.seed for step in self.random_damage), 0)

    @property
    def roi(self) -> RegionOfInterest | None:
        """The step that limits denoising to a mask, if there is one."""
        return next((step for step in reversed(self.damage) if isinstance(step, RegionOfInterest)), None)

    @property
    def dust(self) -> MarkDust | None:
        """The search for dust, unless the whole mask has been cleared since."""
        for step in reversed(self.damage):
            if isinstance(step, MarkDust):
                return step
            if isinstance(step, Clear) and self.data.values[step.region].shape == self.data.shape:
                break
        return None

    def without(self, kind: type[Step]) -> Self:
        """Drop the steps of one kind."""
        return replace(self, damage=tuple(step for step in self.damage if not isinstance(step, kind)))

    def with_roi(self, roi: RegionOfInterest | None) -> Self:
        """Replace the mask that limits denoising."""
        others = self.without(RegionOfInterest)
        return others.with_step(roi) if roi else others

    def without_marks(self) -> Self:
        """Drop the gaps that were painted or imported."""
        kept = RandomStep | NoiseStroke | RegionOfInterest | SourceStroke
        return replace(self, damage=tuple(step for step in self.damage if isinstance(step, kept)))

    def with_step(self, step: Step) -> Self:
        """Return the scene with one more step."""
        return replace(self, damage=(*self.damage, step))

    def with_random_damage(self, *steps: Step) -> Self:
        """Replace the random steps and keep the painted ones. Random damage makes it an experiment."""
        painted = tuple(step for step in self.damage if step not in self.random_damage)
        return replace(self, damage=steps + painted, clean=self.clean or bool(steps))


def needs_denoising(scene: Scene, damaged: Damaged, masked: bool = False) -> bool:
    """Return whether noise is removed from a scene by default. `masked`: a mask file is given too."""
    # Salt and pepper is mended by filling, once marked.
    impulses = any(isinstance(step, RandomNoise) and step.kind == "salt-and-pepper" for step in scene.damage)
    # A mask that has just been asked for counts even if it is blank; one that was rubbed out does not.
    asked = any(isinstance(step, ImportedMask | MarkDust | MarkOutliers) for step in scene.damage[-1:])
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
    """How to restore: the arguments of `restore`, apart from the data.

    Attributes
    ----------
    method : str
        The method's name.
    settings : mapping
        Its settings, by name. Those left out have their defaults.
    denoise : bool
        Whether noise is removed too.
    seed : int
        The seed of the method's random numbers.

    Examples
    --------
    >>> ts.Project(scene=ts.Scene(data=ts.sample("cat"))).recipe
    Recipe(method='bcpf', settings={}, denoise=False, seed=0)
    """

    method: str = "bcpf"
    settings: Mapping[str, Any] = field(default_factory=dict)
    denoise: bool = False
    seed: int = 0

    def storable(self, data: Dataset) -> Self:
        """Drop any setting that was typed out of range, since a project with one would not open."""
        method = find_method(self.method, data.kind)
        if method.is_outside and method.name not in LOADED:
            return self
        described = method.solver.settings_type.described()
        kept = {}
        for name, value in self.settings.items():
            with suppress(InputError, KeyError):  # An edited function may have lost a keyword.
                described[name].checked(name, value)
                kept[name] = value
        return replace(self, settings=kept)

    def with_method(self, method: str) -> Self:
        """Return the recipe for a method. Its own method keeps its settings; another has its defaults."""
        return self if method == self.method else replace(self, method=method, settings={})

    def start(self, damaged: Damaged, box: Region | None = None, method: Method | None = None) -> Run:
        """Return a `Run` of this recipe on damaged data, or on its part `box`.

        It loads no code of a user's that is not loaded yet. `method` is the row, if that is at hand.
        """
        method = method or runnable_method(self.method, damaged.source.kind)
        choices: dict[str, Any] = {"denoise": self.denoise, "seed": self.seed, "box": box, **self.settings}
        choices |= {"roi": damaged.roi, "texture_source": damaged.texture_source}
        return Run(damaged.data, ~damaged.missing, method, **choices)


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """A run that has ended: a row of the window's table of runs, and one of a project's `trials`.

    Attributes
    ----------
    scene : Scene
        What it ran on.
    result : Result
        What it gave.
    scores : Scores or None
        Against the clean data or on held-out values, if it was scored.

    Examples
    --------
    >>> from tensorstudio.project.work import Trial
    >>> scene = ts.Scene(data=ts.Dataset(np.array([[1.0, np.nan], [3.0, 4.0]]), "image"))
    >>> Trial(scene=scene, result=ts.restore(scene.data, method="biharmonic")).recipe.method
    'biharmonic'
    """

    scene: Scene
    result: Result
    scores: Scores | None = None

    @property
    def recipe(self) -> Recipe:
        """The recipe that repeats this run."""
        result = self.result
        return Recipe(
            method=result.method, settings=result.settings, denoise=result.denoise, seed=result.seed
        )


@dataclass(frozen=True, kw_only=True)
class Project:
    """A user's work, as a project file holds it.

    Parameters
    ----------
    scene : Scene
        The present data and damage.
    recipe : Recipe, optional
        The method and settings that are chosen. By default BCPF, as it comes.
    trials : tuple of Trial, optional
        The runs that have ended, each with its `scene`, `result` and `scores`.
    truth_hidden : bool, default False
        Whether the window hides the true ranks and noise level, for a class to find them.
    annotations : Annotations, optional
        The `regions`, `rulers` and `overlays` that were laid over the data in the window.

    Examples
    --------
    >>> project = ts.Project(scene=ts.Scene(data=ts.sample("cat"), damage=ts.RandomGaps(), clean=True))
    >>> project.scene.data.kind, project.trials
    ('image', ())
    """

    scene: Scene
    recipe: Recipe = field(default_factory=Recipe)
    trials: tuple[Trial, ...] = ()
    truth_hidden: bool = False
    annotations: Annotations = NO_ANNOTATIONS
