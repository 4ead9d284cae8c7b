"""What is measured of a run, for the window's table and a comparison's alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from tensorstudio.comparing.tables import Column, Row, method_text, ranks_text
from tensorstudio.data.metrics import Scores, headline, lead_score
from tensorstudio.data.result import Result
from tensorstudio.methods.table import Ability, find_method

SCORES = [Column("psnr", "PSNR (dB)", ".2f"), Column("ssim", "SSIM", ".4f"), Column("rrse", "RRSE", ".4f")]
SECONDS = Column("seconds", "Time (s)", ".2f")
MEASURES = {column.key: column for column in (*SCORES, SECONDS)}
HIGHER_IS_BETTER = ("psnr", "ssim")
# A record's keys, which are the columns of results.csv. New ones go at the end.
FIELDS: tuple[str, ...] = (
    "file",
    "method",
    "missing",
    "noise",
    "seed",
    *MEASURES,
    "ranks",
    "noise_sigma",
    "settings",
)
FIELDS += ("pattern", "noise_kind", "scored_on", "version", "error", "name", "variant", "lower_bound")
FIELDS += ("converged", "rank_at_limit", "kind", "cores", "run", "traceback")


def measures(result: Result, scores: Scores | None) -> dict[str, Any]:
    """Return a run's scores, time, ranks, noise level and convergence as part of a row."""
    method = find_method(result.method, result.data.kind)
    return {column.key: getattr(scores, column.key, None) for column in SCORES} | {
        "seconds": result.seconds,
        "ranks": ranks_text(result.ranks),
        "noise_sigma": result.noise_sigma,
        "scored_on": scores and ("held-out" if scores.held_out else "clean"),
        "variant": method.variant(result.settings),
        "lower_bound": result.lower_bound,
        "converged": result.converged if method.can(Ability.FACTORS) else None,  # No other tests for it.
        "rank_at_limit": bool(result.limited) if result.ranks else None,
        "kind": result.data.kind,
    }


def as_record(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return all of `FIELDS` and no more, with None for what a run, or an earlier release, does not have."""
    record: dict[str, Any] = {key: values.get(key) for key in FIELDS}
    return record | {"name": record["name"] or method_text(record["method"], record["settings"])}


def scores_for(rows: Sequence[Row]) -> list[Column]:
    """Return the scores worth showing, the leading one first: PSNR means nothing for a plain tensor."""
    leads = {lead_score(row["kind"]) for row in rows}
    keys = ["rrse"] * ("rrse" in leads) + ["psnr", "ssim", "rrse"] * ("psnr" in leads)
    first, *others = dict.fromkeys(keys or ["psnr"])
    return [MEASURES[first], *(MEASURES[key] for key in others if any(r[key] is not None for r in rows))]


def score_text(row: Row) -> str:
    """Write a run's leading score for a caption or a line."""
    return "failed" if row["error"] else headline(row["kind"], row["psnr"], row["rrse"], 2)


def scored_on(rows: Sequence[Row]) -> list[Column]:
    """Return the column that tells held-out scores from the others, or none if no row has one."""
    return [Column("scored_on", "Scored on")] if any(row["scored_on"] == "held-out" for row in rows) else []
