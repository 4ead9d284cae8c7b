"""Saying what a field may hold, right under it, when something else is typed."""

import re

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QValidator
from PyQt6.QtWidgets import QApplication, QDoubleSpinBox, QLabel, QLineEdit, QSpinBox, QWidget

from tensorstudio.gui.widgets.actions import label, one_shot

_SHOWN_MS = 6000  # Time enough to read it twice.
_NUMBER = r"-?[0-9]*[.,]?[0-9]*"
_NAME = "complaint"
_STYLE = "QLabel { background: #a84300; color: white; border-radius: 3px; padding: 3px 6px; }"


def complain(field: QWidget, text: str) -> None:
    """Show a few words under a field for a while. With no words, take back any that are shown."""
    window = field.window()
    assert window
    for earlier in window.findChildren(QLabel, _NAME, Qt.FindChildOption.FindDirectChildrenOnly):
        earlier.hide()
        earlier.deleteLater()
    if not text:
        return
    note = label(text)
    note.setParent(window)
    note.setObjectName(_NAME)
    note.setStyleSheet(_STYLE)
    note.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    note.adjustSize()
    corner = field.mapTo(window, QPoint(0, field.height() + 1))
    fits_under = corner.y() + note.height() <= window.height()
    y = corner.y() if fits_under else corner.y() - field.height() - note.height() - 2
    note.move(max(min(corner.x(), window.width() - note.width()), 0), y)
    note.show()
    one_shot(note, note.deleteLater, _SHOWN_MS).start()


def explain_ranges(app: QApplication) -> None:
    """Have every spin box tell its range. Left alone, Qt drops a key or a value beyond it without a word."""

    def watch(_: QWidget | None, focused: QWidget | None) -> None:
        if isinstance(focused, QSpinBox | QDoubleSpinBox) and not focused.findChild(_Lenient):
            _Lenient(focused)

    app.focusChanged.connect(watch)


class _Lenient(QValidator):
    """Lets any number be typed, so that 50 is refused as 50, and does not become 5 or 0."""

    def __init__(self, box: QSpinBox | QDoubleSpinBox) -> None:
        super().__init__(box)
        line = box.findChild(QLineEdit)
        strict = line and line.validator()
        assert line and strict
        self._strict = strict
        line.setValidator(self)
        line.inputRejected.connect(self._tell)
        line.textEdited.connect(self._tell)

    def validate(self, text: str | None, position: int) -> tuple[QValidator.State, str, int]:
        state, text, position = self._strict.validate(text, position)
        is_number = state == self.State.Invalid and re.fullmatch(
            _NUMBER, text.removesuffix(self._box.suffix())
        )
        return self.State.Intermediate if is_number else state, text, position

    @property
    def _box(self) -> QSpinBox | QDoubleSpinBox:
        box = self.parent()
        assert isinstance(box, QSpinBox | QDoubleSpinBox)
        return box

    def _tell(self, typed: str | None = None) -> None:
        box = self._box
        if typed is not None and (box.hasAcceptableInput() or not box.cleanText()):
            complain(box, "")
            return
        low, high, now = (f"{number:.10g}" for number in (box.minimum(), box.maximum(), box.value()))
        places = box.decimals() if isinstance(box, QDoubleSpinBox) else 0
        kind, steps = ("number", f", in steps of {10**-places:g}") if places else ("whole number", "")
        complain(box, f"Give a {kind} from {low} to {high}{steps}. It stays at {now}.")
