"""Score a subject's cases with each of its tuned numbers moved down and up. Prints a Markdown table.

A number is named by its path, such as PASSES.colour.0.noise_scale. A NAME selects every number whose path
begins with it, or matches it as a pattern: 'PASSES.*.feedback'.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from time import perf_counter
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import tensorstudio as ts
from benchmarks import damage
from benchmarks.clips import HOLES
from benchmarks.corpus import Corpus, unit
from benchmarks.measure import print_header, print_row, psnr
from benchmarks.noise import TUNED

NumberPath = tuple[Any, ...]  # A module's attribute, then keys, indices and fields within it.


class Trial(NamedTuple):
    """One restoration, and the truth that it is scored against."""

    clean: ts.Dataset
    damaged: ts.Dataset
    observed: np.ndarray | None = None
    method: str = "nonlocal"
    denoise: bool | None = None

    def score(self) -> float:
        result = ts.restore(self.damaged, self.observed, self.method, denoise=self.denoise)
        return psnr(self.clean.values, result.values)


Cases = dict[str, list[Trial]]  # By the title of their column.


class Subject(NamedTuple):
    """A module of tuned numbers, which the code reads as `tuned.NAME` when it runs, and their cases."""

    module: str
    cases: Callable[[Corpus], Cases]


def synthetic(inputs: Sequence[ts.Dataset], spoil: Callable, method: str = "nonlocal") -> list[Trial]:
    """Return a trial for each clean input, damaged by one of the functions of `benchmarks.damage`."""
    trials = []
    for seed, clean in enumerate(inputs):
        values, observed = spoil(clean.values.astype(float), np.random.default_rng([seed, 99]))
        noisy = not np.array_equal(values, clean.values)
        trials.append(Trial(clean, ts.Dataset(values * observed, clean.kind), observed, method, noisy))
    return trials


def camera_pairs(corpus: Corpus) -> list[Trial]:
    """Return the real pairs that may be tuned on. The others are held back for the `noise` suite."""
    paths = sorted(corpus.folder.glob("real-noise/pairs/*_real.*")) if corpus.folder else []
    return [
        Trial(unit(ts.load(path.with_name(path.name.replace("_real.", "_mean.")))), unit(ts.load(path)))
        for path in paths
        if any(each in path.name for each in TUNED)
    ]


def noise_cases(corpus: Corpus) -> Cases:
    return {
        "Camera pairs": camera_pairs(corpus),
        "Clean": [Trial(each, each) for each in corpus.colour],
        "White": synthetic(corpus.colour, damage.noise(25 / 255)),
        "Correlated": synthetic(corpus.colour, damage.camera_noise),
        "With gaps": synthetic(corpus.grey, damage.noise(25 / 255, missing=0.5)),
        "Clip": synthetic(corpus.clip, damage.noise(25 / 255)),
        "Scan": synthetic(corpus.cube, damage.rician(0.05)),
        "Series": synthetic(corpus.series, damage.rician(0.05)),
    }


def denoising_cases(corpus: Corpus) -> Cases:
    sigmas = {"colour": 25 / 255, "grey": 25 / 255, "clip": 25 / 255, "cube": 0.05, "series": 0.05}
    cases = {name: synthetic(getattr(corpus, name), damage.noise(sigma)) for name, sigma in sigmas.items()}
    return {
        **{name.title(): trials for name, trials in cases.items()},
        "Photons": synthetic(corpus.grey, damage.photons(4)),
        "HOSVD": synthetic(corpus.grey, damage.noise(25 / 255), "nonlocal-hosvd"),
    }


def filling_cases(corpus: Corpus) -> Cases:
    return {
        "Entries": synthetic(corpus.colour, damage.entries(0.7)),
        "Pixels": synthetic(corpus.colour, damage.pixels(0.7)),
        "Strokes": synthetic(corpus.colour, damage.strokes),
        "Rows": synthetic(corpus.colour, damage.row_bands),
        "Clip": synthetic(corpus.clip, damage.pixels(0.7)),
        "Cube": synthetic(corpus.cube, damage.entries(0.8)),
        "Series": synthetic(corpus.series, damage.entries(0.5)),
    }


def motion_cases(corpus: Corpus) -> Cases:
    return {name: synthetic(corpus.footage, spoil) for name, spoil in HOLES.items()}


def model_cases(corpus: Corpus) -> Cases:
    jobs = {"entries": damage.entries(0.7), "strokes": damage.strokes, "noise": damage.noise(25 / 255)}
    cases = {
        f"{method}, {job}": synthetic(corpus.colour, spoil, method)
        for method in ("bcpf", "btc", "btrd")
        for job, spoil in jobs.items()
    }
    tensors = [ts.Dataset(cube.values) for cube in corpus.cube]
    return cases | {
        "btc, cube": synthetic(corpus.cube, damage.entries(0.8), "btc"),
        "btc, tensor": synthetic(tensors, damage.entries(0.5), "btc"),
    }


SUBJECTS = {
    "models": Subject("tensorstudio.models.tuned", model_cases),
    "noise": Subject("tensorstudio.patches.noise.tuned", noise_cases),
    "denoising": Subject("tensorstudio.patches.denoise.tuned", denoising_cases),
    "filling": Subject("tensorstudio.patches.fill.tuned", filling_cases),
    "motion": Subject("tensorstudio.patches.motion.tuned", motion_cases),
}


def parts(value: Any) -> dict[Any, Any]:
    """Return what a module or a container holds, by name or index."""
    if isinstance(value, ModuleType):
        return {name: part for name, part in vars(value).items() if name.isupper()}
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, tuple | list):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    return value if isinstance(value, dict) else {}


def numbers(value: Any, path: NumberPath = ()) -> Iterator[tuple[NumberPath, float]]:
    """Yield every number within `value`, with its path. Zeros are left out, since no factor moves them."""
    if type(value) in (int, float) and value:
        yield path, value
    for key, part in parts(value).items():
        yield from numbers(part, (*path, key))


def changed(value: Any, path: NumberPath, number: float) -> Any:
    """Return a copy of a container with `number` at `path`."""
    if not path:
        return number
    held = parts(value) | {path[0]: changed(parts(value)[path[0]], path[1:], number)}
    if is_dataclass(value) or hasattr(value, "_fields"):
        return type(value)(**held)
    return held if isinstance(value, dict) else type(value)(held.values())


def moves(number: float, factor: float) -> list[float]:
    """Return the number moved down and up. A whole number stays one, and moves by at least 1."""
    if isinstance(number, int):
        lower, higher = min(round(number / factor), number - 1), max(round(number * factor), number + 1)
        return [lower, higher] if lower else [higher]
    return [number / factor, number * factor]


def scores(cases: Cases) -> tuple[np.ndarray, float]:
    """Return each case's mean PSNR, and the seconds that all took."""
    start = perf_counter()
    means = np.array([np.mean([trial.score() for trial in trials]) for trials in cases.values()])
    return means, perf_counter() - start


