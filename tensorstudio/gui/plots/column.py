"""The column of live plots: those that the method has, under their true names."""

from collections.abc import Sequence

from PyQt6.QtCore import QEvent
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.result import Report
from tensorstudio.gui.plots.curves import CURVES, is_stepped
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.state.shown import Truth
from tensorstudio.gui.widgets.actions import label, one_shot
from tensorstudio.gui.widgets.layout import column
from tensorstudio.gui.widgets.theme import is_theme_change
from tensorstudio.methods.table import Ability, Method

_LINES_A_PLOT = 8  # The least height at which a plot reads well, in lines of text; set by eye.


class Plots(QWidget):
    """Makes or draws one plot in each turn of the event loop, since all at once would stall the window."""

    def __init__(self) -> None:
        super().__init__()
        self.plots: dict[str, Plot] = {}  # By the field of a report.
        self.due: list[str] = []  # The plots that are out of date, those that have waited longest first.
        self._shown: tuple[Method, Sequence[Report], Truth] | None = None
        self._wanted: list[str] = []
        self._presenting = self._is_filled = False
        self._soon = one_shot(self, self._draw_next)
        self.note = label(wrap=True, faint=True)
        self._column = column(self, self.note, margins=(0, 4, 0, 4), spacing=4)
        self._column.addStretch()
        self.setMinimumWidth(220)

    def show_reports(self, method: Method, reports: Sequence[Report], truth: Truth) -> None:
        """Plot the reports of the last block, soon. Before there are any, show the method's empty plots."""
        last = reports[-1] if reports else None
        reports = [report for report in reports if last and report.block == last.block]
        stepped = is_stepped(reports)
        reports = [report for report in reports if stepped or not report.update]
        own = [name for name in CURVES if name in method.reports]
        # A method that names none has whatever its reports hold.
        filled = [name for name in own or CURVES if any(getattr(r, name) not in (None, ()) for r in reports)]
        self._shown = method, reports, truth
        self._show_note(method, last, truth)
        self._is_filled, self._wanted = bool(filled), filled or own
        if not self._has_room_for(len(self._wanted)):
            self._wanted = [name for name in self._wanted if not CURVES[name].spare]
        self.due = [name for name in dict.fromkeys(self.due + self._wanted) if name in self._wanted]
        self._soon.start()

    def finish(self) -> None:
        """Draw now all that is due."""
        while self._soon.isActive():
            self._soon.stop()
            self._draw_next()

    def _draw_next(self) -> None:
        if lacking := [name for name in self._wanted if name not in self.plots]:
            self._add_plot(lacking[0])
        else:
            for name, plot in self.plots.items():
                plot.setVisible(name in self._wanted)
            # One plot alone would be drawn absurdly tall.
            self._column.setStretch(self._column.count() - 1, max(0, 3 - len(self._wanted)))
            if self.due:
                self._draw(self.due.pop(0))
        if self.due:
            self._soon.start()

    def _draw(self, name: str) -> None:
        assert self._shown
        (method, reports, truth), plot, curve = self._shown, self.plots[name], CURVES[name]
        plot.begin()
        if name in (counted := [each for each in self._wanted if not CURVES[each].x_label]):
            plot.set_x_label("iteration" if method.can(Ability.ITERATE) else "tile")
            plot.show_x_label(name == counted[-1])  # They share it.
        plot.getAxis("bottom").setTicks(None)
        span = plot.span_x if is_stepped(reports) else plot.span_iterations
        span(reports[-1].iteration if reports else 0)
        plot.set_title(curve.draw(plot, reports, truth) if self._is_filled else curve.title)
        plot.getAxis("left").setStyle(showValues=self._is_filled)

    def set_presenting(self, presenting: bool) -> None:
        """Use large type and thick lines, or stop."""
        self._presenting = presenting
        for plot in self.plots.values():
            plot.set_presenting(presenting)
        self._redraw()

    def changeEvent(self, event: QEvent | None) -> None:
        if is_theme_change(event):
            self._redraw()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if event and event.size().height() != event.oldSize().height():
            self._redraw()

    def _has_room_for(self, count: int) -> bool:
        lines = _LINES_A_PLOT * count * (1.5 if self._presenting else 1)
        return self.height() >= lines * self.fontMetrics().height()

    def _show_note(self, method: Method, last: Report | None, truth: Truth) -> None:
        notes = [f"Block {last.block + 1} of {last.blocks}."] if last and last.blocks > 1 else []
        if method.is_outside:
            notes = [f"{method.title} is your own method. One that yields is followed as it goes."]
        elif not method.can(Ability.STD):
            notes = [f"{method.title} is a baseline: it has no lower bound to climb."]
        elif truth.noise_free and last and last.lower_bound is not None:
            notes.append("No noise was added: σ is the detail that the components leave unexplained.")
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))

    def _redraw(self) -> None:
        if self._shown:
            self.show_reports(*self._shown)

    def _add_plot(self, name: str) -> None:
        curve = CURVES[name]
        self.plots[name] = plot = Plot(
            curve.title, curve.x_label or "iteration", curve.y_label, curve.draw.__doc__ or ""
        )
        plot.hide()
        plot.setMinimumHeight(80)
        plot.set_presenting(self._presenting)
        order = [each for each in CURVES if each in self.plots]
        self._column.insertWidget(1 + order.index(name), plot, 1)
