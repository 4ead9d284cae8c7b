"""Moving through a run: back and forth in its history and, at its end, by stepping the real solver."""

from PyQt6.QtCore import QObject, QTimer

from tensorstudio.gui.panels.run_controls import RunControls
from tensorstudio.gui.state.inference import Pace
from tensorstudio.gui.state.shown import Playhead
from tensorstudio.gui.studio import Studio
from tensorstudio.gui.widgets.actions import action

SPEEDS: dict[str, tuple[Pace, int]] = {  # What a tick does, and the milliseconds between ticks.
    "An update every 3 s": ("update", 3000),
    "An update a second": ("update", 1000),
    "An iteration a second": ("iteration", 1000),
    "Four iterations a second": ("iteration", 250),
}


class Stepping(QObject):
    def __init__(self, studio: Studio, controls: RunControls, playhead: Playhead) -> None:
        super().__init__(playhead)
        self._runner, self._controls, self._playhead = studio.runner, controls, playhead
        self.speed = list(SPEEDS)[-1]
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self.back_action = action(
            self,
            "Back",
            lambda: playhead.seek(playhead.place - 1),
            keys="F7",
            icon="mdi6.step-backward",
            tip="Rewind by one step",
        )
        self.play_action = action(
            self,
            "Slow play",
            self._play,
            keys="F8",
            icon="mdi6.motion-play-outline",
            tip="Step on by itself",
            checkable=True,
        )
        self.update_action = action(
            self,
            "One update",
            lambda: self.forward("update"),
            keys="F9",
            icon="mdi6.step-forward",
            tip="Make one update: a factor, the core, λ or τ",
        )
        self.update_action.setIconText("Update")
        for ending in (self._runner.ended, self._runner.failed, self._runner.discarded):
            ending.connect(lambda: self.play_action.setChecked(False))
        studio.document.opened.connect(lambda: self.play_action.setChecked(False))
        self._runner.state_changed.connect(self._follow_solver)

    def set_speed(self, speed: str) -> None:
        self.speed = speed
        self._timer.setInterval(SPEEDS[speed][1])

    def forward(self, pace: Pace) -> None:
        """Replay the next step if rewound; otherwise make it."""
        playhead = self._playhead
        if playhead.rewound:
            later = enumerate(playhead.frames[playhead.place + 1 :], playhead.place + 1)
            stops = (place for place, frame in later if pace == "update" or not frame.report.update)
            playhead.seek(next(stops, len(playhead.frames)))
        else:
            self._controls.go(pace)

    def _play(self, playing: bool) -> None:
        if playing:
            self._timer.start(SPEEDS[self.speed][1])
            self.forward(SPEEDS[self.speed][0])
        else:
            self._timer.stop()

    def _tick(self) -> None:
        if self._playhead.rewound or self._runner.paused:
            self.forward(SPEEDS[self.speed][0])
        elif not self._runner.active:
            self.play_action.setChecked(False)

    def _follow_solver(self) -> None:
        """Whoever sets the solver going wants to see it."""
        if self._runner.working:
            self._playhead.go_live()
