"""Hundreds of seeded actions in any order: no crash, hang, leaked thread or result beside the wrong data.

Nothing depends on the clock: a run goes only as far as the test lets it, so a seed always plays the same.
"""

import gc
import math
import os
import random
import sys
import threading
import tracemalloc
import weakref
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QObject, QPoint, Qt
from PyQt6.QtWidgets import QApplication, QDialog, QFileDialog, QGraphicsItem

import tensorstudio as ts
from tensorstudio.data.strokes import Box
from tensorstudio.gui.state.inference import ActiveRun
from tensorstudio.gui.state.tasks import Task
from tensorstudio.methods.table import LOADED, METHODS

SEEDS = range(*map(int, os.environ.get("RANDOM_ACTION_SEEDS", "0 2").split()))  # Widen it for a long hunt.
OWN_METHODS = """
def top(values, observed, shift=0.0):
    return 0 * values + values[observed].max() + shift
def thrice(values, observed):
    yield from (top(values, observed, shift) for shift in (2, 1, 0))
def faulty(values, observed):
    raise KeyError("<b>")
"""


@pytest.fixture
def files(tmp_path):
    """Each file's values lie in a band of their own, so a result tells which data it came from."""
    rng = np.random.default_rng(0)
    shapes = [
        ("a.tif", "image", (20, 24, 3)),
        ("b.tif", "image", (44, 52, 3)),
        ("c.nii", "volume", (10, 12, 9)),
    ]
    shapes += [("d.tif", "video", (4, 14, 16)), ("e.nii", "volume", (8, 9, 6, 3))]
    for band, (name, kind, shape) in enumerate(shapes, 1):
        ts.save(tmp_path / name, ts.Dataset(1000 * band + rng.uniform(0, 20, shape), kind))
    ts.save(tmp_path / "flat.tif", ts.Dataset(np.full((18, 20), 7000.1), "image"))
    ts.save(tmp_path / "row.tif", ts.Dataset(rng.uniform(8000, 8020, (1, 30)), "image"))
    head = np.pad(rng.uniform(9000, 9020, (7, 8, 5)), 2, constant_values=np.nan)
    ts.save(tmp_path / "head.nii", ts.Dataset(head, "volume"))
    (tmp_path / "broken.png").write_bytes(b"")
    return sorted(tmp_path.glob("*.*"))


class Turn(threading.Condition):
    """What a run's thread waits on, with a way to tell that it has come to rest."""

    awaited = None
    reports_allowed = 0

    def wait_for(self, predicate):
        self.awaited = predicate
        super().wait_for(predicate)
        self.awaited = None

    def at_rest(self):
        with self:
            return self.awaited and not self.awaited()


class Lockstep:
    """Holds each run after each report, and has each task done before the window can hear of it."""

    def __init__(self, window, monkeypatch):
        self.window = window
        self.runs = {}  # By task.
        record, offer_preview, start = ActiveRun._record, ActiveRun._offer_preview, Task.start

        def record_and_hold(active, run, report):
            record(active, run, report)
            offer_preview(active)
            turn = active._turn
            with turn:
                turn.wait_for(lambda: turn.reports_allowed or active.pace != "run" or active.stopping)
                turn.reports_allowed = max(turn.reports_allowed - 1, 0)

        def start_and_wait(task):
            if isinstance(active := getattr(task._work, "__self__", None), ActiveRun):
                self.runs[task] = active
            start(task)
            self.until_at_rest(task)

        monkeypatch.setattr("tensorstudio.gui.state.inference.Condition", Turn)
        monkeypatch.setattr(ActiveRun, "_record", record_and_hold)
        monkeypatch.setattr(ActiveRun, "_offer_preview", lambda *_: None)  # Between reports, by the clock.
        monkeypatch.setattr(Task, "start", start_and_wait)
        for module in ("state.inference", "state.shown"):  # Both ration their work by the time it takes.
            monkeypatch.setattr(f"tensorstudio.gui.{module}.perf_counter", lambda: 0.0)
        window.runner._timer.timeout.disconnect()
        monkeypatch.setattr("tensorstudio.gui.files.saving.wait_while", self.deliver_while)

    def until_at_rest(self, task):
        while not (task.wait(1) or (task in self.runs and self.runs[task]._turn.at_rest())):
            pass

    def allow(self, reports):
        if active := self.window.runner._active:
            with active._turn:
                active._turn.reports_allowed = reports
                active._turn.notify()

    def rest(self):
        for task in self.runs:
            self.until_at_rest(task)

    def deliver(self):
        """Let the window hear what the runs and the tasks have done."""
        self.rest()
        self.window.runner._pull()
        QApplication.processEvents()
        while self.window.tasks.busy:
            QApplication.processEvents()

    def deliver_while(self, condition):
        while condition():
            self.deliver()


