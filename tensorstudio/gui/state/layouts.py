"""Which job the user is at, which decides what the window shows."""

from enum import Enum, auto

from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.shown import ShownRun


class WindowLayout(Enum):
    """The three jobs. Each follows from the work, so there is nothing to choose."""

    EXPERIMENT = auto()  # Damage is added to clean data, and results are scored against it.
    LOOK = auto()  # A user's own file, as it was opened.
    REPAIR = auto()  # Such a file, once it has been marked or run.


def layout_of(document: Document, shown: ShownRun) -> WindowLayout:
    """Return the layout that fits the work."""
    if document.scene.clean:
        return WindowLayout.EXPERIMENT
    return WindowLayout.REPAIR if document.scene.damage or document.trials or shown.job else WindowLayout.LOOK
