"""On a user's own file: what Run will do, and then what it found and changed."""

from PyQt6.QtWidgets import QWidget

from tensorstudio.data.result import percent
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.editing import STOPPED_EARLY
from tensorstudio.gui.state.layouts import WindowLayout, layout_of
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column
from tensorstudio.methods.problem import has_own_gaps


class Summary(QWidget):
    """A heading over a few words. An experiment has its scores in their place."""

    def __init__(self, document: Document, shown: ShownRun) -> None:
        super().__init__()
        self._document, self._shown = document, shown
        self.heading, self.text = label(bold=True), label(wrap=True)
        column(self, self.heading, self.text, margins=(0, 8, 0, 6), spacing=2)
        for signal in (document.scene_changed, document.recipe_changed, shown.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document, job, result = self._document, self._shown.job, self._shown.ended
        self.setHidden(layout_of(document, self._shown) is WindowLayout.EXPERIMENT)
        if job and result and result.account and (job.scene, job.recipe) == (document.scene, document.recipe):
            self.heading.setText("Found and changed in the box" if job.box else "Found and changed")
            account = f"{result.account[:1].upper()}{result.account[1:]}."
            self.text.setText(account if result.finished else f"{account} {STOPPED_EARLY}")
        else:
            self.heading.setText("What Run does")
            self.text.setText(self._plan())

    def _plan(self) -> str:
        document = self._document
        share, denoise = document.damaged.missing_share, document.recipe.denoise
        if share or has_own_gaps(document.scene.data):
            gaps = f"the {percent(share)} that is marked" if share else "the values that the file lacks"
            return f"It fills {gaps}, and {'removes the noise' if denoise else 'leaves the rest as it is'}."
        marking = "To remove an object or a flaw, mark it first."
        return f"It finds the noise and removes it. {marking}" if denoise else f"Nothing yet. {marking}"
