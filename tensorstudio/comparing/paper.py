"""A comparison's tables, as a paper prints them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tensorstudio.comparing import statistics
from tensorstudio.comparing.measures import HIGHER_IS_BETTER, MEASURES, SECONDS, scored_on, scores_for
from tensorstudio.comparing.statistics import by_damage, by_name, grouped, mean_and_sd
from tensorstudio.comparing.tables import Column, Row, Table
from tensorstudio.errors import InputError

_FAILED, _UNCONVERGED, _LIMITED = "†", "*", "‡"
_MARKS = {
    _UNCONVERGED: "Some runs ended at their limit of iterations, before converging.",
    _LIMITED: "In some runs a rank stayed at its starting limit.",
    _FAILED: "Some runs failed or were not made, so the mean is over fewer inputs.",
}
_NAME = Column("name", "Method")


def measure(key: str) -> Column:
    """Return the column of a measure that a user has named."""
    if key not in MEASURES:
        raise InputError(f"There is no score {key!r}. Choose {', '.join(MEASURES)}.")
    return MEASURES[key]


def chosen_baseline(wanted: str | None, methods: Mapping[str, str]) -> str:
    """Return the name of the method to subtract, by default the first. `methods` has each by its name."""
    matches = [name for name, method in methods.items() if wanted in (None, method)]
    if wanted is not None and wanted in methods:
        return wanted
    if len(matches) == 1 or (matches and wanted is None):
        return matches[0]
    raise InputError(f"The baseline cannot be {wanted!r}: give one of {'; '.join(methods)}.")


def methods_by_damage(rows: Sequence[Row], measures: Sequence[Column]) -> Table:
    """Give each method's means for each damage. The best, as printed, of those with no failure is bold."""
    lines: dict[str, dict[str, Any]] = {
        name: {"name": name, "bold": [], "marks": {}} for name in by_name(rows)
    }
    columns = [_NAME]
    measures = [_fitted(each, rows) for each in measures]
    for damage, runs in by_damage(rows).items():
        for each in measures:
            columns.append(column := replace(each, key=f"{damage} {each.key}", group=damage.capitalize()))
            printed, inputs = {}, len(grouped(runs, "file", "seed"))
            for name, own in by_name(runs).items():
                lines[name][column.key] = mean = mean_and_sd(own, each.key)[0]
                lines[name]["marks"][column.key] = _marks(own, inputs) if each is measures[0] else ""
                # A time that was taken elsewhere is no rival.
                if mean is not None and len(own) == inputs and all(_counts(row, each.key) for row in own):
                    printed[name] = float(format(mean, each.style))
            best = (max if each.key in HIGHER_IS_BETTER else min)(printed.values(), default=None)
            for name in (name for name, value in printed.items() if value == best and len(lines) > 1):
                lines[name]["bold"].append(column.key)
    used = "".join(mark for line in lines.values() for mark in line["marks"].values())
    notes = [f"Mean over {_extent(rows)}" + ("; the best is in bold." if len(lines) > 1 else ".")]
    notes += [*_conditions(rows), *_legend(rows), *(_timing(rows) if SECONDS in measures else ())]
    notes += [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in used]
    return Table(columns, list(lines.values()), notes)


def paired_differences(rows: Sequence[Row], baseline: str, score: Column) -> Table:
    """Give each other method's score less the baseline's, with its interval, for each damage."""
    unit, lines = statistics.unit_of(rows), []
    sign, style = 1 if score.key in HIGHER_IS_BETTER else -1, "+" + _fitted(score, rows).style
    for damage, runs in by_damage(rows).items():
        methods = by_name(runs)
        for name, own in methods.items():
            if name != baseline:
                found = statistics.paired_difference(own, methods.get(baseline, []), score.key, unit)
                mean, low, high = (_signed(each, style) for each in found[:3])
                better = sum(sign * each > 0 for each in found.units)
                lines.append(
                    {"damage": damage.capitalize(), "name": name, "baseline": baseline, "score": score.key}
                    | {"difference": found.mean, "low": found.low, "high": found.high}
                    | {"better": better, "pairs": len(found.units), "mean": mean}
                    | {
                        "interval": low and f"[{low}, {high}]",
                        "wins": mean and f"{better} of {len(found.units)}",
                    }
                    | {"bold": ["mean"] if (found.low or 0) * (found.high or 0) > 0 else []}
                )
    level = f"{statistics.CONFIDENCE:.0%}"
    shown = {"mean": f"Δ {score.title}", "interval": f"{level} interval", "wins": "Better on"}
    stored = ("baseline", "score", "difference", "low", "high", "better", "pairs")
    columns = [Column("damage", "Damage"), _NAME, *(Column(key, "") for key in stored)]
    columns += [Column(key, title, "s", stored=False) for key, title in shown.items()]
    averaged = ", each averaged over its seeds" if unit == "file" and len(grouped(rows, "seed")) > 1 else ""
    notes = [
        f"Each method minus {baseline}, on the same inputs; {'higher' if sign > 0 else 'lower'} is better.",
        f"Paired t interval over {unit}s{averaged}; bold if it excludes 0.",
        *_legend(rows),
    ]
    return Table(columns, lines, notes + ["Failed runs are left out."] * any(row["error"] for row in rows))


