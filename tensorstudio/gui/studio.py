"""The parts that the window's features work with."""

from dataclasses import dataclass

from tensorstudio.gui.display import Display
from tensorstudio.gui.document import Document
from tensorstudio.gui.panels.notices import Notices
from tensorstudio.gui.panels.plots import Plots
from tensorstudio.gui.runner import Runner
from tensorstudio.gui.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer


@dataclass(frozen=True)
class Studio:
    document: Document
    runner: Runner
    tasks: Tasks
    display: Display
    viewer: Viewer
    plots: Plots
    notices: Notices
