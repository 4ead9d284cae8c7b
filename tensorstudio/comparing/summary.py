"""A comparison's tables: every run, and the mean and SD of each method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensorstudio.comparing.ledger import Ledger
from tensorstudio.comparing.measures import SCORES, SECONDS, scored_on
from tensorstudio.comparing.tables import Column, Row, Table

_MEASURES = {column.key: replace(column, has_sd=True) for column in (*SCORES, SECONDS)}
_RESULTS = ("file", "method", "missing", "noise", "seed", *_MEASURES, "ranks", "noise_sigma", "settings")
_RESULTS += ("pattern", "noise_kind", "scored_on", "version", "error")


def results_table(ledger: Ledger) -> Table:
    """Return a row for each case that has been tried."""
    rows = [case.identity | dict(each) for case in ledger.cases if (each := ledger.outcome(case))]
    return Table([Column(key, key) for key in _RESULTS], rows)


def summary_table(results: Table, by_file: bool = False) -> Table:
    """Give the mean and sample SD over seeds and, unless `by_file`, over files. Failed runs are counted."""
    columns = [Column("missing", "Missing", "g"), Column("noise", "Noise", "g"), Column("method", "Method")]
    if by_file:
        columns.insert(0, Column("file", "File"))
    if any(row["settings"] for row in results.rows):
        columns.append(Column("settings", "Settings"))
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in results.rows:
        groups.setdefault(tuple(row[column.key] for column in columns), []).append(row)
    summary = [_summary_row(rows) for rows in groups.values()]
    columns += [*_MEASURES.values(), Column("runs", "Runs", "d")]
    if any(row["failed"] for row in summary):
        columns.append(Column("failed", "Failed", "d"))
    return Table(columns + scored_on(summary), summary)


def save_report(ledger: Ledger) -> Table:
    """Write all of a comparison's tables and figures to its folder, and return the summary."""
    from tensorstudio.comparing.figures import save_figures  # matplotlib is slow to import.

    results = results_table(ledger)
    results.save(ledger.folder / "results.csv", overwrite=True)
    summary = summary_table(results)
    for name, table in (("summary", summary), ("summary-by-file", summary_table(results, by_file=True))):
        for suffix in (".csv", ".md", ".tex"):
            table.save(ledger.folder / (name + suffix), overwrite=True)
    save_figures(ledger, summary)
    return summary


def _summary_row(rows: Sequence[Row]) -> Row:
    done = [row for row in rows if "error" not in row]
    summary = {"scored_on": None, **(done or rows)[0], "runs": len(done), "failed": len(rows) - len(done)}
    for key in _MEASURES:
        values = np.array([row[key] for row in done if row[key] is not None])
        summary[f"{key}_mean"] = float(values.mean()) if values.size else None
        has_sd = values.size > 1 and np.isfinite(values).all()
        summary[f"{key}_sd"] = float(values.std(ddof=1)) if has_sd else None
    return summary
