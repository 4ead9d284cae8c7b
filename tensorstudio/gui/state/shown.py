"""Records the run on show, and holds the moment of it that everything is showing."""

from time import perf_counter

from PyQt6.QtCore import QObject, pyqtSignal

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Report, Result
from tensorstudio.gui.state.inference import Job, Moment
from tensorstudio.gui.studio import Studio
from tensorstudio.methods.run import Run
from tensorstudio.teaching.history import BUDGET, Frame, History

_QUICK = 1_000_000  # Values; a larger picture is rebuilt in the background.
_COPYING_SHARE = 0.02  # Of the time, at most.
_MOST_KEPT = 4


def describe(report: Report) -> str:
    if report.lower_bound is None:
        return f"{report.progress:.0%} done"
    block = f"block {report.block + 1}, " if report.blocks > 1 else ""
    return f"{block}{'within ' if report.update else ''}iteration {report.iteration}"


class Playhead(QObject):
    changed = pyqtSignal()

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.document)
        self._studio = studio
        self.history: History | None = None
        self._job: Job | None = None
        self._mark: Frame | None = None
        self._kept: dict[Result, History] = {}
        self._next_copy = 0.0
        self._rebuilding = self._was_live = False
        studio.document.opened.connect(self._kept.clear)
        studio.display.changed.connect(self._follow_display)
        studio.runner.advanced.connect(self._record)
        studio.runner.previewed.connect(self._copy_preview)
        studio.runner.state_changed.connect(self._copy_preview)

    @property
    def frames(self) -> list[Frame]:
        return self.history.frames if self.history else []

    @property
    def frame(self) -> Frame | None:
        return self._mark or (self.frames[-1] if self.frames else None)

    @property
    def place(self) -> int:
        return self.history.place_of(self.frame.count) if self.history and self.frame else 0

    @property
    def rewound(self) -> bool:
        return self._mark is not None

    @property
    def forgotten(self) -> bool:
        """True for an earlier run, of which only the end is known."""
        return len(self.frames) == 1 and self.frames[0].count > 1 and not self._was_live

    @property
    def run(self) -> Run | None:
        """The ended run behind the result on show, if it was the last to be made."""
        return self._studio.runner.run if self._was_live and self._studio.display.result else None

    @property
    def latest(self) -> Array | None:
        preview = self._studio.display.preview
        return preview.values if preview else None

    def seek(self, place: int) -> None:
        """Go to a frame. The last one is the present."""
        if place >= len(self.frames) - 1:
            self.go_live()
        else:
            self._mark = self.frames[max(place, 0)]
            self._show_mark()
            self.changed.emit()

    def seek_report(self, report: Report) -> None:
        if self.history:
            count = next(count for count, each in enumerate(self.history.reports, 1) if each is report)
            self.seek(self.history.place_of(count))

    def go_live(self) -> None:
        if self._mark:
            self._mark = None
            self._studio.display.go_live()
            self.changed.emit()

    def _show_mark(self) -> None:
        history, mark, latest = self.history, self._mark, self.latest
        if not (history and mark) or self._rebuilding:
            return

        def show(values: Array | None = None) -> None:
            self._rebuilding = False
            if mark is not self._mark:
                self._show_mark()
            else:
                coarse = ", coarse" if mark.fit is None and history.stride > 1 else ""
                self._studio.display.rewind(
                    values, history.reports[: mark.count], describe(mark.report) + coarse
                )

        if history.damaged.values.size <= _QUICK:
            show(history.estimate(mark, latest))
        else:
            self._rebuilding = True
            self._studio.tasks.start(lambda: history.estimate(mark, latest), show, on_error=show)

    def _follow_display(self) -> None:
        job, result = self._studio.display.job, self._studio.display.result
        if job is not self._job:
            self._job, self._mark, self.history = job, None, None
            self._was_live = result is None
            if job and result:
                self.history = self._kept.get(result) or History.of(result, job.damaged)
            elif job:
                self.history = History(job.damaged, job.recipe.denoise, job.box)
        elif result and self.history:
            self._keep(result, self.history)
        self.changed.emit()

    def _keep(self, result: Result, history: History) -> None:
        kept = self._kept
        kept[result] = history
        while len(kept) > _MOST_KEPT or (
            len(kept) > 1 and sum(each.nbytes for each in kept.values()) > BUDGET
        ):
            del kept[next(iter(kept))]

    def _record(self, moments: list[Moment]) -> None:
        if self.history:
            for moment in moments:
                self.history.record(moment.report, moment.factorization)
            self.changed.emit()

    def _copy_preview(self) -> None:
        begun, latest = perf_counter(), self.latest
        if (
            self.history
            and latest is not None
            and (begun >= self._next_copy or not self._studio.runner.working)
        ):
            self.history.record_picture(latest)
            self._next_copy = begun + (perf_counter() - begun) / _COPYING_SHARE
            self.changed.emit()
