"""Step 1: what is open."""

from dataclasses import replace

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QCheckBox, QWidget

from tensorstudio.data.dataset import Dataset
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import column


def describe(data: Dataset) -> str:
    """Say in a few words what size and kind the data is."""

    def size(*lengths: int) -> str:
        return "×".join(map(str, lengths))

    colour = "RGB" if data.has_colour else "grey"
    depth = f", {data.bits}-bit" if data.bits else ""
    if data.depth != data.bits:
        depth = f", {data.depth} of {data.bits} bits"
    if data.kind == "image":
        return f"{size(*data.grid[::-1])} {colour}{depth}"
    if data.kind == "video":
        return f"{size(*data.grid[:0:-1])} {colour}, {data.shape[0]} frames{depth if data.bits != 8 else ''}"
    if data.axes == "ijkt":
        return f"{size(*data.shape[:3])} scan, {data.shape[3]} volumes"
    return f"{size(*data.grid)} {'scan' if data.kind == 'volume' else 'tensor'}"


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
        self.description.setText(describe(scene.data))
        with QSignalBlocker(self.clean):
            self.clean.setChecked(scene.clean)

    def _set_clean(self, clean: bool) -> None:
        text = "Treat as an experiment" if clean else "Treat as a repair"
        self._document.edit(text, replace(self._document.scene, clean=clean))