def tune(module: ModuleType, cases: Cases, chosen: Sequence[tuple[NumberPath, float]], factor: float) -> None:
    """Print the scores as the numbers stand, and how each move changes them."""
    for trials in cases.values():
        trials[0].score()  # Loads the kernels.
    before, seconds = scores(cases)
    print_header("Number", "Value", *cases, "Mean", "Time")
    print_row(
        "As it stands, dB", "", *(f"{each:.2f}" for each in (*before, before.mean())), f"{seconds:.1f} s"
    )
    for (name, *within), number in chosen:
        for moved in moves(number, factor):
            label = ".".join(map(str, (name, *within))), f"{number:g} → {moved:.3g}"
            with patch.object(module, name, changed(getattr(module, name), tuple(within), moved)):
                try:
                    after, took = scores(cases)
                except (ValueError, IndexError) as error:  # Such as a quantile beyond 1.
                    print_row(*label, f"Out of range: {error}")
                    continue
            gains = after - before
            print_row(*label, *(f"{each:+.3f}" for each in (*gains, gains.mean())), f"×{took / seconds:.2f}")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tune", description=__doc__)
    parser.add_argument("subject", choices=SUBJECTS)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the numbers to move; all by default")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help=Corpus.__doc__)
    parser.add_argument("--only", default="", help="only the cases whose title holds this text")
    parser.add_argument("--factor", type=float, default=1.25, help="by which a number is moved")
    parser.add_argument("--list", action="store_true", help="list the numbers, and score nothing")
    arguments = parser.parse_args(argv)
    subject = SUBJECTS[arguments.subject]
    module = import_module(subject.module)
    named = {".".join(map(str, path)): (path, number) for path, number in numbers(module)}
    chosen = {}
    for name in arguments.names or ["*"]:
        if not (found := {key: named[key] for key in named if fnmatchcase(f"{key}.", f"{name}.*")}):
            parser.error(f"{arguments.subject} has no number {name}. See --list.")
        chosen |= found
    if arguments.list:
        print(*(f"{key} = {number:g}" for key, (_, number) in chosen.items()), sep="\n")
        return
    cases = subject.cases(Corpus(arguments.data))
    cases = {title: trials for title, trials in cases.items() if trials and arguments.only in title}
    if not cases:
        parser.error(f"No case's title holds {arguments.only!r}.")
    tune(module, cases, list(chosen.values()), arguments.factor)


if __name__ == "__main__":
    main()