def layers(project):
    regions = [(each.name, each.corner, each.count) for each in project.annotations.regions]
    return regions, [(each.role, each.top, each.data.shape) for each in project.annotations.overlays]


def actions(user, rng, files, folder, lockstep):
    window, teaching = user.window, user.window.teaching
    controls, document, viewer, damage = (
        window.controls,
        window.document,
        window.viewer,
        window.sidebar.damage,
    )

    inspection = window.inspection

    def paint():
        user.paint(*(tuple(rng.randrange(length) for length in document.scene.data.grid) for _ in range(2)))

    def save(action, name):
        user.destination = folder / name
        action.trigger()

    def reopen():
        if (folder / "work.tsproj").exists():
            window.opening.open_path(folder / "work.tsproj")

    def show_trial():
        if document.trials:
            window.shown.show_trial(rng.choice(document.trials))

    def rewind():
        if frames := window.shown.frames:
            window.shown.seek(rng.randrange(len(frames)))

    def drag():
        """With any tool, from and to anywhere, in the picture or beside it."""
        tool = rng.choice(
            [each for each in viewer.tool_actions[0].actionGroup().actions() if each.isEnabled()]
        )
        tool.trigger()
        pane, button = (
            rng.choice(viewer.stage.shown),
            rng.choice([Qt.MouseButton.LeftButton] * 3 + [Qt.MouseButton.RightButton]),
        )
        points = [QPoint(rng.randint(0, pane.width()), rng.randint(0, pane.height())) for _ in range(4)]
        user.qtbot.mousePress(pane, button, pos=points[0])
        for point in points[1:]:
            user.qtbot.mouseMove(pane, point)
        user.qtbot.mouseRelease(pane, button, pos=points[-1])

    def wide_hole():
        grid, axes = document.scene.data.shape, document.scene.data.axes
        span = tuple(
            (0, n) if axis == "c" else (n // 4, 3 * n // 4) for n, axis in zip(grid, axes, strict=True)
        )
        window.editing.add_step(Box(span=span))

    def command(*menus):
        user.destination = folder / rng.choice(["out.csv", "out.png", "out.npy"])
        listed = [each for title in menus for each in window.menus[title].actions() if not each.menu()]
        rng.choice(listed).trigger()

    def lay_over():
        add = rng.choice([inspection.overlays.add_file, inspection.regions.editing.add_file])
        add((document.scene.path and Path(document.scene.path)) or rng.choice(files))

    def change_a_layer():
        regions, overlays = inspection.regions, inspection.overlays
        tables = [regions.table, overlays.table, inspection.rulers.table]
        for table in tables:
            table.choose(rng.randrange(table.topLevelItemCount() or 1))
        overlays.role.activated.emit(rng.randrange(overlays.role.count()))
        inspection.tabs.setCurrentIndex(rng.randrange(inspection.tabs.count()))
        exports = [*regions.histogram_actions, *regions.course_actions, *inspection.rulers.profile_actions]
        removals = [each.remove_action for each in (regions, overlays, inspection.rulers)]
        user.destination = folder / "out.csv"
        rng.choice([*exports, *removals, regions.mask_action, overlays.raise_action]).trigger()

    def edit_own_methods():
        source = OWN_METHODS.replace(
            "shift=0.0", "offset=0, shift=0.0" if rng.random() < 0.5 else "shift=0.0"
        )
        (folder / "own.py").write_text(source)
        window.runs.own.load_file(folder / "own.py")

    def change_a_setting():
        described = document.method.solver.settings_type.described()
        changes = {"published": rng.random() < 0.5, "max_iterations": 2, "offset": 1, "holes": "texture"}
        document.change_settings(**{name: value for name, value in changes.items() if name in described})

    def reopens_whole():
        """Whatever the work has become, its file gives it back."""
        work = document.project
        ts.save_project(folder / "check.tsproj", work, overwrite=True)
        read = ts.load_project(folder / "check.tsproj")
        damaged = ts.apply_damage(read.scene.data, read.scene.damage)
        for name in ("values", "missing", "roi", "texture_source"):
            np.testing.assert_array_equal(getattr(damaged, name), getattr(document.damaged, name))
        assert (read.recipe, read.annotations.rulers) == (work.recipe, work.annotations.rulers)
        assert layers(read) == layers(work)
        assert [trial.recipe for trial in read.trials] == [trial.recipe for trial in work.trials]

    def close_and_return():
        assert window.close()
        window.show()

    return [
        *[controls.run_action.trigger] * 4,
        *[lambda: lockstep.allow(rng.choice([1, 3, 10, 30]))] * 4,
        *(each.trigger for each in controls.run_actions),
        lambda: controls.go("update"),
        lambda: window.opening.open_path(rng.choice(files)),
        lambda: user.choose(rng.choice([*METHODS, *LOADED, "nonlocal"])),
        lambda: damage.missing.setValue(rng.choice([0, 30, 99])),
        lambda: damage.noise.setValue(rng.choice([0, 10])),
        lambda: damage.pattern.setCurrentIndex(rng.randrange(damage.pattern.count())),
        lambda: rng.choice(viewer.view_actions + viewer.mask_actions).trigger(),
        lambda: save(window.saving.result_action, "result.npy"),
        lambda: save(window.saving.project_as_action, "work.tsproj"),
        window.editing.undo_action.trigger,
        window.editing.redo_action.trigger,
        window.editing.keep_action.trigger,
        window.sidebar.damage.clean.toggle,
        controls.denoise.toggle,
        controls.live.action.toggle,
        teaching.inside_action.toggle,
        teaching.uncertainty_action.trigger,
        controls.continuing.action.trigger,
        lambda: window.marking.sensitivity.setValue(rng.choice([0, 60, 100])),
        lambda: rng.choice([window.marking.dust_action, window.marking.another_action]).trigger(),
        lambda: command("Mask"),
        lambda: command("View"),
        lambda: command("Run", "Teach"),
        *[lambda: command("Inspect")] * 2,
        *[drag] * 5,
        *(wide_hole, lay_over, change_a_layer, edit_own_methods, change_a_setting, reopens_whole),
        *(paint, reopen, show_trial, rewind, close_and_return),
    ]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_actions(user, files, tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr("tensorstudio.gui.state.editing.QUICK_SIZE", 0)  # As on large data.
    monkeypatch.setattr("tensorstudio.gui.state.runner._WORTH_KEEPING", -1 if seed % 2 else math.inf)
    monkeypatch.setattr(
        "tensorstudio.gui.inspection.panel.wait_while", lambda busy: lockstep.deliver_while(busy)
    )
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(rng.choice(files)), ""))
    monkeypatch.setattr(QDialog, "exec", lambda _: 0)
    monkeypatch.setattr(sys, "path", sys.path[:])
    rng, window = random.Random(seed), user.window
    user.open(files[0])
    lockstep = Lockstep(window, monkeypatch)
    choices, results_seen = actions(user, rng, files, tmp_path, lockstep), 0
    for _ in range(300):
        rng.choice(choices)()
        lockstep.rest()
        if rng.random() < 0.7:  # Otherwise the next action comes while news of this one is on its way.
            lockstep.deliver()
        assert "Something went wrong" not in window.notices.text
        if preview := window.shown.preview:
            given = window.document.scene.data.values
            assert preview.values.shape == given.shape
            assert abs(np.nanmedian(preview.values) - np.nanmedian(given)) < 400
            results_seen += 1
    assert results_seen


