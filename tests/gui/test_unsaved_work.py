import numpy as np
import pytest
from PyQt6.QtWidgets import QMessageBox

import tensorstudio as ts

Answer = QMessageBox.StandardButton


def test_untouched_work_goes_without_a_question(user):
    user.choose("btc")
    user.window.opening.open_sample("cat")
    user.wait()
    assert (user.questions, user.studio.document.scene.data.name) == (0, "cat.png")


def test_cancel_keeps_the_work_open(user):
    user.paint((5, 5), (20, 20))
    scene, user.answer = user.studio.document.scene, Answer.Cancel
    user.window.opening.open_sample("cat")
    user.wait()
    assert not user.window.close()
    assert (user.questions, user.studio.document.scene) == (2, scene)


@pytest.mark.parametrize("destination", [None, "no such folder/work.tsproj"])
def test_a_save_that_is_abandoned_or_fails_keeps_the_work_open(user, tmp_path, destination):
    user.run("biharmonic")
    user.answer, user.destination = Answer.Save, destination and tmp_path / destination
    assert not user.window.close()
    assert user.studio.document.modified


def test_saved_work_opens_again_with_its_runs(user, tmp_path):
    user.paint((5, 5), (20, 20))
    missing, result = user.studio.document.damaged.missing, user.run("btc")
    user.answer, user.destination = Answer.Save, tmp_path / "work.tsproj"
    user.window.opening.open_sample("cat")
    user.wait()
    user.open(tmp_path / "work.tsproj")
    document = user.studio.document
    assert (user.questions, document.modified, document.recipe.method) == (1, False, "btc")
    assert np.array_equal(document.damaged.missing, missing)
    assert np.array_equal(user.studio.display.result.values, result.values)


@pytest.fixture
def costly_run(user, monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.runner._WORTH_KEEPING", 0)
    user.window.controls.step()
    user.wait()
    return user.studio.runner.job


def test_a_run_under_way_is_asked_about_and_saved_as_it_stands(user, costly_run, tmp_path):
    user.answer = Answer.Cancel
    assert not user.window.close()
    assert user.studio.runner.paused
    seen = user.studio.display.preview.values
    user.answer, user.destination = Answer.Save, tmp_path / "work.tsproj"
    assert user.window.close()
    (trial,) = ts.load_project(tmp_path / "work.tsproj").trials
    assert np.array_equal(trial.result.values, seen)


def test_other_damage_leaves_a_costly_run_in_the_table(user, costly_run, qtbot):
    document, display = user.studio.document, user.studio.display
    user.window.sidebar.damage.missing.setValue(10)
    qtbot.waitUntil(lambda: bool(document.trials))
    assert (document.trials[0].scene, display.preview) == (costly_run.scene, None)
    user.window.editing.undo_action.trigger()
    assert display.result is document.trials[0].result


def test_a_discarded_run_does_not_join_the_next_work(user, costly_run):
    user.window.opening.open_sample("cat")
    user.wait()
    user.wait()
    assert (user.questions, user.studio.document.trials) == (1, ())


def test_keeping_a_result_keeps_later_marks_and_undo_shows_it_again(user):
    document, editing = user.studio.document, user.window.editing
    filled, result = document.damaged.missing, user.run("biharmonic")
    user.paint((5, 5), (20, 20))
    later = document.damaged.missing & ~filled
    editing.keep_action.trigger()
    assert later.any()
    assert np.array_equal(document.damaged.missing, later)
    editing.undo_action.trigger()
    assert user.studio.display.result is result


def test_saving_says_what_the_file_lacks(user, tmp_path):
    save, notices = user.window.saving.result_action, user.studio.notices
    user.run("biharmonic")
    user.paint((5, 5), (20, 20))
    user.save(save, tmp_path / "early.png")
    assert "last edits are not in it" in notices.text
    user.window.editing.keep_action.trigger()
    user.choose("bcpf")
    user.window.controls.step()
    user.wait()
    user.save(save, tmp_path / "during.png")
    assert not (tmp_path / "during.png").exists()
    user.window.controls.stop_action.trigger()
    user.wait()
    user.save(save, tmp_path / "stopped.png")
    assert "stopped early" in notices.text
