"""The status bar's account of what is going on, and how long it has left."""

from PyQt6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from tensorstudio.data.result import Report, Result
from tensorstudio.gui.state.inference import Moment
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import label
from tensorstudio.methods.table import Ability


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress(QWidget):
    def __init__(self, runner: Runner, tasks: Tasks) -> None:
        super().__init__()
        self._runner, self._tasks = runner, tasks
        self._last: Report | None = None
        self._outcome = ""
        self.text = label()
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.bar.setFixedSize(150, 10)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 6, 0)
        row.addWidget(self.text)
        row.addWidget(self.bar)
        runner.started.connect(self.clear)
        runner.advanced.connect(self._advance)
        runner.state_changed.connect(self._refresh)
        tasks.changed.connect(self._refresh)
        self._refresh()

    def clear(self) -> None:
        self._last, self._outcome = None, ""
        self._refresh()

    def _advance(self, moments: list[Moment]) -> None:
        self._last = moments[-1].report
        self._refresh()

    def tell(self, result: Result | None) -> None:
        """Say what the run on show did, if it has ended."""
        self._outcome = ""
        if result:
            took = f"{'Finished in' if result.finished else 'Stopped after'} {result.seconds:.1f} s"
            self._outcome = ": ".join(filter(None, (took, result.account)))
        self._refresh()

    def _refresh(self) -> None:
        last = self._last if self._runner.active and not self._tasks.label else None
        self.text.setText(self._tasks.label or (self._account() if self._runner.active else self._outcome))
        self.bar.setVisible(self._runner.active or bool(self._tasks.label))
        self.bar.setRange(0, 1000 if last else 0)
        self.bar.setValue(round(1000 * last.progress) if last else 0)

    def _account(self) -> str:
        last, run = self._last, self._runner.run
        if not (last and run):
            return "Starting…"
        parts = [f"block {last.block + 1} of {last.blocks}"] if last.blocks > 1 else []
        parts.append(
            f"iteration {last.iteration}" if run.method.can(Ability.ITERATE) else f"{last.progress:.0%}"
        )
        if self._runner.paused:
            parts.insert(0, "paused")
        elif last.progress > 0 and run.seconds > 1:
            parts.append(f"about {duration(run.seconds * (1 / last.progress - 1))} left")
        return ", ".join(parts).capitalize()
