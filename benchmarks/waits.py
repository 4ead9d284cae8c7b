"""How long a user waits for each feature of the real window, and the longest that it stops responding."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter, thread_time

import numpy as np
from PyQt6.QtCore import QEventLoop, QObject, QPoint, QSettings, Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import tensorstudio as ts
from benchmarks.measure import print_header, print_row
from tensorstudio.garbage import exempt_libraries
from tensorstudio.gui.app import first_window, set_up
from tensorstudio.project.samples import SAMPLES

_TARGETS = {"Live": 0.3, "Stop": 0.5, "Launch": 1, "First report": 2}  # Seconds, by how a row begins.
_PAUSE_TARGET = 0.1
_LAUNCH = """
import os
from tensorstudio.gui.viewer.pane import Pane
paint = Pane.paintEvent
Pane.paintEvent = lambda *given: (paint(*given), os._exit(0))
from tensorstudio.cli import main
main()
"""


def _clocks():
    return np.array([perf_counter(), thread_time()])


class Watcher:
    """Drives the window, and notes the gaps between the ticks of a fast timer.

    Each gap is taken by the clock, and in the window's own CPU time, which other programs do not lengthen.
    """

    def __init__(self, window):
        self.window = window
        self.rows = []
        self._tick, self._pause = _clocks(), np.zeros(2)
        self._timer = QTimer()
        self._timer.timeout.connect(self._note_tick)
        self._timer.start(4)
        window.saving.may_discard = lambda: True

    def _note_tick(self):
        now = _clocks()
        self._tick, self._pause = now, np.maximum(self._pause, now - self._tick)

    def no_task(self):
        return not self.window.tasks.label

    def idle(self, seconds):
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def time(self, name, act, until=None, note=lambda seconds: "", may_refuse=False):
        self.idle(0.1)
        start, self._tick, self._pause = perf_counter(), _clocks(), np.zeros(2)
        act()
        self.idle(0)
        while not (until() if until else not self.window.runner.working and self.no_task()):
            self.idle(0.005)
        self._note_tick()
        seconds = perf_counter() - start
        refusal = self.window.notices.text if self.window.notices.is_error else ""
        assert may_refuse or not refusal, refusal
        self.rows.append((seconds, name, self._pause, refusal or note(seconds)))

    def frames(self, name, draw, count=40):
        def all_frames():
            for number in range(count):
                draw(number)
                self.idle(0)

        self.time(name, all_frames, lambda: True)
        seconds, _, pause, _ = self.rows.pop()
        self.rows.append((seconds / count, name, pause, f"{count / seconds:.0f} frames a second"))

    def start(self, method):
        self.window.sidebar.method.choose(method)
        self.window.controls.go("iteration")  # A step is not held back by the advice before long runs.
        self.window.runner.set_pace("run")

    def paint_and_scroll(self, name):
        viewer, left = self.window.viewer, Qt.MouseButton.LeftButton
        pane, middle = viewer.widget_position(tuple(n // 2 for n in self.window.document.scene.data.grid))
        viewer.action("Brush").trigger()
        QTest.mousePress(pane, left, pos=middle)
        self.frames(f"Paint, {name}", lambda n: QTest.mouseMove(pane, middle + QPoint(n, n // 2)))
        self.time(f"End a stroke, {name}", lambda: QTest.mouseRelease(pane, left, pos=middle), self.no_task)
        if viewer.action("Next slice").isEnabled():
            self.frames(f"Scroll, {name}", lambda n: viewer.action("Next slice").trigger())
        else:
            self.frames(
                f"Zoom, {name}", lambda n: viewer.action("Zoom in" if n % 16 < 8 else "Zoom out").trigger()
            )


def _run_and_stop(watcher, name, method):
    runner = watcher.window.runner
    watcher.time(
        f"First report of `{method}`, {name}",
        lambda: watcher.start(method),
        lambda: watcher.window.shown.reports,
    )
    watcher.time(
        f"Two more reports of `{method}`, {name}",
        lambda: None,
        lambda: len(watcher.window.shown.reports) > 2 or not runner.active,
    )
    if method == "nonlocal" and runner.active:
        watcher.paint_and_scroll(f"{name}, during a run")
    if runner.active:
        watcher.time(f"Stop `{method}`, {name}", runner.stop, lambda: not runner.active)
    while watcher.window.tasks.busy:
        watcher.idle(0.05)


def _tour(watcher, name, path):
    window, time = watcher.window, watcher.time
    damage, project = window.sidebar.damage, path.parent / "work.tsproj"
    time(f"Open, {name}", lambda: window.opening.open_path(path))
    watcher.paint_and_scroll(name)
    time(f"Grow the mask, {name}", window.viewer.action("Grow").trigger)
    time(f"Undo, {name}", window.document.undo_stack.undo)
    watcher.time(f"Fill a stroke, {name}", lambda: watcher.start("nonlocal"))
    for view in ("Wipe", "Residual", "Side by side"):
        time(f"Switch to {view}, {name}", window.viewer.action(view).trigger)
    time(f"Save the result, {name}", lambda: window.saving.save_result(path.with_name(f"out-{path.name}")))
    time(f"Save the project, {name}", lambda: window.saving.save_project(project))
    time(f"Open the project, {name}", lambda: window.opening.open_path(project))
    time(f"Keep the result, {name}", window.editing.keep_result)
    time(f"Add noise, {name}", lambda: damage.noise.setValue(5))
    _run_and_stop(watcher, name, "nonlocal")
    time(f"Drop entries, {name}", lambda: damage.missing.setValue(50))
    for method in ("bcpf", "btrd", "btc"):
        _run_and_stop(watcher, name, method)
    assert len(window.shown.frames) > 1
    watcher.frames(f"Rewind, {name}", lambda _: _rewind(watcher), 10)


def _rewind(watcher):
    """Go back a frame, or from the first to the last, and wait until its picture has been drawn."""
    shown, viewer = watcher.window.shown, watcher.window.viewer
    before = viewer.content.result
    shown.seek((shown.place - 1) % len(shown.frames))
    while viewer.content.result is before:
        watcher.idle(0.002)
    viewer.stage.repaint()


def _live(watcher, sample, method):
    """Time a stroke, a slider and a setting, each to the first picture that the new run has changed."""
    window, pictures, left = watcher.window, [], Qt.MouseButton.LeftButton
    viewer, runner, document, damage = window.viewer, window.runner, window.document, window.sidebar.damage
    watcher.time("", lambda: window.opening.open_sample(sample))
    window.sidebar.method.choose(method)
    hooks = runner.started.connect(lambda _: pictures.clear()), runner.previewed.connect(pictures.append)
    watcher.time("", window.controls.live.action.toggle, lambda: pictures and not runner.active)
    del watcher.rows[-2:]
    pane, middle = viewer.widget_position(tuple(n // 2 for n in document.scene.data.grid))
    viewer.action("Brush").trigger()
    amount = damage.noise if damage.noise.value() else damage.missing
    edits = {
        "stroke": lambda: QTest.mouseClick(pane, left, pos=middle),
        "slider": lambda: amount.setValue(amount.value() - 2),
        "setting": lambda: document.change_recipe(seed=1),
    }
    for edit in edits.values():
        last = window.shown.job
        watcher.time("", edit, lambda last=last: window.shown.job is not last and pictures)
    waits, _, pauses, _ = zip(*(watcher.rows.pop() for _ in edits), strict=True)
    note = ", ".join(f"{name} {wait:.2f}" for name, wait in zip(edits, waits[::-1], strict=True))
    watcher.rows.append((median(waits), f"Live, `{method}`, {sample}", np.max(pauses, 0), note))
    window.shown.clear()
    for hook in hooks:
        QObject.disconnect(hook)


def _first_sample(watcher):
    previews = []
    watcher.window.runner.previewed.connect(lambda _: previews.append(1))
    for method in ("bcpf", "btc", "btrd", "nonlocal"):
        previews.clear()
        rate = lambda seconds: f"{len(previews) / seconds:.0f} live updates a second"  # noqa: E731
        watcher.time(f"Run `{method}`, first sample", lambda method=method: watcher.start(method), note=rate)


@contextmanager
def watched_window():
    """Yield the watcher of a new window, and a folder that also holds its settings."""
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, folder)
        app = QApplication.instance() or QApplication([])
        set_up(app)
        watcher = Watcher(first_window())
        watcher.window.show()
        exempt_libraries()
        watcher.idle(0.5)
        yield watcher, Path(folder)
        watcher.window.close()


def print_waits(rows):
    print_header("In the window", "Wait, s", "Longest pause, ms", "Of it, CPU", "Over its target", "")
    for seconds, name, pause, note in sorted(rows, key=lambda row: -row[0]):
        target = next((limit for start, limit in _TARGETS.items() if name.startswith(start)), np.inf)
        over = ["wait"] * (seconds > target) + ["pause"] * bool(pause[0] > _PAUSE_TARGET)
        pauses = (f"{1000 * each:.0f}" if each else "" for each in pause)
        print_row(name, f"{seconds:.2f}", *pauses, ", ".join(over), note)


def _launch(folder):
    def once():
        start = perf_counter()
        subprocess.run(
            [sys.executable, "-c", _LAUNCH], check=True, env=os.environ | {"XDG_CONFIG_HOME": folder}
        )
        return perf_counter() - start

    return median(once() for _ in range(5)), "Launch to the painted sample", np.zeros(2), "median of 5"


def run_waits(corpus, only: str) -> None:
    inputs = {
        "small picture": ("cat.png", lambda: ts.sample("cat")),
        "12 megapixels": ("photo.png", lambda: corpus.photograph),
        "whole head": ("head.nii.gz", lambda: corpus.head[0]),
        "64 frames of 480×360": ("clip.mp4", lambda: corpus.long_clip),
    }
    with watched_window() as (watcher, folder):
        launch = _launch(str(folder))
        _first_sample(watcher)
        for sample, method in product(SAMPLES if only in "live" else (), ("bcpf", "nonlocal")):
            _live(watcher, sample, method)
        for name, (file, make) in inputs.items():
            if only in name:
                ts.save(folder / file, make())
                _tour(watcher, name, folder / file)
    print_waits([launch, *watcher.rows])
