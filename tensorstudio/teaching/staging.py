"""A scene and a method from a few named values, as a lesson or the synthetic-tensor dialog gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.strokes import as_span
from tensorstudio.data.synthetic import synthetic
from tensorstudio.errors import InputError
from tensorstudio.files import load
from tensorstudio.methods.table import METHODS
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.samples import SAMPLES, sample
from tensorstudio.project.work import Project, Recipe, Scene, needs_denoising
from tensorstudio.settings import Setting, Settings, setting

METHOD_FOR = {"cp": "bcpf", "tucker": "btc", "ring": "btrd"}
SOURCES = ("tensor", "sample", "file")
_MOST = {"missing": 0.99, "noise": 10}  # What the window's controls can show.
S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, kw_only=True)
class Source(Settings):
    """Where the clean data comes from."""

    file: Path | None = None
    sample: str | None = setting(str, None, "Sample", "A bundled sample.", choices=tuple(SAMPLES))
    tensor: str = setting(str, "cp", "Model", "How the tensor is built.", choices=tuple(METHOD_FOR))
    shape: tuple[int, ...] = setting(tuple, (30, 30, 30), "Shape", "The size of each mode.", minimum=1)
    ranks: int | tuple[int, ...] = setting(tuple, 3, "Ranks", "The true ranks.", minimum=1, maximum=100)
    seed: int = setting(int, 0, "Seed", "The same seed gives the same tensor, gaps and noise.")
    crop: tuple[int, ...] | None = setting(tuple, None, "Crop", "A start and a stop for each leading axis.")

    def scene(self) -> Scene:
        """Load or make the data, and return it as an undamaged scene."""
        if self.file or self.sample:
            scene = Scene(data=load(self.file) if self.file else sample(str(self.sample)))
        else:
            data = synthetic(self.tensor, self.shape, self.ranks, self.seed)  # type: ignore[arg-type]
            ranks = np.resize(self.ranks, 1 if self.tensor == "cp" else len(data.shape)).tolist()
            scene = Scene(data=data, true_ranks=tuple(ranks), true_method=METHOD_FOR[self.tensor])
        if self.crop is None:
            return scene
        part = scene.data.values[tuple(slice(*ends) for ends in as_span("crop", self.crop, scene.data))]
        return replace(scene, data=replace(scene.data, values=part.copy(), affine=None, metadata={}))


@dataclass(frozen=True, kw_only=True)
class Switches(Settings):
    """The window's other controls that a lesson can set."""

    denoise: bool | None = setting(bool, None, "Also remove noise", "By default, if noise was added.")
    clean: bool = setting(bool, True, "Original is clean", "An experiment, as opposed to a repair.")
    hidden: bool = setting(bool, False, "Hide the truth", "Keep the true ranks and noise level secret.")
    start_seed: int = setting(int, 0, "Seed", "The method's own seed, which chooses a random start.")


class SceneBuilder:
    """Builds scenes from successive changes. New data starts undamaged, and a new method with defaults."""

    def __init__(self, folder: Path = Path()) -> None:
        self._folder = folder
        self._source, self._plan, self._switches = Source(), DamagePlan(), Switches()
        self._recipe = Recipe()
        self._clean = cache(Source.scene)  # The window tells by identity whether data is the same.

    def change(self, values: Mapping[str, Any]) -> Project:
        """Apply some of a lesson's keys, and return the scene and recipe that then hold."""
        left = dict(values)
        if len(named := [name for name in SOURCES if name in left]) > 1:
            raise InputError(f"{' and '.join(named)} each name the data. Keep one.")
        if named:
            self._source, self._plan = Source(file=self._file(left.pop("file", None))), DamagePlan()
        if "method" in left:
            methods = Setting(str, "", "Method", "", choices=tuple(METHODS))
            self._recipe = Recipe(method=methods.checked("method", left.pop("method")))
        for name in _MOST.keys() & left.keys():
            replace(DamagePlan.described()[name], maximum=_MOST[name]).checked(name, left[name])
        if "noise" in left:
            left.setdefault("snr", None)
        self._source, self._plan = _taking(self._source, left), _taking(self._plan, left)
        self._switches = _taking(self._switches, left)
        self._recipe = replace(self._recipe, settings=self._checked({**self._recipe.settings, **left}))
        return self._project()

    def _file(self, name: Any) -> Path | None:
        if name is not None and not isinstance(name, str):
            raise InputError(f"file cannot be {name!r}: give a file's name, in quotes.")
        return None if name is None else self._folder / name

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        kind = METHODS[self._recipe.method].solver.settings_type
        for name in settings.keys() - kind.described().keys():
            keys = [key for part in (Source, DamagePlan, Switches, kind) for key in part.described()]
            known = ", ".join(["file", "method", *keys])
            raise InputError(f"there is nothing called {name!r} to set. Choose {known}.")
        return kind(**settings).changed()

    def _project(self) -> Project:
        source, switches = self._source, self._switches
        scene = self._clean(source)
        scene = replace(scene, damage=self._plan.steps(scene.data, source.seed), clean=switches.clean)
        needed = needs_denoising(scene, apply_damage(scene.data, scene.damage))
        denoise = needed if switches.denoise is None else switches.denoise
        recipe = replace(self._recipe, denoise=denoise, seed=switches.start_seed)
        return Project(scene=scene, recipe=recipe, truth_hidden=switches.hidden)


def _taking(part: S, values: dict[str, Any]) -> S:
    """Return `part` with those of the values that are its own, which are taken out."""
    return replace(part, **{name: values.pop(name) for name in part.described() if name in values})
