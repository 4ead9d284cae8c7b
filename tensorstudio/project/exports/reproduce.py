"""The command and the Python that repeat a run of the window exactly.

Flags are used wherever they give the very same input, so that the command also serves other files.
Painted gaps and a region of interest go to mask files, and whatever else no flag can say to a project file.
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
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.storage.archive import SUFFIX, save_project
from tensorstudio.project.work import Project, Recipe, Scene
from tensorstudio.settings import flag_name

# The command takes a longer video in chunks, which gives other numbers than the window. Rules of thumb:
_VALUES_AT_ONCE = 32_000_000  # 128 MB of float32, of which a run holds several copies.
_FEWEST_FRAMES = 16  # So that the frames that two chunks share are a small part of each.


class Reproduction:
    """If `needs_folder`, call `write_side_files` before asking for the text."""

    def __init__(self, scene: Scene, recipe: Recipe, damaged: Damaged) -> None:
        self.scene, self.recipe, self._damaged = scene, recipe, damaged
        self.side_file: Path | None = None
        self.roi_file: Path | None = None
        self._stem = Path(stem_of(scene.data.name) or "data").name
        self._settings = {name: value for name, value in recipe.settings.items() if value is not None}
        self._plan = plan = DamagePlan.of(scene.damage, recipe.seed)
        planned = apply_damage(scene.data, plan.steps(scene.data, recipe.seed))
        self._as_project = not (_same(planned.values, damaged.values) and _is_on_disk(scene))
        self._as_mask = not self._as_project and not _same(planned.missing, damaged.missing)
        self._as_roi = not self._as_project and damaged.roi is not None
        if self._as_project:
            self._plan = DamagePlan()
        elif self._as_mask:  # The mask has all of the gaps.
            self._plan = DamagePlan(noise=plan.noise, noise_kind=plan.noise_kind, noise_seed=plan.noise_seed)

    @property
    def needs_folder(self) -> bool:
        return self._as_project or self._as_mask or self._as_roi

    @property
    def side_files(self) -> list[Path]:
        return [path for path in (self.side_file, self.roi_file) if path]

    def write_side_files(self, folder: Path) -> list[Path]:
        """Write the masks or the project under names that are free, so that earlier commands stay true."""
        data, roi = self.scene.data, self._damaged.roi

        def free(role: str, suffix: str) -> Path:
            names = (f"{self._stem}-{role}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
            return next(path for name in names if not (path := folder.absolute() / name).exists())

        if self._as_project:
            self.side_file = free("input", SUFFIX)
            hidden = bool(self.scene.true_ranks)  # It may be passed on with the command.
            save_project(self.side_file, Project(scene=self.scene, recipe=self.recipe, truth_hidden=hidden))
        if self._as_mask:
            self.side_file = free("mask", mask_suffix(data))
            save_mask(self.side_file, self._damaged.missing, data)
        if self._as_roi and roi is not None:
            self.roi_file = free("roi", mask_suffix(data))
            save_mask(self.roi_file, roi, data)
        return self.side_files

    def command(self) -> str:
        words = ["tensorstudio", "restore", self._source, "-o", self._output]
        for name, value in self._flags():
            if isinstance(value, bool):
                words.append(flag_name(name if value else f"no_{name}"))
            elif (text := _flag_value(value)).startswith("-"):
                words.append(f"{flag_name(name)}={text}")
            else:
                words += [flag_name(name), text]
        return " ".join(map(_quoted, words))

    def python(self) -> str:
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
        if self._as_mask:
            lines.append(f"missing = ts.load_mask({str(self.side_file)!r}, data)")
            gaps = ["observed=~missing"]
        if self._as_roi:
            lines.append(f"roi = ts.load_mask({str(self.roi_file)!r}, data)")
        if self._damaged.roi is not None:
            gaps.append("roi=roi" if self._as_roi else "roi=damaged.roi")
        choices = {"method": recipe.method, "denoise": recipe.denoise, "seed": recipe.seed, **self._settings}
        lines.append(f"result = ts.restore({', '.join([data, *gaps, *_keywords(choices)])})")
        return "\n".join([*lines, f"ts.save({self._output!r}, result)", ""])

    @property
    def _source(self) -> str:
        assert self.side_files or not self.needs_folder
        return str(self.side_file if self._as_project else Path(self.scene.path or "").absolute())

    @property
    def _output(self) -> str:
        name = f"{self._stem}-restored{default_suffix(self.scene.data)}"
        return name if name[0].isalnum() else f"./{name}"  # A shell reads something into -, = and ~.

    def _flags(self) -> Iterator[tuple[str, Any]]:
        scene, recipe, plan = self.scene, self.recipe, self._plan
        yield "method", recipe.method
        yield from self._settings.items()
        if recipe.seed:
            yield "seed", recipe.seed
        if self._as_project:
            return
        for name, value in scene.load_options.items():
            if value is not None:
                yield name, f"{value[0]}:{value[1]}" if name == "frames" else value
        if self._as_mask:
            yield "mask", self.side_file
        if self._as_roi:
            yield "roi", self.roi_file
        yield from plan.changed().items()
        if recipe.denoise != plan.denoises(self._damaged, masked=self._as_mask):
            yield "denoise", recipe.denoise
        if scene.data.kind == "video" and scene.data.shape[0] > default_chunk(scene.data.shape):
            yield "chunk", 0


def default_chunk(shape: Sequence[int]) -> int:
    """Return how many frames of a video of this shape the command takes at once."""
    return max(_FEWEST_FRAMES, _VALUES_AT_ONCE // math.prod(shape[1:]))


def _is_on_disk(scene: Scene) -> bool:
    """The file may have changed or gone since it was opened."""
    try:
        stored = load(scene.path, **scene.load_options) if scene.path else None
    except InputError:
        return False
    data = scene.data
    alike = stored and (stored.axes, stored.bits, stored.depth) == (data.axes, data.bits, data.depth)
    return bool(stored and alike and _same(stored.values, data.values))


def _same(one: Array, other: Array) -> bool:
    return one is other or (one.dtype == other.dtype and np.array_equal(one, other, equal_nan=True))


def _flag_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{value[0]}," if len(value) == 1 else ",".join(map(str, value))
    return str(value)


def _quoted(word: str) -> str:
    if os.name == "nt":
        return word if re.fullmatch(r"[\w./:\\-]+", word) else f'"{word}"'
    return shlex.quote(word)


def _keywords(values: Any) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]


def _made(step: Step) -> str:
    return f"ts.{type(step).__name__}({', '.join(_keywords(asdict(step)))})"
