"""Step 1: what is open."""

from dataclasses import replace

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QCheckBox, QWidget

from tensorstudio.gui.state.document import Document
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column
from tensorstudio.inspection.facts import size_and_kind


class DataSection(QWidget):
    """Names the data, and switches between an experiment and a repair."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.name, self.description = label(clip=True), label(faint=True, clip=True)
        self.clean = QCheckBox("Original is clean")
        self.clean.setToolTip(
            "On: an experiment, scored against the data as it was opened.\n"
            "Off: a repair. No clean version exists, so there is no PSNR."
        )
        self.clean.toggled.connect(self._set_clean)
        column(self, self.name, self.description, self.clean, spacing=2)
        document.scene_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        scene = self._document.scene
        self.name.setText(scene.data.name or "Untitled")
        self.description.setText(size_and_kind(scene.data))
        with QSignalBlocker(self.clean):
            self.clean.setChecked(scene.clean)

    def _set_clean(self, clean: bool) -> None:
        text = "Treat as an experiment" if clean else "Treat as a repair"
        self._document.edit(text, replace(self._document.scene, clean=clean))
