"""Keys that act for as long as they are held down, which shortcuts cannot do."""

from PyQt6.QtCore import QEvent, QObject, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication, QLineEdit, QWidget

_HELD = (Qt.Key.Key_Space, Qt.Key.Key_O)


class HeldKeys(QObject):
    """Keeps in `down` which of Space and O are held.

    It gets the keys that no widget of the window took. While the pointer is over `area` it gets them first,
    or Space, held to pan, would press whichever button was last clicked.
    """

    changed = pyqtSignal()

    def __init__(self, area: QWidget) -> None:
        super().__init__(area)
        self.down: set[int] = set()
        self._area = area
        area.installEventFilter(self)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)  # A filter on all widgets would slow every event.

    def _watch(self, _: QWidget | None, focus: QWidget | None) -> None:
        if focus and focus.window() is self._area.window():
            focus.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        kind = event.type() if event else None
        if isinstance(event, QKeyEvent) and kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            return self._key(watched, event)
        if kind == QEvent.Type.WindowDeactivate and self.down:  # The release will go to another window.
            self.down = set()
            self.changed.emit()
        if watched is self._area and kind == QEvent.Type.Show and (window := self._area.window()):
            window.installEventFilter(self)
        return False

    def _key(self, watched: QObject | None, event: QKeyEvent) -> bool:
        area = self._area
        ours = watched in (area, area.window()) or area.underMouse() or event.key() in self.down
        if event.key() not in _HELD or not ours or isinstance(watched, QLineEdit):
            return False
        pressed = event.type() == QEvent.Type.KeyPress
        shortcut = pressed and Qt.KeyboardModifier.ControlModifier in event.modifiers()
        if shortcut or not (pressed or event.key() in self.down):
            return False
        # A repeated press counts too, in case the repeated release before it was not marked as such.
        if (pressed or not event.isAutoRepeat()) and pressed != (event.key() in self.down):
            self.down ^= {event.key()}
            self.changed.emit()
        return True
