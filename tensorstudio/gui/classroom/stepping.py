"""Moving through a run: back and forth in its history and, at its end, by stepping the real solver."""

from functools import partial

from PyQt6.QtCore import QObject, QTimer

from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.state.inference import Pace
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.actions import action

SPEEDS: dict[str, tuple[Pace, int]] = {  # What a tick does, and the milliseconds between ticks.
    "An update every 3 s": ("update", 3000),
    "An update a second": ("update", 1000),
    "An iteration a second": ("iteration", 1000),
    "Four iterations a second": ("iteration", 250),
}


class Stepping(QObject):
    """The actions Back, Slow play and One update."""

    def __init__(self, shown: ShownRun, runner: Runner, controls: RunControls) -> None:
        super().__init__(shown)
        self._runner, self.controls, self._shown = runner, controls, shown
        self.speed = list(SPEEDS)[-1]
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        tip, icon = "Rewind by one step", "mdi6.step-backward"
        self.back_action = action(self, "Back", lambda: shown.seek(shown.place - 1), tip, "F7", icon=icon)
        tip, icon = "Step on by itself", "mdi6.motion-play-outline"
        self.play_action = action(self, "Slow play", self._play, tip, "F8", icon=icon, checkable=True)
        tip, update = "Make one update: a factor, the core, λ or τ", partial(self.forward, "update")
        self.update_action = action(self, "One update", update, tip, "F9", icon="mdi6.step-forward")
        self.update_action.setIconText("Update")
        for ending in (runner.ended, runner.failed, runner.discarded):
            ending.connect(self.stop_playing)
        runner.state_changed.connect(self._follow_solver)

    def stop_playing(self) -> None:
        """End slow play."""
        self.play_action.setChecked(False)

    def set_speed(self, speed: str) -> None:
        """Choose one of `SPEEDS` for slow play."""
        self.speed = speed
        self._timer.setInterval(SPEEDS[speed][1])

    def forward(self, pace: Pace) -> None:
        """Replay the next step if rewound; otherwise make it."""
        shown = self._shown
        if shown.mark:
            later = enumerate(shown.frames[shown.place + 1 :], shown.place + 1)
            stops = (place for place, frame in later if pace == "update" or not frame.report.update)
            shown.seek(next(stops, len(shown.frames)))
        else:
            self.controls.go(pace)

    def _play(self, playing: bool) -> None:
        if playing:
            self._timer.start(SPEEDS[self.speed][1])
            self.forward(SPEEDS[self.speed][0])
        else:
            self._timer.stop()

    def _tick(self) -> None:
        if self._shown.mark or self._runner.paused:
            self.forward(SPEEDS[self.speed][0])
        elif not self._runner.active:
            self.stop_playing()

    def _follow_solver(self) -> None:
        """Whoever sets the solver going wants to see it."""
        if self._runner.working:
            self._shown.go_live()
