"""What a notebook shows for a Dataset and a Result: pictures, curves and a line or two."""

import html
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tensorstudio.comparing.plate import COLOURS, Plate, styled
from tensorstudio.comparing.tables import printable, ranks_text, settings_text
from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.data.pictures import middle_plane, pixel_size
from tensorstudio.data.result import Result, percent
from tensorstudio.methods.table import find_method

_HEIGHT = 2.6  # Inches, of a panel.
_LONGEST = 1024  # Pixels of a picture that are drawn, at most.
_FRAMES = 4
_RANKS = "Ranks"
_GAP = (1.0, 0.0, 1.0)  # Magenta, which data seldom has.


@styled()
def dataset_html(data: Dataset) -> str:
    """Return what a dataset is, over a few of its planes. Gaps are magenta."""
    views = list(_views(data))
    figure = Plate((_HEIGHT * 1.15 * len(views), _HEIGHT), layout="constrained")
    for (title, plane, aspect), axes in zip(
        views, figure.subplots(1, len(views), squeeze=False)[0], strict=True
    ):
        _draw(axes, data, plane, aspect)
        axes.set_title(title)
    low, high = data.limits
    gaps = 1 - np.count_nonzero(np.isfinite(data.values)) / data.values.size
    facts = [f"{data.kind} of {ranks_text(data.shape)}", f"range {low:.4g} to {high:.4g}"]
    facts += [f"{data.fps:.4g} frames a second"] if data.fps else []
    facts += [f"{percent(gaps)} missing (magenta)"] if gaps else []
    return _card(data.name or "Dataset", ", ".join(facts), figure)


@styled()
def result_html(result: Result) -> str:
    """Return what a run did, over its estimate and the curves that its method has."""
    curves, views = list(_curves(result)), list(_views(result.data))
    figure = Plate((_HEIGHT * 1.1 * (1 + len(curves)), _HEIGHT), layout="constrained")
    first, *others = figure.subplots(1, 1 + len(curves), squeeze=False)[0]
    title, plane, aspect = views[len(views) // 2]
    _draw(first, result.data, plane, aspect)
    first.set_title(", ".join(filter(None, ("Estimate", title))))
    for (title, iterations, heights), axes in zip(curves, others, strict=True):
        axes.set_prop_cycle(color=COLOURS)
        axes.plot(iterations, heights)
        axes.set(title=title, xlabel="iteration")
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1 if title == _RANKS else 3))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    settings = {name: value for name, value in result.settings.items() if name != "published"}
    facts = [settings_text(settings), result.ranks and f"rank {ranks_text(result.ranks)}", result.account]
    facts += [f"{result.seconds:.1f} s", "" if result.finished else "stopped"]
    caption = find_method(result.method, result.data.kind).caption(result.settings)
    return _card(caption, ", ".join(map(str, filter(None, facts))), figure)


def _card(title: str, facts: str, figure: Plate) -> str:
    return f"<p><b>{html.escape(printable(title))}</b>: {html.escape(printable(facts))}</p>{figure.html()}"


def _views(data: Dataset) -> Iterator[tuple[str, Array, float | None]]:
    """Yield a title, a plane, and a pixel's height over its width if the axes are those of space."""
    values = data.values
    if data.kind == "video":
        for frame in np.unique(np.linspace(0, len(values) - 1, _FRAMES).astype(int)):
            yield f"frame {frame}", values[frame], 1
    elif data.kind == "image":
        yield "", values, 1
    elif values.ndim < 3:
        yield "", values, None
    else:
        for axes in ((1, 2), (0, 1), (0, 2)):
            across, down = pixel_size(data, axes)
            title = f"axes {axes[0]} and {axes[1]}, middle slice"
            yield title, middle_plane(data, values, axes), down / across if data.kind == "volume" else None


def _draw(axes: Axes, data: Dataset, plane: Array, aspect: float | None) -> None:
    if plane.ndim == 1:
        axes.plot(plane, color=COLOURS[0])
        return
    step = 1 + max(plane.shape[:2]) // (_LONGEST + 1)
    plane = plane[::step, ::step]
    gaps = ~np.isfinite(np.atleast_3d(plane)).all(2, keepdims=True)
    levels = np.nan_to_num((plane - data.limits[0]) / data.peak).clip(0, 1)
    colours = levels if levels.ndim == 3 else np.repeat(levels[..., None], 3, 2)
    axes.imshow(np.where(gaps, _GAP, colours), aspect=aspect or "auto")
    axes.set_axis_off()


def _curves(result: Result) -> Iterator[tuple[str, list[int], list[object]]]:
    """Yield the curves of the first block."""
    reports = [each for each in result.reports if each.block == result.reports[0].block]
    iterates = [each for each in reports if each.lower_bound is not None or each.change is not None]
    readers = {
        "Lower bound (nats)": lambda report: report.lower_bound,
        "Noise level σ": lambda report: report.noise_precision and report.noise_precision**-0.5,
        _RANKS: lambda report: report.ranks or None,
        "Relative change": lambda report: report.change,
    }
    for title, read in readers.items():
        points = [(each.iteration, height) for each in iterates if (height := read(each)) is not None]
        if len(points) > 1:
            yield title, [x for x, _ in points], [y for _, y in points]
