"""The strip over the viewer that holds a lesson's present step."""

from PyQt6.QtGui import QAction, QPalette
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from tensorstudio.gui.widgets.actions import label, tool_button


class LessonCard(QFrame):
    """A lecturer's words go only into plain-text labels."""

    def __init__(self, actions: list[QAction]) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.title = label(bold=True)
        self.do, self.notice, self.verdict = (label(wrap=True) for _ in range(3))
        self.verdict.setForegroundRole(QPalette.ColorRole.Link)
        heading = QHBoxLayout()
        heading.setSpacing(4)
        heading.addWidget(self.title, 1)
        for each in actions:
            heading.addWidget(tool_button(each, flat=not each.icon().isNull()))
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 4, 4, 6)
        column.setSpacing(2)
        column.addLayout(heading)
        for text in (self.do, self.notice, self.verdict):
            column.addWidget(text)
        for text in (self.title, self.do, self.notice, self.verdict):
            text.setMinimumWidth(1)  # A long word must not widen the window.
        self.hide()

    def show_pending(self, remark: str) -> None:
        self.do.show()
        self.notice.setText(remark)
        self.notice.setVisible(bool(remark))
        self.verdict.hide()

    def show_passed(self, notice: str, readings: str) -> None:
        """What to notice takes the place of what to do, and so gives nothing away before its time."""
        self.show_pending(notice)
        self.do.setVisible(not notice)
        self.verdict.setText(f"✓ {readings or 'Done'}")
        self.verdict.show()
