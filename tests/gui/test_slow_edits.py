"""Edits to large data are made in the background. Whatever follows one at once must come after it."""

import threading

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.strokes import Stroke
from tensorstudio.files import load_mask


@pytest.fixture(autouse=True)
def _large_data(monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.state.editing.QUICK_SIZE", 0)


def dab(user, row):
    user.paint((row, 20), (row, 30))


def painted_rows(scene):
    return [step.points[0][1] for step in scene.damage if isinstance(step, Stroke)]


def test_edits_are_made_in_order_before_the_run_that_follows(user):
    user.window.sidebar.damage.missing.setValue(1)
    for _ in range(2):
        user.window.viewer.action("Grow").trigger()
    dab(user, 5)
    user.choose("biharmonic")
    user.press_run()
    user.wait()
    kinds = [type(step).__name__ for step in user.window.shown.trial.scene.damage]
    assert kinds == ["RandomGaps", "Grow", "Grow", "Stroke"]


def test_undo_takes_back_the_stroke_just_before_it(user):
    for row in (5, 10, 15, 20):
        dab(user, row)
        if row in (5, 15):
            user.window.editing.undo_action.trigger()
    user.wait()
    assert painted_rows(user.window.document.scene) == [10, 20]


def test_a_stroke_made_after_keep_result_lands_on_the_kept_data(user):
    result = user.run("biharmonic")
    dab(user, 5)
    user.window.editing.keep_action.trigger()
    dab(user, 10)
    user.wait()
    scene = user.window.document.scene
    assert (scene.data, painted_rows(scene)) == (result.data, [10])


def test_saves_include_the_last_stroke(user, tmp_path):
    dab(user, 5)
    user.save(user.window.saving.project_action, tmp_path / "work.tsproj")
    assert painted_rows(ts.load_project(tmp_path / "work.tsproj").scene) == [5]
    dab(user, 10)
    user.save(user.window.saving.mask_action, tmp_path / "mask.npy")
    assert load_mask(tmp_path / "mask.npy", user.window.document.scene.data)[10, 20:31].all()


def test_closing_asks_about_the_last_stroke(user):
    dab(user, 5)
    user.window.close()
    assert user.questions == 1


def test_a_failed_edit_holds_nothing_up(user, monkeypatch):
    monkeypatch.setattr("tensorstudio.data.strokes.Grow.mark", lambda *_: 1 / 0)
    user.window.viewer.action("Grow").trigger()
    dab(user, 5)
    user.wait()
    assert user.window.notices.is_error
    assert painted_rows(user.window.document.scene) == [5]


def test_strokes_stay_on_screen_while_they_wait(user, monkeypatch, qtbot):
    user.window.sidebar.damage.missing.setValue(0)
    user.wait()
    pane, turns, mark = user.window.viewer.stage.main, threading.Semaphore(0), Stroke.mark

    def held(*arguments):
        turns.acquire(timeout=60)
        mark(*arguments)

    def colours():
        image = pane.grab()
        while not pane.settled:
            image = pane.grab()
        return [image.toImage().pixel(pane.position_of((row, 25)).toPoint()) for row in (5, 10, 15)]

    monkeypatch.setattr(Stroke, "mark", held)
    before = colours()
    for row in (5, 10, 15):
        dab(user, row)
    user.window.viewer.action("Pan").trigger()
    seen = [colours()]
    for count in (1, 2, 3):
        turns.release()
        qtbot.waitUntil(lambda count=count: len(user.window.document.scene.damage) == count, timeout=60_000)
        seen.append(colours())
    assert len(np.unique(seen)) == 1
    user.window.editing.undo_action.trigger()
    assert colours() == [*seen[0][:2], before[2]]
