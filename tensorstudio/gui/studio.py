"""The parts that the window's features work with."""

from dataclasses import dataclass

from tensorstudio.gui.panels.display import Display
from tensorstudio.gui.plots.column import Plots
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.notices import Notices


@dataclass(frozen=True)
class Studio:
    document: Document
    runner: Runner
    tasks: Tasks
    display: Display
    viewer: Viewer
    plots: Plots
    notices: Notices
