"""All that the file says of the data, to search and to copy."""

import html
from functools import partial

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QApplication, QLineEdit, QTextEdit, QWidget

from tensorstudio.comparing.tables import printable
from tensorstudio.gui.inspection.parts import MARGINS, text_button
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.latest import Latest
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.options import explained
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.inspection.facts import Fields, header

_LINE = "<p style='margin: 0 0 0 12px; text-indent: -12px'><font color='#7c8590'>{}</font>&nbsp; {}</p>"
_MOST_LISTED = (
    1500  # Fields under a heading. An enhanced DICOM has some for each frame, and is slow to lay out.
)


class HeaderTab(QWidget):
    """The fields under their headings. They are read only once the tab is seen."""

    def __init__(self, document: Document, tasks: Tasks) -> None:
        super().__init__()
        self._document, self._latest = document, Latest(tasks)
        self._sections: dict[str, Fields] = {}
        self.search = explained(QLineEdit(), "Search the header", "Show the fields that hold this text")
        self.search.setPlaceholderText("Search")
        self.copy_action = action(
            self, "Copy", self._copy, "Copy the fields that are listed", icon="mdi6.content-copy"
        )
        self.text = QTextEdit()
        self.text.setReadOnly(True)
        self.text.setAccessibleName("Header")
        column(
            self,
            row(None, (self.search, 1), text_button(self.copy_action)),
            self.text,
            margins=MARGINS,
            spacing=4,
        )
        self.search.textChanged.connect(self._list)
        document.opened.connect(self._latest.clear)
        for signal in (document.scene_changed, self._latest.ready):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            scene = self._document.scene
            read = partial(header, scene.data, scene.path, scene.load_options.get("variable"))
            sections = self._latest.get("header", scene.data, read) or {}
            if sections is not self._sections:
                self._sections = sections
                self._list()

    def _found(self) -> dict[str, Fields]:
        wanted = self.search.text().strip().casefold()
        found = {
            title: [each for each in fields if wanted in " ".join(each).casefold()]
            for title, fields in self._sections.items()
        }
        return {title: fields for title, fields in found.items() if fields}

    def _list(self) -> None:
        def escaped(text: str) -> str:
            return html.escape(printable(" ".join(text.split())))

        lines = []
        for title, fields in self._found().items():
            lines.append(f"<h4 style='margin: 8px 0 2px'>{escaped(title)}</h4>")
            lines += (_LINE.format(*map(escaped, field)) for field in fields[:_MOST_LISTED])
            if fields[_MOST_LISTED:]:
                lines.append(
                    _LINE.format(f"and {len(fields) - _MOST_LISTED:,} more:", "search, or copy them")
                )
        self.text.setHtml("".join(lines))

    def _copy(self) -> None:
        blocks = [
            "\n".join([f"[{title}]", *map(": ".join, fields)]) for title, fields in self._found().items()
        ]
        if clipboard := QApplication.clipboard():
            clipboard.setText("\n\n".join(blocks) + "\n")
