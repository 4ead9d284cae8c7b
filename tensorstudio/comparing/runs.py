"""A project's runs, set side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensorstudio.comparing.measures import SECONDS, measures, scored_on, scores_for
from tensorstudio.comparing.tables import Column, Row, Table, settings_text
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.data.result import Result
from tensorstudio.methods.table import find_method
from tensorstudio.project.work import Recipe, Scene, Trial

_EVERY_RANK_TO, _RANKS_BEYOND = 6, 4  # True ranks in a class are small; and ten runs fill the window.
_SWEPT_SEEDS = 5


def runs_table(trials: Sequence[Trial], among: Sequence[Trial]) -> Table:
    """Tabulate `trials`, numbering each by its place in `among`. An empty column is left out."""
    rows = [_row(trial, among.index(trial) + 1) for trial in trials]
    texts = [Column(key, key.title()) for key in ("file", "method", "settings", "damage")]
    measured = [Column("outcome", "Outcome"), *scores_for(rows), *scored_on(rows), Column("ranks", "Ranks")]
    measured += [Column("lower_bound", "Bound", ".0f"), Column("converged", "Converged", "s")]
    applying = [each for each in measured if any(row[each.key] not in (None, "") for row in rows)]
    notes = ["‡ A rank stayed at its starting limit."] * any(row["marks"] for row in rows)
    return Table([Column("run", "Run", "d"), *texts, *applying, replace(SECONDS, style=".1f")], rows, notes)


def method_title(result: Result) -> str:
    """Return the method's title and variant, marked if the run was stopped."""
    title = find_method(result.method, result.data.kind).caption(result.settings)
    return title if result.finished else f"{title} (stopped)"


def damage_text(scene: Scene) -> str:
    """Describe a scene's damage, as in "70% entries, noise 0.1, 2 edits"."""
    parts = []
    for step in scene.random_damage:
        if isinstance(step, RandomGaps):
            parts.append(f"{100 * step.share:.3g}% {step.pattern}")
        else:
            parts.append(f"{'noise' if step.kind == 'gaussian' else step.kind} {step.level:.3g}")
    if seeds := {step.seed for step in scene.random_damage} - {0}:
        parts.append("seed " + "/".join(map(str, sorted(seeds))))
    if edits := len(scene.with_roi(None).damage) - len(scene.random_damage):
        parts.append("1 edit" if edits == 1 else f"{edits} edits")
    return ", ".join(parts) or "none"


def same_input(one: Trial, other: Trial) -> bool:
    """Return True if two runs had the same data and the same damage."""
    return one.scene.data is other.scene.data and one.scene.damage == other.scene.damage


def differences(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Return, for each run, its choices in which the runs of its method and variant are not all alike."""

    def choices(trial: Trial) -> dict[str, Any]:
        result = trial.result
        described = find_method(result.method, result.data.kind).solver.settings_type.described()
        defaults = {name: setting.default for name, setting in described.items()}
        return defaults | dict(result.settings) | {"denoise": result.denoise, "seed": result.seed}

    def differing(trial: Trial) -> dict[str, Any]:
        own = choices(trial)
        kin = [choices(each) for each in trials if method_title(each.result) == method_title(trial.result)]
        names = dict.fromkeys(name for each in kin for name in each if each[name] != own.get(name))
        return {name: "auto" if own.get(name) is None else own[name] for name in names}

    return list(map(differing, trials))


def with_comparable_bounds(trials: Sequence[Trial]) -> list[Trial]:
    """Return the most runs whose lower bounds can be compared: those that fit the same blocks of values."""

    def fitted(trial: Trial) -> list[tuple[tuple[int, ...], ...]]:
        return [(fit.start, fit.shape) for fit in trial.result.factorizations]

    whole = [trial for trial in trials if trial.result.lower_bound is not None]
    groups = [
        [other for other in whole if same_input(one, other) and fitted(one) == fitted(other)] for one in whole
    ]
    return max(groups, key=len, default=[])


def over_ranks(recipe: Recipe, top: int) -> list[Recipe]:
    """Return a model's recipe with starting ranks from 1 to `top`."""
    low = min(top, _EVERY_RANK_TO)
    ranks = np.union1d(range(1, low), np.geomspace(low, top, _RANKS_BEYOND + 1).round())
    return [replace(recipe, settings={**recipe.settings, "max_rank": int(rank)}) for rank in ranks]


def over_seeds(recipe: Recipe) -> list[Recipe]:
    """Return a recipe with its own seed and the next few."""
    return [replace(recipe, seed=recipe.seed + more) for more in range(_SWEPT_SEEDS)]


def _row(trial: Trial, number: int) -> Row:
    result = trial.result
    settings = [settings_text({name: each for name, each in result.settings.items() if name != "published"})]
    if result.denoise:
        settings.append("denoise in a mask" if trial.scene.roi else "denoise")
    if result.seed:
        settings.append(f"seed={result.seed}")
    return measures(result, trial.scores) | {
        "run": number,
        "file": trial.scene.data.name,
        "method": method_title(result),
        "settings": ", ".join(filter(None, settings)) or "default",
        "damage": damage_text(trial.scene),
        "outcome": None if trial.scene.clean else result.account,
        "marks": {"ranks": "‡"} if result.limited else {},
    }
