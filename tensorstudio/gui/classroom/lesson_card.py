"""The strip over the viewer that holds a lesson's present step."""

from PyQt6.QtGui import QAction, QPalette
from PyQt6.QtWidgets import QFrame

from tensorstudio.gui.widgets.actions import label, tool_button
from tensorstudio.gui.widgets.layout import column, row


class LessonCard(QFrame):
    """A step's words, and buttons for the `actions`. A lecturer's text is never taken for markup."""

    def __init__(self, actions: list[QAction]) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.title = label(bold=True, clip=True)
        self.do, self.notice, self.verdict = (label(wrap=True, clip=True) for _ in range(3))
        self.verdict.setForegroundRole(QPalette.ColorRole.Link)
        buttons = [tool_button(each, flat=not each.icon().isNull()) for each in actions]
        heading = row(None, (self.title, 1), *buttons, spacing=4)
        column(self, heading, self.do, self.notice, self.verdict, margins=(10, 4, 4, 6), spacing=2)
        self.hide()

    def show_pending(self, remark: str) -> None:
        """Show what to do, with a remark under it."""
        self.do.show()
        self.notice.setText(remark)
        self.notice.setVisible(bool(remark))
        self.verdict.hide()

    def show_passed(self, notice: str, readings: str) -> None:
        """Show what to notice in place of what to do, and what was measured."""
        self.show_pending(notice)
        self.do.setVisible(not notice)
        self.verdict.setText(f"✓ {readings or 'Done'}")
        self.verdict.show()
