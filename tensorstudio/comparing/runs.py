"""A project's runs, set side by side."""

from collections.abc import Sequence
from dataclasses import replace

from tensorstudio.comparing.measures import SCORES, SECONDS, measures, scored_on
from tensorstudio.comparing.tables import Column, Row, Table, settings_text
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.data.result import Result
from tensorstudio.methods.table import METHODS
from tensorstudio.project.work import Scene, Trial


def runs_table(trials: Sequence[Trial], among: Sequence[Trial]) -> Table:
    """Tabulate `trials`, numbering each by its place in `among`."""
    rows = [_row(trial, among.index(trial) + 1) for trial in trials]
    texts = [Column(key, key.title()) for key in ("file", "method", "settings", "damage")]
    rest = [*SCORES, *scored_on(rows), Column("ranks", "Ranks"), replace(SECONDS, style=".1f")]
    return Table([Column("run", "Run", "d"), *texts, *rest], rows)


def method_title(result: Result) -> str:
    """Return the method's title, marked if the run was stopped."""
    title = METHODS[result.method].title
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


def with_comparable_bounds(trials: Sequence[Trial]) -> list[Trial]:
    """Return the most runs whose lower bounds can be compared: those with one fit of the same values."""

    def fitted(trial: Trial) -> list[tuple[tuple[int, ...], ...]]:
        return [(fit.start, fit.shape) for fit in trial.result.factorizations]

    whole = [trial for trial in trials if trial.result.reports and _has_one_bound(trial.result)]
    groups = [
        [other for other in whole if same_input(one, other) and fitted(one) == fitted(other)] for one in whole
    ]
    return max(groups, key=len, default=[])


def _has_one_bound(result: Result) -> bool:
    return result.reports[-1].lower_bound is not None and result.reports[-1].blocks == 1


def _row(trial: Trial, number: int) -> Row:
    result = trial.result
    settings = [settings_text(result.settings)]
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
    }
