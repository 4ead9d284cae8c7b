"""The update just made: where it acts, its equation, and what it gained."""

from PyQt6.QtWidgets import QStackedWidget

from tensorstudio.data.result import Factorization, Report
from tensorstudio.gui.classroom.diagram import Diagram
from tensorstudio.gui.classroom.equation import Equation
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.classroom.sizes import Sizes
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import action, label, tool_button
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.models.factorization import has_covariance, notation_of
from tensorstudio.teaching.graph import graph_of
from tensorstudio.teaching.insight import gains


def nats(gain: float) -> str:
    """Write a gain in the bound, with its sign."""
    return (f"{gain:+,.0f}" if abs(gain) >= 100 else f"{gain:+z.2f}").replace("-", "−")


class UpdatePage(Page):
    """The solver's last step: the part that it changed, its equation, and what it gained in the bound."""

    def __init__(self, shown: ShownRun, tasks: Tasks) -> None:
        super().__init__(shown)
        self.diagram, self.sizes, self.equation = Diagram(), Sizes(), Equation(tasks)
        self.pictures = QStackedWidget()
        for picture in (self.diagram, self.sizes):
            self.pictures.addWidget(picture)
        tip = "Draw the parts as boxes that are as wide as their ranks, in place of the graph"
        self.sizes_action = action(self, "Sizes", self.pictures.setCurrentIndex, tip, checkable=True)
        self.title, self.gain = label(bold=True, clip=True), label(bold=True)
        self.words, self.sweep = label(wrap=True), label(faint=True, clip=True)
        self.equation.setToolTip(
            "⟨·⟩ and E[·] are means under q; Ω, the known entries; I, a size; R, a rank.\n"
            "The priors' shapes and rates are 10⁻⁶, unless they are set under Advanced.\n"
            "S is a column's smoothness prior, chosen anew with λ: the identity in a mode that has none.\n"
            "Where the values have weights, each term of a sum over Ω has its value's weight."
        )
        self.gain.setToolTip("How far this step raised the lower bound, in nats")
        self.sweep.setToolTip("What each update of this iteration gained in the bound")
        heading = row(None, tool_button(self.sizes_action, flat=False), (self.title, 1), self.gain)
        parts = heading, (self.equation, 1), self.words, self.sweep
        self.row.addWidget(self.pictures, 2)
        self.row.addLayout(column(None, *parts, margins=(6, 2, 0, 2)), 3)

    def refresh(self) -> None:
        history, frame = self.now
        fit, report, job = frame.fit, frame.report, self.shown.job
        assert fit and job
        notation, reports, ended = notation_of(fit), history.block_reports(frame), self.shown.ended
        explanation = notation.explain(report.update, has_covariance(fit, report.update == "core"))
        weighted = any(each.update == "weights" for each in reports)
        weighted |= bool(ended and not self.shown.mark and (ended.gross_errors is not None or ended.noise))
        self.diagram.show_graph(graph_of(fit, report, job.recipe.settings, weighted))
        self.sizes.show_model(fit, report, self.diagram.graph.lit)
        self.title.setText(notation.update_title(report))
        self.equation.show_lines(explanation.lines)
        self.words.setText(explanation.words)
        self.words.setVisible(not self.presenting)
        self._show_gains(fit, reports)

    def _show_gains(self, fit: Factorization, reports: list[Report]) -> None:
        last, rises = reports[-1], gains(reports)
        sweep = [
            (report, gain) for report, gain in rises if report.update and report.iteration == last.iteration
        ]
        parts = [f"{notation_of(fit).update_symbol(report)} {nats(gain)}" for report, gain in sweep]
        while len(parts) > 2 and self.fontMetrics().horizontalAdvance("   ".join(parts)) > self.sweep.width():
            parts[:2] = ["…"]
        self.sweep.setText("   ".join(parts))
        first = ("core", None) if fit.core is not None else ("factor", 0)
        if not rises or (last.iteration == 1 and not last.update):
            self.gain.setText(f"bound = {last.lower_bound:,.0f}".replace("-", "−"))
        elif last.update and not reports[-2].update and (last.update, last.mode) != first:
            # The run was paused within an iteration, whose earlier updates went unreported.
            self.gain.setText(f"gain {nats(rises[-1][1])} so far")
        else:
            self.gain.setText(f"gain {nats(rises[-1][1])}")
