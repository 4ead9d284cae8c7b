"""What the data is, in a line above it; and how large it is shown."""

import html

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QAction, QPainter, QPaintEvent
from PyQt6.QtWidgets import QLabel, QSizePolicy, QWidget

from tensorstudio.comparing.tables import printable
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import bold_font, one_shot, tool_button
from tensorstudio.gui.widgets.layout import row
from tensorstudio.inspection.facts import b_value, summary


class AboutLine(QWidget):
    """The data's name and main facts, cut short to fit, and buttons for some actions."""

    def __init__(self, viewer: Viewer, *actions: QAction) -> None:
        super().__init__()
        self._camera = viewer.camera
        self.name, self.facts = "", ""
        self._summary: tuple[object, list[str]] = None, []
        self._room = QWidget()
        buttons = [tool_button(each) for each in actions]
        for button in buttons:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        row(self, (self._room, 1), *buttons, margins=(8, 0, 8, 0), spacing=2)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._camera.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        data = self._camera.data
        if self._summary[0] is not data:
            self._summary = data, summary(data)
        size, *rest = self._summary[1]
        facts = printable("  ·  ".join(filter(None, (size, b_value(data, self._camera.cursor), *rest))))
        if (shown := (printable(data.name or "Untitled"), facts)) != (self.name, self.facts):
            self.name, self.facts = shown
            self.setAccessibleName("  ·  ".join(shown))
            self.setToolTip("<br>".join(map(html.escape, shown)))
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        room, elide = self._room.geometry(), Qt.TextElideMode
        spare = room.width() - self.fontMetrics().horizontalAdvance(self.facts) - 12
        with QPainter(self) as painter:
            painter.setFont(bold_font())
            name = painter.fontMetrics().elidedText(
                self.name, elide.ElideMiddle, max(spare, room.width() // 4)
            )
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, name)
            room.adjust(painter.fontMetrics().horizontalAdvance(name) + 12, 0, 0, 0)
            painter.setFont(self.font())
            facts = self.fontMetrics().elidedText(self.facts, elide.ElideRight, room.width())
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, facts)


class ZoomLabel(QLabel):
    """The zoom of the active pane, at which 100% is Actual size."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._stage = viewer.stage
        self.setToolTip("The zoom. At 100% a pixel of the data takes one of the screen  (Ctrl+1)")
        self.setContentsMargins(6, 0, 6, 0)
        self._later = one_shot(self, self._follow)
        viewer.camera.changed.connect(self._later.start)
        viewer.stage.watch(self)

    def eventFilter(self, pane: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._later.start()
        return False

    def _follow(self) -> None:
        self.setText(f"Zoom {self._stage.main.magnification:.0%}")
