"""Plots of what a run did to the part on screen. Each points to a setting, should it look wrong."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QEvent
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.widgets.actions import one_shot
from tensorstudio.gui.widgets.layout import column
from tensorstudio.gui.widgets.theme import is_theme_change, series_colour
from tensorstudio.inspection.effects import Curves, RestoredPlane


class Effect(NamedTuple):
    """A plot, with what measures it. `lines` gives each line's colour; None is a faint one, for reference."""

    title: str
    x_label: str
    y_label: str
    measure: Callable[[RestoredPlane], Curves | None]
    lines: dict[str, int | None]
    tip: str
    lacking: str  # Why there may be no curves.
    figure: Callable[[Curves], str] = lambda _: ""
    beyond: str = ""  # A line that may leave the frame, since it would flatten the others.


def _detail_share(curves: Curves) -> str:
    fill, around = curves.lines["fill"][0], curves.lines["around"][0]
    return f"{fill / around:.0%}" if around else ""


SPECTRUM = Effect(
    "Noise spectrum",
    "cycles per pixel",
    "amplitude",
    RestoredPlane.noise_spectrum,
    {"removed": 0, "colour": 3, "input": None},
    "What was removed from the part on screen, from blotches at the left to fine grain at the right.\n"
    "Zoom in on a flat area: where the input lies above what was removed, noise is left.\n"
    "Then raise Strength, or point at that area with “This is noise”.",
    "nothing removed on screen",
    beyond="input",
)
LEVEL = Effect(
    "Noise by brightness",
    "restored value",
    "σ",
    RestoredPlane.noise_by_brightness,
    {"removed": 0, "found": 1},
    "How much was removed from the dark and the bright parts on screen, and the level that was found there.\n"
    "If more was removed than found, detail may have gone with it: see Residual, and lower Strength.",
    "nothing removed on screen",
)
DETAIL = Effect(
    "Detail of the fill",
    "pixels into the gap",
    "mean step",
    RestoredPlane.fill_detail,
    {"detail": 2, "around": None},
    "The mean step between neighbouring pixels, from around the gaps on screen to their middle.\n"
    "The figure is the fill's, as a share of its surroundings'. A dip is a blur: try Wide holes: texture.\n"
    "A peak at 1 is a seam: Grow the marks.",
    "no gaps on screen",
    _detail_share,
)
TONES = Effect(
    "Tones",
    "value",
    "share",
    RestoredPlane.fill_tones,
    {"fill": 2, "around": None},
    "How the values are spread in the gaps on screen, and just around them.\n"
    "If the two differ, the fill may have taken up the edge of what was marked: Grow the marks.",
    "no gaps on screen",
)


class EffectPlots(QWidget):
    """Making a plot is slow, so each waits until it is seen, and for a turn of the event loop of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.plots: dict[str, Plot] = {}  # By title.
        self._effects: list[Effect] = []
        self._measured: Mapping[str, Curves | None] = {}
        self._presenting = False
        self._column = column(self, spacing=4)
        self._soon = one_shot(self, self._draw)

    def show_effects(self, effects: list[Effect], measured: Mapping[str, Curves | None]) -> None:
        """Show these plots alone, with the curves that have been measured for their titles."""
        self._effects, self._measured = effects, measured
        for title, plot in self.plots.items():
            plot.setVisible(any(effect.title == title for effect in effects))
        self._soon.start()

    def set_presenting(self, presenting: bool) -> None:
        """Use large type and thick lines, or stop."""
        self._presenting = presenting
        self._draw()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._soon.start()

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event):
            self._draw()
        super().changeEvent(event)

    def _draw(self) -> None:
        for place, effect in enumerate(self._effects if self.isVisible() else ()):
            if effect.title not in self.plots:
                self.plots[effect.title] = Plot(effect.title, effect.x_label, effect.y_label, effect.tip)
                self._soon.start()
                return
            plot = self.plots[effect.title]
            if self._column.indexOf(plot) != place:
                self._column.removeWidget(plot)
                self._column.insertWidget(place, plot, 1)
                plot.show()
            plot.set_presenting(self._presenting)
            curves, lacking = self._measured.get(effect.title), effect.lacking if self._measured else ""
            plot.begin(f"{effect.title}  {effect.figure(curves) if curves else lacking}".strip())
            for side in ("left", "bottom"):
                plot.getAxis(side).setStyle(showValues=curves is not None)
            if curves:
                _draw_curves(plot, effect, curves)


def _draw_curves(plot: Plot, effect: Effect, curves: Curves) -> None:
    lines = {name: y for name, y in curves.lines.items() if name in effect.lines and np.isfinite(y).any()}
    highest = max((np.nanmax(y) for name, y in lines.items() if name != effect.beyond), default=0)
    top = (1.8 if effect.beyond else 1.1) * highest or 1
    legend = {}
    for name, y in lines.items():
        number, known = effect.lines[name], np.isfinite(y)
        colour = plot.faint_ink if number is None else series_colour(number)
        plot.line(name, curves.x[known], y[known], colour, dashed=number is None)
        if np.nanmin(y) < top:
            legend[name] = colour
    plot.set_legend(legend)
    if curves.x.dtype.kind == "i":
        plot.span_x(curves.x[-1], curves.x[0])
    else:
        plot.setXRange(curves.x[0], curves.x[-1], padding=0.04)
    plot.setYRange(0, top, padding=0.03)
