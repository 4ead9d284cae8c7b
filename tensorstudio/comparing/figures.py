"""A comparison's figures, drawn with no display."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensorstudio.comparing.ledger import Case, Ledger
from tensorstudio.comparing.measures import SCORES, SECONDS, scored_on
from tensorstudio.comparing.tables import Row, Table, method_text, printable
from tensorstudio.data.dataset import Array
from tensorstudio.files import replacing
from tensorstudio.project.damage_plan import DamagePlan

# Okabe and Ito's colours, each with its own marker for printing in grey.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000", "#8c8c8c")
_MARKERS = "osD^vPX*<"
_PANELS = {column.key: column.title for column in (*SCORES, SECONDS) if column.key != "rrse"}
_MOST_FILES = 12  # Rows of pictures; a cohort's would be a figure that nobody can read.
# A name with $ in it is not mathematics, and journals refuse Type 3 fonts.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "font.size": 9, "pdf.fonttype": 42}


def save_figures(ledger: Ledger, summary: Table) -> None:
    """Write figure.png and figure.pdf, and for each kind of damage a sheet of pictures from seed 0."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A letter that the font lacks is drawn as a box.
        chart = _chart(summary.rows)
        for name in ("figure.png", "figure.pdf"):
            _save(chart, ledger.folder / name)
        for number, damage in enumerate(dict.fromkeys(case.damage for case in ledger.cases), 1):
            cases = [case for case in ledger.cases if case.damage == damage and case.recipe.seed == 0]
            _save(_sheet(ledger, cases), ledger.folder / f"pictures-{number}.png")


def _save(figure: Figure, path: Path) -> None:
    with replacing(path, True) as draft:
        figure.savefig(draft, format=path.suffix[1:], dpi=200)


def _chart(rows: Sequence[Row]) -> Figure:
    damages = list(dict.fromkeys((row["missing"], row["noise"]) for row in rows))
    methods: dict[str, list[Row]] = {}
    for row in rows:
        methods.setdefault(method_text(row["method"], row["settings"]), []).append(row)
    panels = [key for key in _PANELS if key != "ssim" or any(row["ssim_mean"] is not None for row in rows)]
    figure = Figure((len(panels) * max(3.2, 0.9 * len(damages) + 0.6), 3.8), layout="constrained")
    titles = [DamagePlan(missing=missing, noise=noise).title for missing, noise in damages]
    for key, axes in zip(panels, figure.subplots(1, len(panels)), strict=True):
        for number, (method, own) in enumerate(methods.items()):
            aside = (number - (len(methods) - 1) / 2) * min(0.1, 0.6 / len(methods))
            places = [damages.index((row["missing"], row["noise"])) + aside for row in own]
            mean, sd = (np.array([row[f"{key}_{part}"] for row in own], float) for part in ("mean", "sd"))
            colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
            axes.errorbar(places, mean, sd, fmt=marker, color=colour, capsize=2, label=method)
        axes.set_xticks(range(len(damages)), [title.replace(", ", "\n") for title in titles])
        axes.set(xlim=(-0.5, len(damages) - 0.5), ylabel=_PANELS[key])
        axes.grid(axis="y", color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_ylim(bottom=0)
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=min(len(methods), 6), frameon=False)
    title = "Mean ± SD over files and seeds"
    if scored_on(rows):
        title += "; with no damage added, on held-out values"
    if failed := sum(row["failed"] for row in rows):
        title += f"; failed runs left out: {failed}"
    figure.suptitle(title)
    return figure


def _sheet(ledger: Ledger, cases: Sequence[Case]) -> Figure:
    files = list(dict.fromkeys(case.file for case in cases))
    rows = [[case for case in cases if case.file == file] for file in files[:_MOST_FILES]]
    columns = len(rows[0]) + 2
    figure = Figure((1.9 * columns + 0.3, 2.2 * len(rows) + 0.4), layout="constrained")
    some = f", the first {len(rows)} of {len(files)} files" if len(rows) < len(files) else ""
    figure.suptitle(f"{cases[0].damage.title.capitalize()}, seed 0{some}")
    for row, cells in zip(rows, figure.subplots(len(rows), columns, squeeze=False), strict=True):
        outcomes = [ledger.outcome(case) or {} for case in row]
        previews = [ledger.previews(case) for case in row]
        original, damaged, _ = next((each for each in previews if each is not None), [None] * 3)
        _show(cells[0], original, "Original")
        _show(cells[1], damaged, "Damaged")
        name = printable(row[0].file)
        cells[0].set_ylabel(name if len(name) < 28 else "…" + name[-26:])
        for case, outcome, preview, cell in zip(row, outcomes, previews, cells[2:], strict=True):
            score = f"{outcome['psnr']:.2f} dB" if "psnr" in outcome else "failed"
            _show(cell, None if preview is None else preview[2], f"{case.method}\n{score}")
    return figure


def _show(cell: Axes, picture: Array | None, caption: str) -> None:
    if picture is not None:
        cell.imshow(picture)
    cell.set(xticks=[], yticks=[])
    cell.set_title(caption, fontsize=8)
    cell.spines[:].set_visible(False)
