"""Form rows made from a method's settings."""

import re
from collections.abc import Mapping
from typing import Any

from PyQt6.QtCore import QRegularExpression, QSignalBlocker, pyqtSignal
from PyQt6.QtGui import QRegularExpressionValidator
from PyQt6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from tensorstudio.errors import InputError
from tensorstudio.gui.widgets.ranges import complain
from tensorstudio.settings import Setting, value_text

_NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?"


class Form(QWidget):
    """An editor for each setting, of the kind that its type asks for."""

    changed = pyqtSignal(str, object)  # The setting's name and its new value.

    def __init__(self, settings: Mapping[str, Setting]) -> None:
        super().__init__()
        self.settings = settings
        self.editors = {name: self._editor(name, setting) for name, setting in settings.items()}
        rows = QFormLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setVerticalSpacing(4)
        for name, editor in self.editors.items():
            editor.setToolTip(settings[name].help)
            if isinstance(editor, QCheckBox):
                rows.addRow(editor)
            else:
                rows.addRow(settings[name].label, editor)

    def show_values(self, values: Mapping[str, Any]) -> None:
        """Show these values, and the defaults of the settings that they leave out."""
        for name, editor in self.editors.items():
            value = values.get(name, self.settings[name].default)
            with QSignalBlocker(editor):
                if isinstance(editor, QCheckBox):
                    editor.setChecked(bool(value))
                elif isinstance(editor, QComboBox):
                    editor.setCurrentIndex(editor.findData(value))
                elif isinstance(editor, QDoubleSpinBox):
                    editor.setValue(value)
                elif isinstance(editor, QLineEdit) and self.settings[name].type is object:
                    editor.setText("" if value is None else value_text(value))
                elif isinstance(editor, QLineEdit):
                    numbers = value if isinstance(value, tuple | list) else () if value is None else (value,)
                    editor.setText(", ".join(map(str, numbers)))

    def _editor(self, name: str, setting: Setting) -> QWidget:
        def emit(value: Any) -> None:
            self.changed.emit(name, value)

        if setting.type is bool and setting.default is not None:
            box = QCheckBox(setting.label)
            box.toggled.connect(emit)
            return box
        if setting.type in (str, bool):
            combo = QComboBox()
            options: dict[str, Any] = {"automatic": None} if setting.default is None else {}
            options |= {"yes": True, "no": False} if setting.type is bool else {c: c for c in setting.choices}
            for text, value in options.items():
                combo.addItem(text, value)
            combo.currentIndexChanged.connect(lambda: emit(combo.currentData()))
            return combo
        if setting.type in (tuple, object) or setting.default is None:
            line = QLineEdit()
            line.setPlaceholderText("automatic" if setting.default is None else str(setting.default))
            pattern = {tuple: r"[-0-9, x]*", int: r"-?[0-9]*", float: f"({_NUMBER})?", object: ".*"}[
                setting.type
            ]
            line.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), line))
            # On every key, so that a Run by shortcut sees what was typed.
            line.textEdited.connect(lambda text: emit(_parsed(text, setting)))
            line.textEdited.connect(lambda text: complain(line, _fault(text, setting)))
            line.inputRejected.connect(lambda: complain(line, f"Give {setting.expected()}."))
            return line
        spin = QDoubleSpinBox()
        spin.setDecimals(2 if setting.type is float else 0)
        spin.setSingleStep(0.1 if setting.type is float else 1)
        spin.setRange(setting.minimum, min(setting.maximum, 1e9))
        spin.valueChanged.connect(lambda value: emit(setting.type(value)))
        return spin


def _parsed(text: str, setting: Setting) -> Any:
    if setting.type is object:
        return setting.read(text) if text else setting.default
    number = float if setting.type is float else int
    numbers = tuple(map(number, re.findall(_NUMBER, text)))
    return setting.default if not numbers else numbers[0] if len(numbers) == 1 else numbers


def _fault(text: str, setting: Setting) -> str:
    try:
        setting.checked(setting.label, _parsed(text, setting))
    except InputError:
        return f"Give {setting.expected()}."
    return ""
