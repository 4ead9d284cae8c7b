"""Reading a second file, to lay over the open data."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from tensorstudio.files import load
from tensorstudio.gui.files.choosing import ask_options
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.inspection.label_names import label_names
from tensorstudio.inspection.overlays import Overlay, overlay_of


def read_over(
    path: Path,
    document: Document,
    tasks: Tasks,
    parent: QWidget,
    use: Callable[[Any], object],
    make: Callable[[Overlay], object] = lambda overlay: overlay,
) -> None:
    """Place a file on the data and `make` something of it, in the background. `use` it if the data stays."""
    data = document.scene.data

    def read(options: dict[str, Any]) -> None:
        tasks.start(
            lambda: make(overlay_of(load(path, **options), data, label_names(path))),
            lambda made: use(made) if data is document.scene.data else None,
            f"Reading {path.name}…",
        )

    ask_options(path, tasks, parent, read)
