"""The status bar's account of what is going on, and how long it has left."""

from PyQt6.QtWidgets import QProgressBar, QWidget

from tensorstudio.data.result import Report, Result
from tensorstudio.gui.state.runner import Runner
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.gui.widgets.actions import label
from tensorstudio.gui.widgets.layout import row
from tensorstudio.methods.table import Ability


def duration(seconds: float) -> str:
    """Write a time roughly, in the unit that suits it."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress(QWidget):
    """Tells of the task that is waited for, or the run under way, or what the run on show did."""

    def __init__(self, shown: ShownRun, runner: Runner, tasks: Tasks) -> None:
        super().__init__()
        self._shown, self._runner, self._tasks = shown, runner, tasks
        self.text = label(clip=True)
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.bar.setFixedSize(150, 10)
        row(self, self.text, self.bar, margins=(0, 0, 6, 0))
        for signal in (shown.changed, shown.advanced, runner.state_changed, tasks.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        active, waiting, history = self._runner.active, self._tasks.label, self._shown.history
        last = history.reports[-1] if active and not waiting and history and history.reports else None
        self.text.setText(waiting or (self._account(last) if active else _outcome(self._shown.ended)))
        self.bar.setVisible(active or bool(waiting))
        self.bar.setUpdatesEnabled(False)  # Or it has the whole window painted at once, in the midst of this.
        self.bar.setRange(0, 1000 if last else 0)
        self.bar.setValue(round(1000 * last.progress) if last else 0)
        self.bar.setUpdatesEnabled(True)

    def _account(self, last: Report | None) -> str:
        if not (last and (run := self._runner.run)):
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


def _outcome(result: Result | None) -> str:
    if not result:
        return ""
    if ending := result.fit_account:
        parts = (
            f"{ending.capitalize()} ({result.seconds:.1f} s)",
            result.account.removesuffix(ending).rstrip(", "),
        )
        return ": ".join(filter(None, parts))
    took = f"{'Finished in' if result.finished else 'Stopped after'} {result.seconds:.1f} s"
    return ": ".join(filter(None, (took, result.account)))
