"""Errors and advice, shown in place."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy, QWidget

from tensorstudio.gui.widgets.actions import icon_button, label, tipped
from tensorstudio.gui.widgets.layout import row
from tensorstudio.gui.widgets.theme import series_colour

Offer = tuple[str, Callable[[], Any]]

_LEAST_TEXT = 260  # Points of width; with less beside the buttons, they go under the message. Set by eye.


class Notices(QFrame):
    """A strip with one message, and buttons for what can be done about it."""

    def __init__(self) -> None:
        super().__init__()
        self.is_error = False
        self.buttons: list[QPushButton] = []
        self._about_the_job = False
        self._message = label(wrap=True)
        self._message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._message.setMinimumWidth(120)
        self._close = icon_button("mdi6.close", self.dismiss, "Dismiss")
        self._close.setAutoRaise(True)
        self._offers = row(None)
        self._offers.addStretch()
        self._body = row(None, (self._message, 1), self._offers, spacing=4)
        row(self, (self._body, 1), self._close, margins=(10, 4, 4, 4))
        # Neither a long file name nor many offers may widen the window.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.hide()

    @property
    def text(self) -> str:
        """The message on show."""
        return self._message.text()

    def error(self, text: str, *offers: Offer) -> None:
        """Show a failure. Each offer is a button's title and what it does."""
        self._show(text, offers, is_error=True)

    def advise(self, text: str, *offers: Offer) -> None:
        """Show news or advice, with offers as for `error`."""
        self._show(text, offers, is_error=False)

    def about_the_job(self, text: str, *offers: Offer, is_error: bool = False) -> None:
        """Show a message that holds only until the damage or the settings change."""
        self._show(text, offers, is_error)
        self._about_the_job = True

    def job_changed(self) -> None:
        """Take back a message that was about the job."""
        if self._about_the_job:
            self.dismiss()

    def dismiss(self) -> None:
        """Hide the strip."""
        self.hide()
        self._message.clear()
        self.is_error = self._about_the_job = False
        while self.buttons:
            button = self.buttons.pop()
            button.hide()
            button.deleteLater()

    def _show(self, text: str, offers: tuple[Offer, ...], is_error: bool) -> None:
        self.dismiss()
        self.is_error = is_error
        self._message.setText(text)
        self.update()
        for title, slot in offers:
            button = tipped(QPushButton(title), title)
            button.clicked.connect(lambda _, slot=slot: self._take(slot))
            self._offers.addWidget(button)
            self.buttons.append(button)
        self._flow()
        self.show()
        for one, after in pairwise([self._close, *self.buttons]):
            QWidget.setTabOrder(one, after)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """With a style sheet for this, the text would keep its colour when the theme changes."""
        edge, ground = (series_colour(4 if self.is_error else 0) for _ in range(2))
        edge.setAlpha(170)
        ground.setAlpha(36)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(edge)
            painter.setBrush(ground)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._flow()

    def _flow(self) -> None:
        room = self.width() - sum(each.sizeHint().width() for each in (self._close, *self.buttons))
        way = QBoxLayout.Direction
        self._body.setDirection(way.TopToBottom if self.buttons and room < _LEAST_TEXT else way.LeftToRight)

    def _take(self, slot: Callable[[], Any]) -> None:
        self.dismiss()
        slot()
