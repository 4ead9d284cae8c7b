"""A comparison with no display: files by methods by damage by seeds."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, product
from pathlib import Path
from typing import Any

from tensorstudio import __version__
from tensorstudio.comparing.held_out import HeldOut
from tensorstudio.comparing.ledger import Case, Ledger
from tensorstudio.comparing.measures import measures
from tensorstudio.comparing.pictures import previews
from tensorstudio.data.damage import Damaged, apply_damage
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.metrics import score
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError, failure_text
from tensorstudio.files import load
from tensorstudio.methods.run import Run
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.work import Recipe

_WARM_UP_SIDE = 16  # Values along each axis: a rule of thumb, so that the run takes no time.


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """What to compare: every file with every recipe, every damage, and seeds 0 to `seeds` - 1."""

    files: Sequence[str]
    recipes: Sequence[Recipe]  # Only their methods and settings count.
    damages: Sequence[DamagePlan]
    seeds: int = 1
    denoise: bool | None = None
    load_options: Mapping[str, Any] = field(default_factory=dict)
    factors: str | None = None  # "npz" or "mat", to keep every model's factors.

    def cases(self, on_unreadable: Callable[[InputError], object]) -> list[Case]:
        """List the runs in the table's order. Every file is read, so that a change in it is noticed."""
        cases = []
        for path, label in zip(self.files, _labels(self.files), strict=True):
            try:
                digest = _digest(load(path, **self.load_options))
            except InputError as error:
                digest = ""
                on_unreadable(error)
            for damage, seed, recipe in product(self.damages, range(self.seeds), self.recipes):
                seeded = replace(recipe, seed=seed)
                cases.append(Case(path, label, digest, damage, seeded, self.denoise, __version__))
        return cases


class ExperimentRunner:
    """Runs the cases that a ledger still lacks. `drive` takes a Run to its end, given a title to show."""

    def __init__(self, experiment: Experiment, ledger: Ledger, drive: Callable[[Run, str], Result]) -> None:
        self._experiment, self._ledger, self._drive = experiment, ledger, drive
        self._warm: set[str] = set()
        # What failed or was cut short comes last, in case it is what brings the process down.
        self.pending = sorted(filter(self._is_pending, ledger.cases), key=lambda c: bool(ledger.outcome(c)))

    def _is_pending(self, case: Case) -> bool:
        outcome, form = self._ledger.outcome(case), self._experiment.factors
        if outcome is None or "error" in outcome:
            return True
        return bool(form and outcome["has_factors"] and not self._ledger.factors_path(case, form).exists())

    def carry_out(self) -> Iterator[tuple[Case, Mapping[str, Any]]]:
        """Yield each pending case with its outcome, once that is on disk."""
        for path, cases in groupby(self.pending, lambda case: case.path):
            data = None
            for case in cases:
                if not self._ledger.outcome(case):
                    self._ledger.record(case, {"error": "The run was interrupted."})
                try:
                    data = data or load(path, **self._experiment.load_options)
                    damaged = apply_damage(data, case.damage.steps(data, case.recipe.seed))
                    result, outcome = self._run(case, damaged)
                except Exception as error:
                    outcome = {"error": failure_text(error)}
                else:  # A failure to write ends the whole comparison: the next run would be lost too.
                    self._keep_extras(case, damaged, result)
                self._ledger.record(case, outcome)
                yield case, outcome

    def _run(self, case: Case, damaged: Damaged) -> tuple[Result, dict[str, Any]]:
        if _digest(damaged.source) != case.data:
            raise InputError(f"{case.path} changed during the comparison. Run the command again.")
        recipe = replace(case.recipe, denoise=case.damage.denoises(damaged, case.denoise))
        self._warm_up(recipe, damaged)
        if case.damage.is_random:
            result = self._drive(recipe.start(damaged), case.title)
            scores = score(damaged.source, result.values)
        else:
            held_out = HeldOut(recipe, damaged)
            result = self._drive(held_out.run, case.title)
            scores = held_out.scores()
        return result, measures(result, scores) | {"has_factors": bool(result.factorizations)}

    def _warm_up(self, recipe: Recipe, damaged: Damaged) -> None:
        """Run on a corner first, so that loading a method's code is not timed as its first run."""
        if recipe.method not in self._warm:
            self._warm.add(recipe.method)
            corner = (slice(_WARM_UP_SIDE),) * min(3, damaged.values.ndim)
            with suppress(Exception):  # Only the real run's failures count.
                list(recipe.start(damaged.cropped(corner)))

    def _keep_extras(self, case: Case, damaged: Damaged, result: Result) -> None:
        if case.recipe.seed == 0:
            self._ledger.keep_previews(case, previews(damaged, result.values))
        if (form := self._experiment.factors) and result.factorizations:
            path = self._ledger.factors_path(case, form)
            path.parent.mkdir(exist_ok=True)
            save_factors(path, result, overwrite=True)


def _digest(data: Dataset) -> str:
    digest = hashlib.sha256(repr((data.shape, data.axes, data.bits, data.depth)).encode())
    digest.update(data.values.data)
    return digest.hexdigest()


def _labels(files: Sequence[str]) -> list[str]:
    """Name each file by as many of its path's last parts as tell it from the others."""
    paths = [Path(file).absolute().parts for file in files]
    labels = []
    for file, path in zip(files, paths, strict=True):
        for count in range(1, len(path) + 1):
            if sum(other[-count:] == path[-count:] for other in paths) == 1:
                labels.append(Path(*path[-count:]).as_posix())
                break
        else:
            raise InputError(f"{file} is given twice. Give each file once.")
    return labels
