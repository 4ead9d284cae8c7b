"""A comparison's figures, drawn with no display."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from tensorstudio.comparing import statistics
from tensorstudio.comparing.bench import MOST_PICTURED
from tensorstudio.comparing.inset import InsetLike, inset_box
from tensorstudio.comparing.measures import SECONDS, score_text, scored_on
from tensorstudio.comparing.plate import COLOURS, Plate, styled
from tensorstudio.comparing.statistics import by_damage, by_name, grouped, mean_and_sd
from tensorstudio.comparing.tables import Column, Row, printable
from tensorstudio.data.dataset import Array

_MARKERS = "osD^vPX*<"  # One more than the colours, for printing in grey.
_CELL = 1.6  # Inches: the width of a picture.
_INSET_SHARE = 0.42  # Of the picture's shorter side.
_FRAME = "#ffd400"


@styled()
def chart(rows: Sequence[Row], score: Column, baseline: str) -> Plate:
    """Draw each method's mean score, its paired difference from the baseline, and its time, by damage."""
    damages, names, unit = by_damage(rows), list(by_name(rows)), statistics.unit_of(rows)
    count = 2 + (len(names) > 1)
    figure = Plate((count * max(3.0, 0.85 * len(damages) + 0.6), 3.3), layout="constrained")
    means, *paired, times = panels = figure.subplots(1, count)
    for number, name in enumerate(names):
        style: Any = {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
        style |= {"markersize": 5, "linewidth": 1.2}
        cells = [by_name(runs) for runs in damages.values()]
        for axes, key in ((means, score.key), (times, SECONDS.key)):
            heights = np.array([mean_and_sd(cell.get(name, []), key)[0] for cell in cells], float)
            axes.plot(heights, label=printable(name), linestyle="-" if _is_series(rows) else "", **style)
        if paired and name != baseline:
            found = [
                statistics.paired_difference(cell.get(name, []), cell.get(baseline, []), score.key, unit)
                for cell in cells
            ]
            mean, low, _ = np.array([each[:3] for each in found], float).T
            places = np.arange(len(cells)) + (number - (len(names) - 1) / 2) * min(0.12, 0.6 / len(names))
            paired[0].errorbar(places, mean, mean - low, linestyle="", capsize=2, **style)
    means.set(ylabel=score.title, title="Mean" + "; held out if undamaged" * bool(scored_on(rows)))
    times.set(ylabel=SECONDS.title, title="Mean time")
    if any(row["seconds"] for row in rows):
        times.set_yscale("log")
        times.yaxis.set_major_formatter("{x:g}")
        wide = np.ptp(np.log10(times.get_ylim())) > 1.3
        times.yaxis.set_minor_formatter(lambda x, _: "" if wide or f"{x:e}"[0] not in "235" else f"{x:g}")
    for axes in paired:
        axes.axhline(0, color=COLOURS[names.index(baseline) % len(COLOURS)], linewidth=1, linestyle="--")
        title = f"Paired difference, {statistics.CONFIDENCE:.0%} interval"
        axes.set(ylabel=_wrapped(f"{score.title} minus {baseline}", 38), title=title)
    for axes in panels:
        axes.set_xticks(range(len(damages)), [_wrapped(each.replace(", ", " "), 9) for each in damages])
        axes.set_xlim(-0.5, len(damages) - 0.5)
        axes.grid(axis="y", color="0.9")
    failed = sum(bool(row["error"]) for row in rows)
    caveat = f"Failed runs left out: {failed}" if failed else None
    labels, across = [printable(name) for name in names], figure.get_figwidth() * 72 / 5.5
    columns = max(1, min(len(names), int(across // (max(map(len, labels)) + 8))))
    figure.legend(means.lines, labels, loc="outside lower center", ncols=columns, frameon=False, title=caveat)
    return figure


def _is_series(rows: Sequence[Row]) -> bool:
    """Return True if only one amount of damage varies, and in order, so that lines may join the points."""
    amounts = list(grouped(rows, "missing", "noise"))
    one_varies = 1 in (len(grouped(rows, "missing")), len(grouped(rows, "noise")))
    return one_varies and amounts in (sorted(amounts), sorted(amounts, reverse=True))


@styled()
def sheet(
    title: str, rows: Sequence[Row], previews: Callable[[Row], Array | None], inset: InsetLike
) -> Plate:
    """Draw a row of pictures for each file: the original, the input, and each method's result at seed 0."""
    files, names = grouped([row for row in rows if row["seed"] == 0], "file"), list(by_name(rows))
    lines = [{row["name"]: (row, previews(row)) for row in own} for own in [*files.values()][:MOST_PICTURED]]
    firsts = [next((each for _, each in line.values() if each is not None), None) for line in lines]
    shapes = [
        0.5 if each is None else float(np.clip(each.shape[1] / each.shape[2], 0.3, 2)) for each in firsts
    ]
    size = _CELL * (len(names) + 2) + 0.3, sum(_CELL * shape + 0.2 for shape in shapes) + 0.65
    figure = Plate(size, layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    some = f", the first {len(lines)} of {len(files)} files" if len(lines) < len(files) else ""
    figure.suptitle(f"{title.capitalize()}, seed 0{some}")
    grid = figure.subplots(len(lines), len(names) + 2, squeeze=False, height_ratios=shapes)
    for (file,), line, first, cells in zip(files, lines, firsts, grid, strict=False):
        box = inset_box(first[0], inset) if inset and first is not None else None
        for place in (0, 1):
            _show(cells[place], None if first is None else first[place], box)
        name = printable(file)
        cells[0].set_ylabel(name if len(name) < 19 else "…" + name[-17:], fontsize=8)
        for name, cell in zip(names, cells[2:], strict=True):
            row, pictures = line.get(name, (None, None))
            _show(cell, None if pictures is None else pictures[2], box)
            cell.set_xlabel(score_text(row) if row else "", fontsize=8, labelpad=2)
    for name, cell in zip(["Original", "Damaged", *names], grid[0], strict=True):
        cell.set_title(_wrapped(name, 24), fontsize=8)
    return figure


def _show(cell: Axes, picture: Array | None, box: tuple[int, int, int] | None) -> None:
    cell.set(xticks=[], yticks=[])
    cell.spines[:].set_visible(False)
    if picture is None:
        return
    height, width = picture.shape[:2]
    cell.imshow(picture, aspect="equal" if 0.3 <= height / width <= 2 else "auto")
    if box:
        top, left, side = box
        cell.add_patch(
            Rectangle((left - 0.5, top - 0.5), side, side, fill=False, color=_FRAME, linewidth=0.8)
        )
        across, up = (_INSET_SHARE * min(height, width) / each for each in (width, height))
        x = (1 - across) * (2 * left + side < width)  # At the foot, on the far side from what it shows.
        zoomed = cell.inset_axes((x, 0, across, up), xticks=[], yticks=[])
        zoomed.imshow(picture[top : top + side, left : left + side], interpolation="nearest")
        zoomed.spines[:].set(color=_FRAME, linewidth=1, visible=True)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width)
