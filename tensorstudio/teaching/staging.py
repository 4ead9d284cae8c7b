"""A scene and a method from a few named values, as a lesson or the synthetic-tensor dialog gives them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tensorstudio.data.damage import Damage, apply_damage
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.randomize import PATTERNS, RandomGaps, RandomNoise
from tensorstudio.data.strokes import Box
from tensorstudio.data.synthetic import synthetic
from tensorstudio.errors import InputError
from tensorstudio.files import load
from tensorstudio.methods.table import METHODS
from tensorstudio.project.samples import SAMPLES, sample
from tensorstudio.project.work import Recipe, Scene, needs_denoising
from tensorstudio.settings import Settings, setting

METHOD_FOR = {"cp": "bcpf", "tucker": "btc", "ring": "btrd"}
SOURCES = ("tensor", "sample", "file")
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
        ranks: tuple[int, ...] = ()
        if self.file or self.sample:
            data = load(self.file) if self.file else sample(str(self.sample))
        else:
            data = synthetic(self.tensor, self.shape, self.ranks, self.seed)  # type: ignore[arg-type]
            given = np.atleast_1d(self.ranks)
            ranks = tuple(np.resize(given, 1 if self.tensor == "cp" else len(data.shape)).tolist())
        if self.crop is not None:
            part = data.values[tuple(slice(*ends) for ends in _span("crop", self.crop, data))]
            data = replace(data, values=part.copy(), affine=None, metadata={})
        return Scene(data=data, true_ranks=ranks, true_method=METHOD_FOR[self.tensor] * bool(ranks))


@dataclass(frozen=True, kw_only=True)
class Harm(Settings):
    """What is done to it."""

    missing: float = setting(float, 0.0, "Missing", "The share of the values to drop.", maximum=0.99)
    pattern: str = setting(str, "entries", "Pattern", "The shape of the gaps.", choices=PATTERNS)
    noise: float = setting(float, 0.0, "Noise", "σ as a share of the value range.", maximum=10)
    snr: float | None = setting(float, None, "SNR", "The noise, in dB.", minimum=-40, maximum=200)
    hole: tuple[int, ...] | None = setting(tuple, None, "Hole", "A start and a stop for each leading axis.")

    def steps(self, data: Dataset, seed: int) -> Damage:
        level = self.noise
        if self.snr is not None:
            power = np.nanmean(np.square(data.values, dtype=np.float64))
            level = math.sqrt(power) * 10 ** (-self.snr / 20) / data.peak
        gaps = RandomGaps(pattern=self.pattern, share=self.missing, seed=seed)
        hole = () if self.hole is None else (Box(span=_span("hole", self.hole, data)),)
        return (gaps,) * bool(self.missing) + (RandomNoise(level=level, seed=seed),) * bool(level) + hole


@dataclass(frozen=True, kw_only=True)
class Choice(Settings):
    """How it is restored and shown."""

    method: str = setting(str, "bcpf", "Method", "The method chosen.", choices=tuple(METHODS))
    denoise: bool | None = setting(bool, None, "Also remove noise", "By default, if noise was added.")
    clean: bool = setting(bool, True, "Original is clean", "An experiment, as opposed to a repair.")
    hidden: bool = setting(bool, False, "Hide the truth", "Keep the true ranks and noise level secret.")


@dataclass(frozen=True)
class Staging:
    scene: Scene
    recipe: Recipe
    hidden: bool


class SceneBuilder:
    """Follows a series of changes. Other data starts undamaged, and another method with its defaults."""

    def __init__(self, folder: Path = Path()) -> None:
        self._folder = folder
        self._source, self._harm, self._choice = Source(), Harm(), Choice()
        self._settings: dict[str, Any] = {}
        self._clean: dict[Source, Scene] = {}  # The window tells by identity whether data is the same.

    def change(self, values: Mapping[str, Any]) -> Staging:
        left = dict(values)
        if len(named := [name for name in SOURCES if name in left]) > 1:
            raise InputError(f"{' and '.join(named)} each name the data. Keep one.")
        if named:
            self._source, self._harm = Source(file=self._file(left.pop("file", None))), Harm()
        if "method" in left:
            self._settings = {}
        if "noise" in left:
            left.setdefault("snr", None)
        self._source, self._harm = _taking(self._source, left), _taking(self._harm, left)
        self._choice = _taking(self._choice, left)
        self._settings = self._checked(self._settings | left)
        return self._staging()

    def _file(self, name: Any) -> Path | None:
        if name is not None and not isinstance(name, str):
            raise InputError(f"file cannot be {name!r}: give a file's name, in quotes.")
        return None if name is None else self._folder / name

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        kind = METHODS[self._choice.method].solver.settings_type
        for name in settings.keys() - kind.described().keys():
            known = ["file", *(name for part in (Source, Harm, Choice, kind) for name in part.described())]
            raise InputError(f"there is nothing called {name!r} to set. Choose {', '.join(known)}.")
        return kind(**settings).changed()

    def _staging(self) -> Staging:
        source, choice = self._source, self._choice
        if source not in self._clean:
            self._clean[source] = source.scene()
        scene = self._clean[source]
        scene = replace(scene, damage=self._harm.steps(scene.data, source.seed), clean=choice.clean)
        needed = needs_denoising(scene, apply_damage(scene.data, scene.damage))
        denoise = needed if choice.denoise is None else choice.denoise
        return Staging(
            scene, Recipe(method=choice.method, settings=self._settings, denoise=denoise), choice.hidden
        )


Stagehand = SceneBuilder


def _taking(part: S, values: dict[str, Any]) -> S:
    """Return `part` with those of the values that are its own, which are taken out."""
    return replace(part, **{name: values.pop(name) for name in part.described() if name in values})


def _span(name: str, numbers: int | tuple[int, ...], data: Dataset) -> tuple[tuple[int, int], ...]:
    flat = np.atleast_1d(numbers).tolist()
    span = tuple(zip(flat[::2], flat[1::2], strict=False))
    inside = all(start < stop <= size for (start, stop), size in zip(span, data.grid, strict=False))
    if len(flat) % 2 or len(span) > len(data.grid) or not inside:
        raise InputError(
            f"{name} cannot be {flat}: give a start and a stop for each axis, within {data.grid}."
        )
    return span