def test_memory_stays_flat_over_many_runs(user, monkeypatch):
    """Arrays and objects are counted, and not all memory: Python's and pyqtgraph's caches grow by leaps."""

    def held_after(runs):
        for _ in range(runs):
            user.run()
            user.window.document.set_trials(user.window.document.trials[-1:])
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        kinds = Counter(map(type, gc.get_objects()))
        objects = Counter({kind: count for kind, count in kinds.items() if is_ours(kind)})
        arrays = [tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)]
        snapshot = tracemalloc.take_snapshot().filter_traces(
            [*arrays, tracemalloc.Filter(False, "*pyqtgraph*")]
        )
        return objects, sum(trace.size for trace in snapshot.traces)

    def is_ours(kind):
        return str(kind.__module__).startswith("tensorstudio") or issubclass(kind, QObject | QGraphicsItem)

    monkeypatch.setattr("tensorstudio.garbage._LIBRARY_OBJECTS", math.inf)  # What is frozen is not counted.
    user.window.document.change_recipe(settings={"max_iterations": 2})
    one_result = user.run().values.nbytes
    tracemalloc.start()
    try:
        (objects, size), (objects_later, size_later) = held_after(6), held_after(10)
    finally:
        tracemalloc.stop()
    assert size > one_result > size_later - size
    assert not objects_later - objects


@pytest.mark.parametrize("method", ["btc", "nonlocal"])
def test_a_run_in_the_table_lets_go_of_its_solver_and_still_has_its_std(user, method):
    first, solver = user.run(method), weakref.ref(user.window.runner.run.solver)
    gc.freeze()  # As the window does when a library has been loaded.
    second = user.run()
    assert solver() is None
    assert np.array_equal(first.std, second.std)
