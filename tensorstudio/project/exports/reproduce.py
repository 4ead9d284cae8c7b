"""The command and the Python that repeat a run of the window exactly.

Flags are used wherever they give the very same input, so that the command also serves other files.
Painted gaps and regions go to mask files, and whatever else no flag can say to a project file.
"""

import math
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from tensorstudio.data.damage import Damaged, Step, apply_damage
from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.files import default_suffix, load, mask_suffix, save_mask, stem_of
from tensorstudio.methods.outside.loading import runnable_method
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.storage.archive import SUFFIX, save_project
from tensorstudio.project.work import Project, Recipe, Scene
from tensorstudio.settings import flag_name, value_text

# The command takes a longer video in chunks, which gives other numbers than the window. Rules of thumb:
_VALUES_AT_ONCE = 32_000_000  # 128 MB of float32, of which a run holds several copies.
_FEWEST_FRAMES = 16  # So that the frames that two chunks share are a small part of each.


class Reproduction:
    """The text that repeats one run. If `needs_folder`, call `write_side_files` before asking for it."""

    def __init__(self, scene: Scene, recipe: Recipe, damaged: Damaged) -> None:
        # A project may name any code, which the text would run. Only what the user has loaded is trusted.
        self._method = runnable_method(recipe.method, scene.data.kind)
        self.scene, self.recipe, self._damaged = scene, recipe, damaged
        self._stem = Path(stem_of(scene.data.name) or "data").name
        self._settings = {name: value for name, value in recipe.settings.items() if value is not None}
        self._plan = plan = DamagePlan.of(scene.damage, recipe.seed)
        planned = apply_damage(scene.data, plan.steps(scene.data, recipe.seed))
        self._files: dict[str, Path] = {}
        regions = {"roi": damaged.roi, "texture_source": damaged.texture_source}
        self._regions = self._masks = {flag: mask for flag, mask in regions.items() if mask is not None}
        self._as_project = not (_same(planned.values, damaged.values) and _is_on_disk(scene))
        if self._as_project:
            self._plan, self._masks = DamagePlan(), {}
        elif not _same(planned.missing, damaged.missing):  # Then a mask has all of the gaps.
            self._plan = DamagePlan(noise=plan.noise, noise_kind=plan.noise_kind, noise_seed=plan.noise_seed)
            self._masks = {"mask": damaged.missing} | self._masks

    @property
    def needs_folder(self) -> bool:
        """True if the run cannot be repeated without a mask file or a project."""
        return self._as_project or bool(self._masks)

    @property
    def side_files(self) -> list[Path]:
        """Those files, once they are written."""
        return list(self._files.values())

    def write_side_files(self, folder: Path) -> list[Path]:
        """Write the masks or the project under names that are free, so that earlier commands stay true."""

        def free(role: str, suffix: str) -> Path:
            names = (f"{self._stem}-{role}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
            self._files[role] = next(p for name in names if not (p := folder.absolute() / name).exists())
            return self._files[role]

        if self._as_project:
            hidden = bool(self.scene.true_ranks)  # It may be passed on with the command.
            project = Project(scene=self.scene, recipe=self.recipe, truth_hidden=hidden)
            save_project(free("input", SUFFIX), project)
        for role, mask in self._masks.items():
            save_mask(free(role, mask_suffix(self.scene.data)), mask, self.scene.data)
        return self.side_files

    def command(self) -> str:
        """Return the command line, quoted for this system's shell."""
        words = ["tensorstudio", "restore", self._source, "-o", self._output]
        for name, value in self._flags():
            if isinstance(value, bool):
                words.append(flag_name(name if value else f"no_{name}"))
            elif (text := value_text(value)).startswith("-"):
                words.append(f"{flag_name(name)}={text}")
            else:
                words += [flag_name(name), text]
        return " ".join(map(_quoted, words))

    def python(self) -> str:
        """Return the Python script."""
        recipe, steps = self.recipe, self._plan.steps(self.scene.data, self.recipe.seed)
        lines = ["import tensorstudio as ts", ""]
        data, gaps = "data", []
        if self._as_project:
            lines.append(f"scene = ts.load_project({self._source!r}).scene")
            lines.append("damaged = ts.apply_damage(scene.data, scene.damage)")
        else:
            arguments = [repr(self._source), *_keywords(self.scene.load_options)]
            lines.append(f"data = ts.load({', '.join(arguments)})")
        if steps:
            lines.append(f"damaged = ts.apply_damage(data, [{', '.join(map(_made, steps))}])")
        if self._as_project or steps:
            data, gaps = "damaged.data", ["observed=~damaged.missing"]
        if "mask" in self._masks:
            lines.append(f"missing = ts.load_mask({str(self._files['mask'])!r}, data)")
            gaps = ["observed=~missing"]
        for name in self._regions:
            if not self._as_project:
                lines.append(f"{name} = ts.load_mask({str(self._files[name])!r}, data)")
            gaps.append(f"{name}=damaged.{name}" if self._as_project else f"{name}={name}")
        choices = {"method": recipe.method, "denoise": recipe.denoise, "seed": recipe.seed, **self._settings}
        lines.append(f"result = ts.restore({', '.join([data, *gaps, *_keywords(choices)])})")
        return "\n".join([*lines, f"ts.save({self._output!r}, result)", ""])

    @property
    def _source(self) -> str:
        assert self.side_files or not self.needs_folder
        return str(self._files.get("input") or Path(self.scene.path or "").absolute())

    @property
    def _output(self) -> str:
        name = f"{self._stem}-restored{default_suffix(self.scene.data)}"
        return name if name[0].isalnum() else f"./{name}"  # A shell reads something into -, = and ~.

    def _flags(self) -> Iterator[tuple[str, Any]]:
        scene, recipe, plan = self.scene, self.recipe, self._plan
        if self._method.is_outside:  # A keyword may have a flag's name.
            own = (f"{name}={value_text(value)}" for name, value in self._settings.items())
            yield "method", ":".join([recipe.method, *own])
        else:
            yield "method", recipe.method
            yield from self._settings.items()
        if recipe.seed:
            yield "seed", recipe.seed
        if self._as_project:
            return
        for name, value in scene.load_options.items():
            if value is not None:
                yield name, f"{value[0]}:{value[1]}" if name == "frames" else value
        yield from self._files.items()
        yield from plan.changed().items()
        if recipe.denoise != plan.denoises(self._damaged, masked="mask" in self._masks):
            yield "denoise", recipe.denoise
        if scene.data.kind == "video" and scene.data.shape[0] > default_chunk(scene.data.shape):
            yield "chunk", 0


def default_chunk(shape: Sequence[int]) -> int:
    """Return how many frames of a video of this shape the command takes at once."""
    return max(_FEWEST_FRAMES, _VALUES_AT_ONCE // math.prod(shape[1:]))


def _is_on_disk(scene: Scene) -> bool:
    """Return True if the scene's file still gives its data. It may have changed or gone since."""
    try:
        stored = load(scene.path, **scene.load_options) if scene.path else None
    except InputError:
        return False
    data = scene.data
    alike = stored and (stored.axes, stored.bits, stored.depth) == (data.axes, data.bits, data.depth)
    return bool(stored and alike and _same(stored.values, data.values))


def _same(one: Array, other: Array) -> bool:
    return one is other or (one.dtype == other.dtype and np.array_equal(one, other, equal_nan=True))


def _quoted(word: str) -> str:
    if os.name == "nt":
        return word if re.fullmatch(r"[\w./:\\-]+", word) else f'"{word}"'
    return shlex.quote(word)


def _keywords(values: Any) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]


def _made(step: Step) -> str:
    return f"ts.{type(step).__name__}({', '.join(_keywords(asdict(step)))})"
