"""Lets the tools' keys through while a box for a number has the focus."""

from PyQt6.QtCore import QEvent, QObject, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QAbstractSpinBox, QApplication, QWidget

_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier


class NumberKeys(QObject):
    """Qt's spin boxes claim every letter, only to refuse it. In the window of `owner`, they do not."""

    entered = pyqtSignal(QWidget)  # Enter was pressed in this box.

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self._owner = owner
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _: QWidget | None, focus: QWidget | None) -> None:
        if isinstance(focus, QAbstractSpinBox) and focus.window() is self._owner.window():
            focus.installEventFilter(self)

    def eventFilter(self, box: QObject | None, event: QEvent | None) -> bool:
        if not (isinstance(event, QKeyEvent) and isinstance(box, QAbstractSpinBox)):
            return False
        if event.type() == QEvent.Type.KeyPress and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            box.interpretText()
            self.entered.emit(box)
        is_tool_key = event.text().isalpha() or event.text() in ("[", "]")
        if event.type() == QEvent.Type.ShortcutOverride and is_tool_key and not event.modifiers() & _COMMAND:
            box.interpretText()  # What was typed counts before the key acts.
            event.ignore()
            return True
        return False
