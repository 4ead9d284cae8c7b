"""A comparison's tables: every run, and the mean and SD of each method."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorstudio.compare.ledger import Ledger
from tensorstudio.compare.tables import Column, Row, Table

_MEASURES = {"psnr": ("PSNR (dB)", ".2f"), "ssim": ("SSIM", ".4f"), "rrse": ("RRSE", ".4f")}
_MEASURES["seconds"] = ("Time (s)", ".2f")
_RESULTS = ("file", "method", "missing", "noise", "seed", *_MEASURES, "ranks", "noise_sigma", "settings")
_RESULTS += ("pattern", "noise_kind", "scored_on", "version", "error")


def results_table(ledger: Ledger) -> Table:
    rows = [case.identity | dict(each) for case in ledger.cases if (each := ledger.outcome(case))]
    return Table([Column(key, key) for key in _RESULTS], rows)


def summary_table(results: Table, by_file: bool = False) -> Table:
    """Give the mean and sample SD over seeds and, unless `by_file`, over files. Failed runs are counted."""
    columns = [Column("file", "File")] * by_file + [
        Column("missing", "Missing", "g"),
        Column("noise", "Noise", "g"),
        Column("method", "Method"),
        *[Column("settings", "Settings")] * any(row["settings"] for row in results.rows),
    ]
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in results.rows:
        groups.setdefault(tuple(row[column.key] for column in columns), []).append(row)
    summary = [_summary_row(rows) for rows in groups.values()]
    columns += [Column(key, title, style, spread=True) for key, (title, style) in _MEASURES.items()]
    columns += [Column("runs", "Runs", "d")]
    columns += [Column("failed", "Failed", "d")] * any(row["failed"] for row in summary)
    columns += [Column("scored_on", "Scored on")] * any(row["scored_on"] == "held-out" for row in summary)
    return Table(columns, summary)


def _summary_row(rows: Sequence[Row]) -> Row:
    done = [row for row in rows if "error" not in row]
    summary = {"scored_on": None, **(done or rows)[0], "runs": len(done), "failed": len(rows) - len(done)}
    for key in _MEASURES:
        values = np.array([row[key] for row in done if row[key] is not None])
        summary[f"{key}_mean"] = float(values.mean()) if values.size else None
        spread = values.size > 1 and np.isfinite(values).all()
        summary[f"{key}_sd"] = float(values.std(ddof=1)) if spread else None
    return summary
