"""Actions, buttons, menus and labels, made the same way everywhere."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, QTimer
from PyQt6.QtGui import QAction, QActionGroup, QFont, QKeySequence, QPainter, QPaintEvent, QPalette
from PyQt6.QtWidgets import QLabel, QMenu, QToolButton, QWidget

from tensorstudio.gui.widgets import theme

Groups = list[list[QAction | QMenu]]  # A menu's entries, with a rule between the groups.
_Widget = TypeVar("_Widget", bound=QWidget)


def action(
    parent: QObject,
    text: str,
    slot: Callable[..., Any] | None = None,
    tip: str = "",
    keys: str | list[str] = "",
    *,
    icon: str = "",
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


def menu(parent: QWidget, title: str, groups: Groups) -> QMenu:
    """Make a menu that shows its entries' tips."""
    made = QMenu(title, parent)
    made.setToolTipsVisible(True)
    for group in groups:
        for entry in group:
            made.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
        made.addSeparator()
    return made


def choice_menu(
    parent: QWidget, title: str, names: Iterable[str], chosen: str, choose: Callable[[str], object]
) -> QMenu:
    """Make a menu in which one of the names is ticked."""
    group = QActionGroup(parent)
    for name in names:
        entry = action(group, name[0].upper() + name[1:], checkable=True)
        entry.setChecked(name == chosen)
        entry.triggered.connect(lambda _, name=name: choose(name))
    return menu(parent, title, [[*group.actions()]])


def icon_button(icon: str, slot: Callable[[], object], tip: str) -> QToolButton:
    """Make a button with an icon alone, for what has no place in the menus."""
    button = tipped(QToolButton(), tip)
    button.setIcon(theme.icon(icon))
    button.clicked.connect(slot)
    return button


def one_shot(parent: QObject, slot: Callable[[], object], milliseconds: int = 0) -> QTimer:
    """Make a timer that calls `slot` once after it is started, however often that was."""
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.timeout.connect(slot)
    return timer


def tipped(widget: _Widget, tip: str) -> _Widget:
    """Give a widget its tool tip, and return it."""
    widget.setToolTip(tip)
    return widget


def keys_of(action: QAction, most: int | None = None) -> str:
    """Write out an action's shortcuts, or the first `most` of them."""
    return ", ".join(
        key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts()[:most]
    )


def bold_font() -> QFont:
    """Return a font with only its weight set, so that the size still follows the parent's."""
    font = QFont()
    font.setBold(True)
    return font


class _Elided(QLabel):
    """Ends with an ellipsis where there is no room, and then has all of its text as its tool tip."""

    def paintEvent(self, event: QPaintEvent | None) -> None:
        room = self.contentsRect().adjusted(max(self.indent(), 0), 0, 0, 0)
        fits = self.fontMetrics().horizontalAdvance(self.text()) <= room.width()
        self.setToolTip("" if fits else f"<p>{html.escape(self.text())}</p>")
        if fits:
            super().paintEvent(event)
            return
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)


def label(
    text: str = "", *, wrap: bool = False, faint: bool = False, bold: bool = False, clip: bool = False
) -> QLabel:
    """Make a label that never takes its text, which may hold a user's file name, for markup.

    With `clip`, a long text is cut short, and does not widen the window.
    """
    made = _Elided() if clip and not wrap else QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setMinimumWidth(1 if clip else 0)
    if bold:
        made.setFont(bold_font())
    if faint:
        made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return made
