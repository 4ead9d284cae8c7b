"""The three steps down the left side, over the run controls."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QScrollArea, QWidget

from tensorstudio.gui.panels.damage_section import DamageSection
from tensorstudio.gui.panels.data_section import DataSection
from tensorstudio.gui.panels.method_section import MethodSection
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column


class Sidebar(QWidget):
    """The sections scroll; the `controls` under them stay in sight."""

    def __init__(self, document: Document, *controls: QWidget) -> None:
        super().__init__()
        self.data = DataSection(document)
        self.damage = DamageSection(document)
        self.method = MethodSection(document)
        steps = QWidget()
        sections = column(steps, margins=(10, 6, 8, 0), spacing=4)
        for title, section in (
            ("1  Data", self.data),
            ("2  Damage", self.damage),
            ("3  Method", self.method),
        ):
            sections.addWidget(label(title, bold=True))
            sections.addWidget(section, section is self.method)
            sections.addSpacing(4)
        self._scroller = scroller = QScrollArea()
        scroller.setWidget(steps)
        scroller.setWidgetResizable(True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column(self, (scroller, 1), *controls, spacing=0)
        self.setMinimumWidth(steps.minimumSizeHint().width() + 16)

    def ask_for_noise_level(self) -> None:
        """Put the keyboard in the field for σ, and bring that into sight."""
        field = self.method.forms[0].editors["noise_sigma"]
        field.setFocus()
        self._scroller.ensureWidgetVisible(field)
