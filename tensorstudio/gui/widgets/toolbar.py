"""The window's fixed toolbar."""

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget


class Toolbar(QToolBar):
    """Each group of its buttons has a style of its own."""

    def __init__(self) -> None:
        super().__init__("Toolbar")
        self.setObjectName("toolbar")
        self.setMovable(False)
        self.setIconSize(QSize(20, 20))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def add(self, actions: list[QAction], style: Qt.ToolButtonStyle) -> None:
        """Add a button for each action. One with a menu opens it at a click."""
        self.addActions(actions)
        for button in map(self.widgetForAction, actions):
            assert isinstance(button, QToolButton)
            button.setToolButtonStyle(style)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def add_gap(self) -> None:
        """Push what follows to the far end."""
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
