"""A project's runs, set side by side."""

from collections.abc import Sequence

from tensorstudio.compare.tables import Column, Row, Table, ranks_text, settings_text
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.data.result import Result
from tensorstudio.methods.table import METHODS
from tensorstudio.project.work import Scene, Trial


def runs_table(trials: Sequence[Trial], among: Sequence[Trial]) -> Table:
    """Tabulate `trials`, each under its number `among` all of them."""
    rows = [_row(trial, among.index(trial) + 1) for trial in trials]
    columns = [
        Column("run", "Run", "d"),
        Column("file", "File"),
        Column("method", "Method"),
        Column("settings", "Settings"),
        Column("damage", "Damage"),
        Column("psnr", "PSNR (dB)", ".2f"),
        Column("ssim", "SSIM", ".4f"),
        Column("rrse", "RRSE", ".4f"),
        *[Column("scored_on", "Scored on")] * any(row["scored_on"] == "held-out" for row in rows),
        Column("ranks", "Ranks"),
        Column("seconds", "Time (s)", ".1f"),
    ]
    return Table(columns, rows)


def method_title(result: Result) -> str:
    title = METHODS[result.method].title
    return title if result.finished else f"{title} (stopped)"


def damage_text(scene: Scene) -> str:
    parts = []
    for step in scene.random_damage:
        if isinstance(step, RandomGaps):
            parts.append(f"{100 * step.share:.3g}% {step.pattern}")
        elif isinstance(step, RandomNoise):
            parts.append(f"{'noise' if step.kind == 'gaussian' else step.kind} {step.level:.3g}")
    seeds = {step.seed for step in scene.damage if isinstance(step, RandomGaps | RandomNoise)}
    if seeds := seeds - {0}:
        parts.append("seed " + "/".join(map(str, sorted(seeds))))
    if edits := len(scene.with_roi(None).damage) - len(scene.random_damage):
        parts.append("1 edit" if edits == 1 else f"{edits} edits")
    return ", ".join(parts) or "none"


def same_input(one: Trial, other: Trial) -> bool:
    return one.scene.data is other.scene.data and one.scene.damage == other.scene.damage


def with_comparable_bounds(trials: Sequence[Trial]) -> list[Trial]:
    """Return the largest group whose bounds are on the evidence of the very same values, each in one fit."""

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
    result, scores = trial.result, trial.scores
    settings = [
        settings_text(result.settings),
        ("denoise in a mask" if trial.scene.roi else "denoise") if result.denoise else "",
        f"seed={result.seed}" * bool(result.seed),
    ]
    return {
        "run": number,
        "file": trial.scene.data.name,
        "method": method_title(result),
        "settings": ", ".join(filter(None, settings)) or "default",
        "damage": damage_text(trial.scene),
        "psnr": scores and scores.psnr,
        "ssim": scores and scores.ssim,
        "rrse": scores and scores.rrse,
        "scored_on": scores and ("held-out" if scores.held_out else "clean"),
        "ranks": ranks_text(result.ranks),
        "seconds": result.seconds,
    }
