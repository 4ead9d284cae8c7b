"""Actions and labels, made the same way everywhere."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QFont, QKeySequence, QPalette
from PyQt6.QtWidgets import QLabel, QToolButton

from tensorstudio.gui.widgets import theme


def action(
    parent: QObject,
    text: str,
    slot: Callable[..., Any] | None = None,
    *,
    keys: str | list[str] = "",
    icon: str = "",
    tip: str = "",
    checkable: bool = False,
) -> QAction:
    """Make an action. The slot of a checkable one gets the new state; other slots get nothing."""
    made = QAction(text, parent)
    made.setCheckable(checkable)
    made.setShortcuts([QKeySequence(key) for key in ([keys] if isinstance(keys, str) else keys) if key])
    if icon:
        made.setIcon(theme.icon(icon))
    made.setToolTip((tip or made.toolTip()) + (f"  ({keys_of(made, 1)})" if made.shortcuts() else ""))
    if slot and checkable:
        made.toggled.connect(slot)
    elif slot:
        made.triggered.connect(lambda: slot())
    return made


def tool_button(action: QAction, *, flat: bool = True) -> QToolButton:
    """Make a button that Tab reaches, but that leaves the focus alone when it is clicked."""
    button = QToolButton()
    button.setDefaultAction(action)
    button.setAutoRaise(flat)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def keys_of(action: QAction, most: int | None = None) -> str:
    return ", ".join(
        key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts()[:most]
    )


def bold_font() -> QFont:
    """Only its weight is set, so the size still follows the parent's."""
    font = QFont()
    font.setBold(True)
    return font


def label(text: str = "", *, wrap: bool = False, faint: bool = False, bold: bool = False) -> QLabel:
    """Make a label that never takes its text, which may hold a user's file name, for markup."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    if bold:
        made.setFont(bold_font())
    if faint:
        made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return made
