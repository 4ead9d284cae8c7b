"""Rows and columns of widgets, each laid out in one call."""

from typing import TypeVar

from PyQt6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

Item = QWidget | QLayout | tuple[QWidget | QLayout, int]  # A tuple adds the item's stretch.
Margins = tuple[int, int, int, int]  # Left, top, right, bottom.
_Box = TypeVar("_Box", bound=QBoxLayout)


def row(
    parent: QWidget | None, *items: Item, margins: Margins | None = (0, 0, 0, 0), spacing: int = -1
) -> QHBoxLayout:
    """Lay items out from left to right. None for the margins, and -1 for the spacing, are the style's."""
    return _filled(QHBoxLayout(parent), items, margins, spacing)


def column(
    parent: QWidget | None, *items: Item, margins: Margins | None = (0, 0, 0, 0), spacing: int = -1
) -> QVBoxLayout:
    """Lay items out from top to bottom, as `row` does across."""
    return _filled(QVBoxLayout(parent), items, margins, spacing)


def _filled(box: _Box, items: tuple[Item, ...], margins: Margins | None, spacing: int) -> _Box:
    if margins:
        box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if isinstance(part, QLayout):
            box.addLayout(part, stretch)
        else:
            box.addWidget(part, stretch)
    return box