def summary_table(rows: Sequence[Row], by_file: bool = False) -> Table:
    """Give the mean and sample SD over seeds and, unless `by_file`, over files. Failed runs are counted."""
    columns = [Column("file", "File")] * by_file + [Column("missing", "Missing", "g")]
    columns += [Column("noise", "Noise", "g"), Column("method", ""), Column("settings", ""), _NAME]
    lines = []
    for own in grouped(rows, *(column.key for column in columns)).values():
        done = [row for row in own if not row["error"]]
        lines.append({**(done or own)[0], "runs": len(done), "failed": len(own) - len(done)})
        for key in MEASURES:
            lines[-1][f"{key}_mean"], lines[-1][f"{key}_sd"] = mean_and_sd(done, key)
    shown = {each.key: each for each in (*scores_for(rows), SECONDS)}
    hidden = [replace(each, title="") for key, each in MEASURES.items() if key not in shown]
    columns += [replace(each, has_sd=True) for each in (*shown.values(), *hidden)]
    columns += [Column("runs", "Runs", "d")] + [Column("failed", "Failed", "d")] * any(
        line["failed"] for line in lines
    )
    over = "seeds" if by_file else "files and seeds"
    return Table(
        columns + scored_on(lines), lines, [f"Mean ± SD over {over}.", *_legend(rows), *_timing(rows)]
    )


def _counts(row: Row, key: str) -> bool:
    return not row["error"] and (key != SECONDS.key or row["cores"] is not None)


def _marks(rows: Sequence[Row], inputs: int) -> str:
    applies = {
        _UNCONVERGED: any(row["converged"] is False for row in rows),
        _LIMITED: any(row["rank_at_limit"] for row in rows),
        _FAILED: sum(not row["error"] for row in rows) < inputs,
    }
    return "".join(mark for mark, so in applies.items() if so)


def _fitted(column: Column, rows: Sequence[Row]) -> Column:
    """Give RRSE enough decimals for three digits of its least mean."""
    means = [mean_and_sd(own, "rrse")[0] for own in grouped(rows, "name", "missing", "noise").values()]
    least = min((mean for mean in means if mean and mean < 1), default=1)
    decimals = min(8, max(4, 2 - math.floor(math.log10(least))))
    return replace(column, style=f".{decimals}f") if column.key == "rrse" else column


def _signed(value: float | None, style: str) -> str | None:
    return None if value is None else format(value, style).replace("-", "−").replace("inf", "∞")


def _extent(rows: Sequence[Row]) -> str:
    kinds = {row["kind"] for row in rows}
    words = {"image": "picture", "video": "clip", "volume": "scan", "tensor": "tensor"}
    word = words.get(kinds.pop(), "file") if len(kinds) == 1 else "file"
    counts = {word: len(grouped(rows, "file")), "seed": len(grouped(rows, "seed"))}
    return " and ".join(f"{count} {each}{'s' * (count != 1)}" for each, count in counts.items())


def _conditions(rows: Sequence[Row]) -> Iterator[str]:
    if gaps := next((row["pattern"] for row in rows if row["missing"]), None):
        yield f"Missing: random {gaps}."
    if noise := next((row["noise_kind"] for row in rows if row["noise"]), None):
        yield f"Noise: {noise}, as a share of the value range."
    if scored_on(rows):
        yield "With no damage added, the scores are on held-out values."


def _legend(rows: Sequence[Row]) -> Iterator[str]:
    """Say what ran, wherever a method's name leaves out its variant or a setting."""
    for name, (row, *_) in by_name(rows).items():
        settings = [each for each in (row["settings"] or "").split(", ") if each != "published=True"]
        details = list(filter(None, (row["variant"], *settings)))
        if not all(each in name for each in details):
            yield f"{name}: {', '.join([row['method'], *details])}."


def _timing(rows: Sequence[Row]) -> Iterator[str]:
    timed = [row for row in rows if row["seconds"] is not None]
    cores = sorted({row["cores"] for row in timed} - {None})
    if len(cores) > 1:
        yield f"Times cannot be compared: some runs had {cores[0]} and some {cores[-1]} cores."
    elif cores:
        yield f"Each run had {'one core' if cores == [1] else f'{cores[0]} cores'}."
    if cores and (others := by_name([row for row in timed if row["cores"] is None])):
        yield f"Timed elsewhere: {', '.join(others)}."
