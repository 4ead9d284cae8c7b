"""What is measured of a run, for the window's table and a comparison's alike."""

from collections.abc import Sequence
from typing import Any

from tensorstudio.comparing.tables import Column, Row, ranks_text
from tensorstudio.data.metrics import Scores
from tensorstudio.data.result import Result

SCORES = [Column("psnr", "PSNR (dB)", ".2f"), Column("ssim", "SSIM", ".4f"), Column("rrse", "RRSE", ".4f")]
SECONDS = Column("seconds", "Time (s)", ".2f")


def measures(result: Result, scores: Scores | None) -> dict[str, Any]:
    """Return a run's scores, time, ranks and noise level as part of a row."""
    return {column.key: getattr(scores, column.key, None) for column in SCORES} | {
        "seconds": result.seconds,
        "ranks": ranks_text(result.ranks),
        "noise_sigma": result.noise_sigma,
        "scored_on": scores and ("held-out" if scores.held_out else "clean"),
    }


def scored_on(rows: Sequence[Row]) -> list[Column]:
    """Return the column that tells held-out scores from the others, or none if no row has one."""
    return [Column("scored_on", "Scored on")] if any(row["scored_on"] == "held-out" for row in rows) else []
