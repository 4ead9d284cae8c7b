"""A heading that folds away what stands under it."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QStyle, QStyleOptionToolButton, QToolButton, QWidget

from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import bold_font


class Fold(QToolButton):
    """Shows `content` while it is checked. The caller lays both out."""

    def __init__(self, title: str, tip: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.setText(title)
        self.setToolTip(tip)
        self.setFont(bold_font())
        self.setCheckable(True)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setAutoRaise(True)
        self.toggled.connect(self._follow)
        self._follow(False)

    def initStyleOption(self, option: QStyleOptionToolButton | None) -> None:
        super().initStyleOption(option)
        assert option
        option.state &= ~QStyle.StateFlag.State_On  # A heading does not look pressed for being open.

    def _follow(self, unfolded: bool) -> None:
        self.setIcon(theme.icon("mdi6.chevron-down" if unfolded else "mdi6.chevron-right"))
        self._content.setVisible(unfolded)
