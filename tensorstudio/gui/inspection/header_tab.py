"""All that the file says of the data, to search and to copy."""

import html
from functools import partial

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QApplication, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from tensorstudio.comparing.tables import printable
from tensorstudio.gui.inspection.parts import MARGINS, text_button
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.latest import Latest
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.options import explained
from tensorstudio.gui.widgets.actions import action, bold_font
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.inspection.facts import Fields, header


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
        self.tree = QTreeWidget()
        self.tree.setAccessibleName("Header")
        self.tree.setHeaderLabels(["Field", "Value"])
        self.tree.setIndentation(0)
        self.tree.setWordWrap(True)
        self.tree.setAlternatingRowColors(True)
        self.tree.setColumnWidth(0, 120)
        column(
            self,
            row(None, (self.search, 1), text_button(self.copy_action)),
            self.tree,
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
        self.tree.clear()
        for title, fields in self._found().items():
            head = QTreeWidgetItem(self.tree, [title])
            head.setFont(0, bold_font())
            head.setFirstColumnSpanned(True)
            for field in fields:
                item = QTreeWidgetItem(head, [printable(" ".join(text.split())) for text in field])
                for number in range(2):
                    item.setToolTip(number, f"<b>{html.escape(field[0])}</b><br>{html.escape(field[1])}")
        self.tree.expandAll()

    def _copy(self) -> None:
        blocks = [
            "\n".join([f"[{title}]", *map(": ".join, fields)]) for title, fields in self._found().items()
        ]
        if clipboard := QApplication.clipboard():
            clipboard.setText("\n\n".join(blocks) + "\n")
