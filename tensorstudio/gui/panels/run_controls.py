"""Run, pause, step and stop, and the advice before a long run."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QSize
from PyQt6.QtWidgets import QAbstractSpinBox, QApplication, QCheckBox, QPushButton, QWidget

from tensorstudio.data.dataset import Dataset, Region
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError, TooLargeError
from tensorstudio.gui.panels.continuing import Continuing
from tensorstudio.gui.panels.live import Live
from tensorstudio.gui.panels.progress import duration
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job, Pace, TooLong
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Queue, Tasks, plain_words
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import action, tipped, tool_button
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices, Offer
from tensorstudio.methods.problem import has_own_gaps
from tensorstudio.methods.table import Ability, find_method
from tensorstudio.patches.non_local import warm_up

_PATIENCE = 30  # Seconds of a run that need no warning; a rule of thumb.
# The box that is offered in place of a long run, by rule of thumb: its longest side, and its shortest.
_BOX_SIDES = {"image": 640, "video": 256, "volume": 128, "tensor": 64}
_BOX_DEPTH = 12
_RUN_STYLE = f"""
QPushButton {{ background: {theme.ACCENT}; color: white; border: 2px solid transparent; border-radius: 4px;
               font-weight: bold; padding: 5px; }}
QPushButton:hover {{ background: #2a7fd9; }}
QPushButton:focus {{ border-color: #8fc1f5; }}
QPushButton:disabled {{ background: palette(mid); color: palette(placeholder-text); }}
"""


class RunControls(QWidget):
    """Starts a run on the document once the `edits` asked for have been made."""

    def __init__(
        self,
        document: Document,
        shown: ShownRun,
        runner: Runner,
        tasks: Tasks,
        edits: Queue,
        viewer: Viewer,
        notices: Notices,
    ) -> None:
        super().__init__()
        self._document, self._runner, self._tasks = document, runner, tasks
        self._edits, self._viewer, self._notices = edits, viewer, notices
        self._warm = False
        self.run_action = action(self, "Run", self.run, "Restore the data", ["Ctrl+Return", "Ctrl+Enter"])
        pause = partial(runner.set_pace, "pause")
        self.pause_action = action(self, "Pause", pause, "Pause the run", "Ctrl+P", icon="mdi6.pause")
        tip = "Do one iteration, then pause"
        self.step_action = action(self, "Step", self.step, tip, "F10", icon="mdi6.skip-next")
        tip = "Stop, keeping the estimate so far"
        self.stop_action = action(self, "Stop", runner.stop, tip, "Esc", icon="mdi6.stop")
        self.run_actions = [self.run_action, self.pause_action, self.step_action, self.stop_action]
        self.live = Live(document, shown, runner, edits, viewer.box)
        self.continuing = Continuing(shown, runner)
        self._lay_out()
        runner.state_changed.connect(self._refresh)
        runner.too_long.connect(self._offer_less)
        runner.failed.connect(self._explain)
        runner.ended.connect(self._notices.job_changed)
        runner.ended.connect(self._offer_whole)
        runner.salvaged.connect(
            lambda: self._notices.advise("That change stopped the run. Its estimate so far is in the table.")
        )
        document.recipe_changed.connect(self._refresh)
        document.recipe_changed.connect(self._warm_up)
        for signal in (self._document.recipe_changed, self._document.scene_changed):
            signal.connect(self._notices.job_changed)
        viewer.box_changed.connect(self._refresh)
        viewer.box_changed.connect(self.live.follow)
        self._refresh()

    def run(self) -> None:
        """Start a run, or resume the one that is paused."""
        self.go("run")

    def step(self) -> None:
        """Do one iteration, then pause."""
        self.go("iteration")

    def go(self, pace: Pace) -> None:
        """Carry on with the present run at this pace, or start one."""
        if isinstance(field := QApplication.focusWidget(), QAbstractSpinBox):
            field.interpretText()  # A number that was typed counts, though Run came by its shortcut.
        self._edits.add(lambda: self._go(pace))

    def _go(self, pace: Pace) -> None:
        document = self._document
        if self._runner.active:
            self._runner.set_pace(pace)
            return
        self._notices.dismiss()
        job = Job(
            scene=document.scene,
            damaged=document.damaged,
            recipe=document.recipe,
            box=self._viewer.box(),
            patience=_PATIENCE if pace == "run" else None,
        )
        self._runner.start(job, pace)

    def _lay_out(self) -> None:
        self.denoise = QCheckBox("Also remove noise")
        self.denoise.setToolTip(
            "On: every value is replaced by its estimate.\nOff: only the gaps are filled."
        )
        self.denoise.toggled.connect(lambda on: self._document.change_recipe(denoise=on))
        self.run_button = QPushButton(theme.icon("mdi6.play", "white"), "Run")
        self.run_button.setStyleSheet(_RUN_STYLE)
        self.run_button.setToolTip(self.run_action.toolTip())
        self.run_button.clicked.connect(self.run_action.trigger)
        buttons = [tool_button(each, flat=False) for each in self.run_actions[1:]]
        for button in buttons:
            button.setIconSize(QSize(22, 22))
        self.live_switch = tipped(QCheckBox("Live"), self.live.action.toolTip())
        self.live_switch.toggled.connect(self.live.action.setChecked)
        self.live.action.toggled.connect(self.live_switch.setChecked)
        switches = row(None, (self.denoise, 1), self.live_switch)
        across = row(None, (self.run_button, 1), *buttons, spacing=3)
        column(self, switches, across, margins=(10, 4, 8, 6), spacing=4)

    def _refresh(self) -> None:
        runner = self._runner
        text = "Resume" if runner.paused else "Try box" if self._viewer.box() else "Run"
        self.run_action.setText(text)
        self.run_button.setText(text)
        if runner.working and self.run_button.hasFocus():
            self._viewer.stage.main.setFocus()  # Qt would pass it to Pause, and later on to a field.
        for each in (self.run_action, self.run_button):
            each.setEnabled(not runner.working)
        self.pause_action.setEnabled(runner.working)
        self.stop_action.setEnabled(runner.active)
        self.denoise.setChecked(self._document.recipe.denoise)

    def _warm_up(self) -> None:
        """Compile the patch kernels while the user is still reaching for Run."""
        if not self._warm and self._document.method.can(Ability.GROUPS):
            self._warm = True
            self._tasks.start(warm_up)

    def _offer_less(self, job: Job, forecast: TooLong) -> None:
        offers: list[Offer] = [("Run anyway", lambda: self._start(job)), *self._visible_region(job)]
        if faster := forecast.faster:
            recipe = replace(job.recipe, method=faster.method.name, settings=faster.settings)
            offers.append(
                (f"{faster.title}, {duration(faster.cost.seconds)}", lambda: self._start(job, recipe=recipe))
            )
        title = find_method(job.recipe.method, job.scene.data.kind).title
        notices = self._notices
        notices.about_the_job(f"{title} would take about {duration(forecast.cost.seconds)}.", *offers)
        notices.buttons[0].setFocus()

    def _explain(self, job: Job, error: Exception) -> None:
        offers: list[Offer] = []
        best = find_method("auto", job.scene.data.kind)
        has_work = job.recipe.denoise or job.damaged.missing_share or has_own_gaps(job.scene.data)
        if isinstance(error, TooLargeError | MemoryError):
            offers = self._visible_region(job)
        elif isinstance(error, InputError) and has_work and job.recipe.method != best.name:
            recipe = job.recipe.with_method(best.name)
            offers = [(f"Run {best.title}", lambda: self._start(job, recipe=recipe, patience=_PATIENCE))]
        self._notices.about_the_job(plain_words(error), *offers, is_error=True)

    def _visible_region(self, job: Job) -> list[Offer]:
        def start() -> None:
            self._start(job, box=_workable(self._viewer.focus(), job.scene.data))

        return [("Try the visible region", start)]

    def _offer_whole(self, job: Job, result: Result) -> None:
        def run_whole() -> None:
            self._viewer.clear_box()
            self.run()

        if job.box:
            found = f": {result.noise_account}" if result.noise_account else ""
            self._notices.advise(f"Only a box was restored, as a trial{found}.", ("Run the whole", run_whole))

    def _start(self, job: Job, **changes: Any) -> None:
        """Start a job that was put off, with any strokes made since."""
        document = self._document
        job = replace(replace(job, patience=None), **changes)

        def start() -> None:
            if job.scene.data is document.scene.data:
                document.set_recipe(job.recipe)
                self._runner.start(replace(job, scene=document.scene, damaged=document.damaged))

        self._edits.add(start)


def _workable(focus: Region, data: Dataset) -> Region:
    """Return a box around the middle of `focus`: deep enough for a method, small enough to be quick."""
    box = []
    for part, length, axis in zip(focus, data.shape, data.axes, strict=True):
        start, stop, _ = part.indices(length)
        side = min(max(stop - start, _BOX_DEPTH), _BOX_SIDES[data.kind], length)
        first = min(max((start + stop - side) // 2, 0), length - side)
        box.append(slice(0, length) if axis == "c" else slice(first, first + side))
    return tuple(box)
