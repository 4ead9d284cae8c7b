"""The bar along the top, and the strip of tools beside the pictures."""

from collections.abc import Sequence

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from tensorstudio.gui.widgets.actions import tool_button
from tensorstudio.gui.widgets.layout import row

Style = Qt.ToolButtonStyle


class _Bar(QToolBar):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.setMovable(False)
        self.setIconSize(QSize(20, 20))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def add(self, actions: Sequence[QAction], style: Style = Style.ToolButtonIconOnly) -> None:
        """Add a button for each action. One with a menu opens it."""
        self.addActions(actions)
        for button in map(self.widgetForAction, actions):
            assert isinstance(button, QToolButton)
            button.setToolButtonStyle(style)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)


class TopBar(_Bar):
    """`files`, `edits` and the `views` of a result from the left; `others` and then `plots` at the right."""

    def __init__(
        self,
        files: Sequence[QAction],
        edits: Sequence[QAction],
        views: Sequence[QAction],
        others: Sequence[QAction],
        plots: QAction,
    ) -> None:
        super().__init__("Toolbar")
        self.setObjectName("toolbar")
        self.add(files, Style.ToolButtonTextBesideIcon)
        self.addSeparator()
        self.add(edits)
        # The views have a widget of their own, since a hidden action would leave its menu too.
        holder, gap = QWidget(), QWidget()
        across = row(holder, spacing=1)
        for view in views:
            across.addWidget(button := tool_button(view))
            button.setVisible(view.isEnabled())
            view.enabledChanged.connect(button.setVisible)
        self._views = self.addSeparator(), self.addWidget(holder)
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.add(others, Style.ToolButtonTextBesideIcon)
        self.add([plots])

    def show_views(self, shown: bool) -> None:
        """Show the views of a result, or leave them out while there is none."""
        for each in filter(None, self._views):
            each.setVisible(shown)


class ToolStrip(_Bar):
    """An upright strip with the icon of each action that has one, and a rule between the groups."""

    def __init__(self, *groups: Sequence[QAction]) -> None:
        super().__init__("Tools")
        self.setOrientation(Qt.Orientation.Vertical)
        for number, group in enumerate(groups):
            if number:
                self.addSeparator()
            self.add([each for each in group if not each.icon().isNull()])
