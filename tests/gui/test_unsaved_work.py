import threading
from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFileDialog, QMessageBox

import tensorstudio as ts

Answer = QMessageBox.StandardButton
LESSON = """title = "A short one"
[[step]]
set = { tensor = "cp", shape = [6, 6, 6], ranks = 1, missing = 0.3 }
ask = { max_rank = 2, ard = true, noise = 0.1 }
do = "Add noise, and run."
action = "run"
"""


def test_untouched_work_goes_without_a_question(user):
    user.choose("btc")
    user.window.opening.open_sample("cat")
    user.wait()
    assert (user.questions, user.window.document.scene.data.name) == (0, "cat.png")


def test_cancel_keeps_the_work_open(user):
    user.paint((5, 5), (20, 20))
    scene, user.answer = user.window.document.scene, Answer.Cancel
    user.window.opening.open_sample("cat")
    user.wait()
    assert not user.window.close()
    assert (user.questions, user.window.document.scene) == (2, scene)


@pytest.mark.parametrize("destination", [None, "no such folder/work.tsproj"])
def test_a_save_that_is_abandoned_or_fails_keeps_the_work_open(user, tmp_path, destination):
    user.run("biharmonic")
    user.answer, user.destination = Answer.Save, destination and tmp_path / destination
    assert not user.window.close()
    assert user.window.document.modified


def test_saved_work_opens_again_with_its_runs(user, tmp_path):
    user.paint((5, 5), (20, 20))
    missing, result = user.window.document.damaged.missing, user.run("btc")
    user.answer, user.destination = Answer.Save, tmp_path / "work.tsproj"
    user.window.opening.open_sample("cat")
    user.wait()
    user.open(tmp_path / "work.tsproj")
    document = user.window.document
    assert (user.questions, document.modified, document.recipe.method) == (1, False, "btc")
    assert np.array_equal(document.damaged.missing, missing)
    assert np.array_equal(user.window.shown.result.values, result.values)


def test_a_run_from_before_the_last_strokes_is_on_show_again(user, tmp_path):
    result = user.run("biharmonic")
    user.paint((5, 5), (20, 20))
    user.save(user.window.saving.project_action, tmp_path / "work.tsproj")
    user.open(tmp_path / "work.tsproj")
    assert np.array_equal(user.window.shown.result.values, result.values)
    assert len(user.window.document.scene.damage) == 2 and not user.window.isWindowModified()


def press(user, title):
    next(button for button in user.window.notices.buttons if button.text() == title).click()
    user.wait()


@pytest.fixture
def changed_elsewhere(user, tmp_path):
    """The window's file, to which another window has saved since; and this one has a stroke more."""
    user.save(user.window.saving.project_action, path := tmp_path / "work.tsproj")
    user.open(path)
    theirs = ts.load_project(path)
    ts.save_project(path, replace(theirs, recipe=replace(theirs.recipe, seed=7)), overwrite=True)
    user.paint((5, 5), (20, 20))
    return path


@pytest.mark.parametrize("how", ["project_action", "project_as_action", "close"])
def test_what_another_window_saved_is_not_replaced_unasked(user, changed_elsewhere, tmp_path, how):
    user.answer = Answer.Save
    if how == "close":
        assert not user.window.close()
    else:
        user.save(getattr(user.window.saving, how), changed_elsewhere)
    assert "another window" in user.window.notices.text
    assert user.window.isWindowModified()
    user.destination = tmp_path / "mine.tsproj"
    press(user, "Save as…")
    assert ts.load_project(changed_elsewhere).recipe.seed == 7
    assert ts.load_project(user.destination).scene.damage == user.window.document.scene.damage


def test_it_is_replaced_when_asked_and_our_own_saves_raise_no_question(user, changed_elsewhere):
    save = user.window.saving.project_action
    user.save(save, None)
    press(user, "Replace it")
    for point in ((1, 1), (2, 9)):  # The second save is asked for before the first has been heard from.
        user.paint(point, (9, 9))
        save.trigger()
    user.wait()
    assert not user.window.notices.is_error and not user.window.isWindowModified()
    assert len(ts.load_project(changed_elsewhere).scene.damage) == 4


def test_closing_waits_for_a_save_whatever_else_is_under_way(user, tmp_path, monkeypatch):
    may_write, tasks = threading.Event(), user.window.tasks
    monkeypatch.setattr("os.fsync", lambda _: may_write.wait())
    user.paint((5, 5), (20, 20))
    user.window.saving.save_project(tmp_path / "work.tsproj")
    tasks.start(may_write.wait, label="Reading…")
    QTimer.singleShot(0, may_write.set)
    user.answer = Answer.Cancel
    closed = user.window.close()
    may_write.set()
    assert closed and not user.questions


def test_a_hidden_truth_stays_hidden(user, tmp_path):
    teaching, shown, path = user.window.teaching, user.window.shown, tmp_path / "class.tsproj"
    teaching.synthetic_action.trigger()
    teaching.dialog.shape.setText("8 8 8")
    teaching.dialog.build_button.click()
    user.wait()
    user.run()
    user.save(user.window.saving.project_action, path)
    teaching.reveal_action.trigger()
    assert shown.truth.ranks == (3,) and not user.window.isWindowModified()
    user.open(path)
    assert shown.result and (shown.truth.ranks, shown.truth.noise_sigma) == ((), None)
    user.save(user.window.runs.table_action, tmp_path / "runs.csv")
    assert "damage" not in (tmp_path / "runs.csv").read_text()
    teaching.reveal_action.trigger()
    user.save(user.window.saving.project_action, None)
    user.open(path)
    assert shown.truth.ranks == (3,)
    teaching.reveal_action.trigger()
    assert user.window.isWindowModified()


def test_a_hand_out_opens_as_a_repair_that_its_key_can_score(user, tmp_path, monkeypatch):
    names = iter(["sheet.tsproj", "key.tsproj"])
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(tmp_path / next(names))])
    expected = user.run("biharmonic")
    user.save(user.window.saving.handout_action, tmp_path)
    user.open(tmp_path / "sheet.tsproj")
    assert not user.window.document.scene.clean and not user.window.document.trials
    answer, key = user.run("biharmonic"), ts.load_project(tmp_path / "key.tsproj")
    assert np.array_equal(answer.values, expected.values)
    assert ts.score(key.scene.data, answer) == key.trials[0].scores


@pytest.fixture
def costly_run(user, monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.state.runner._WORTH_KEEPING", 0)
    user.window.controls.step()
    user.wait()
    return user.window.runner.job


def test_a_run_under_way_is_asked_about_and_saved_as_it_stands(user, costly_run, tmp_path):
    user.answer = Answer.Cancel
    assert not user.window.close()
    assert user.window.runner.paused
    seen = user.window.shown.preview.values
    user.answer, user.destination = Answer.Save, tmp_path / "work.tsproj"
    assert user.window.close()
    (trial,) = ts.load_project(tmp_path / "work.tsproj").trials
    assert np.array_equal(trial.result.values, seen)


def test_other_damage_leaves_a_costly_run_in_the_table(user, costly_run):
    document, shown = user.window.document, user.window.shown
    user.window.sidebar.damage.missing.setValue(10)
    user.until(lambda: bool(document.trials))
    assert (document.trials[0].scene, shown.preview) == (costly_run.scene, None)
    user.window.editing.undo_action.trigger()
    assert shown.result is document.trials[0].result


def test_a_discarded_run_does_not_join_the_next_work(user, costly_run):
    user.window.opening.open_sample("cat")
    user.wait()
    user.wait()
    assert (user.questions, user.window.document.trials) == (1, ())


def test_keeping_a_result_keeps_later_marks_and_undo_shows_it_again(user):
    document, editing = user.window.document, user.window.editing
    filled, result = document.damaged.missing, user.run("biharmonic")
    user.paint((5, 5), (20, 20))
    later = document.damaged.missing & ~filled
    editing.keep_action.trigger()
    assert later.any()
    assert np.array_equal(document.damaged.missing, later)
    editing.undo_action.trigger()
    assert user.window.shown.result is result


def test_saving_says_what_the_file_lacks(user, tmp_path):
    save, notices = user.window.saving.result_action, user.window.notices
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


@pytest.mark.filterwarnings("ignore::tensorstudio.errors.FileNotice")
def test_what_reading_or_writing_did_to_the_values_is_said(user, tmp_path):
    values = np.linspace(-500, 500, 400).reshape(20, 20)
    user.window.opening.open_dataset(ts.Dataset(values, "image", metadata={"notice": "It was resampled."}))
    user.wait()
    assert user.window.notices.text == "It was resampled."
    for name, stretched in (("a.png", True), ("a.tif", False)):
        user.window.saving.save_result(tmp_path / name)
        user.wait()
        assert ("stretched" in user.window.notices.text) == stretched


@pytest.fixture
def repairing(user):
    user.window.opening.open_dataset(user.window.document.scene.data)
    user.wait()
    user.paint((5, 5), (20, 20))
    user.run("biharmonic")
    return user


def test_a_saved_result_settles_its_marks_its_drafts_and_what_was_kept(repairing, tmp_path):
    user, window = repairing, repairing.window
    window.editing.keep_action.trigger()
    for place in ((9, 5), (15, 5)):
        user.paint(place, (20, 30))
        user.run()
    assert window.document.unsaved == ["the marks", "3 runs"]
    user.save(window.saving.result_action, tmp_path / "out.png")
    assert not window.isWindowModified()
    window.editing.keep_action.trigger()
    user.open(tmp_path / "out.png")
    assert user.questions == 0


def test_what_a_saved_result_does_not_hold_is_still_asked_about(repairing, tmp_path):
    user, document, save = repairing, repairing.window.document, repairing.window.saving.result_action
    user.save(save, tmp_path / "no such folder" / "out.png")
    assert document.unsaved == ["the marks", "1 run"]
    user.window.notices.dismiss()
    user.run("halrtc")
    user.save(save, tmp_path / "out.png")
    assert document.unsaved == ["1 run"]
    user.paint((9, 5), (20, 30))
    user.save(save, tmp_path / "out.png")
    assert document.unsaved == ["the marks", "1 run"]


def test_a_saved_result_does_not_stand_in_for_the_projects_own_file(repairing, tmp_path):
    user, saving = repairing, repairing.window.saving
    user.save(saving.project_action, tmp_path / "work.tsproj")
    user.paint((9, 5), (20, 30))
    user.run()
    user.save(saving.result_action, tmp_path / "out.png")
    assert user.window.document.unsaved == ["the marks", "the runs"]


def test_a_lesson_is_left_without_a_question_unless_the_student_went_beyond_it(user, tmp_path):
    path, teaching = tmp_path / "lesson.toml", user.window.teaching
    path.write_text(LESSON)
    for _ in range(2):
        teaching.open_lesson(path)
        user.wait()
        teaching.tutor.perform()
        user.wait()
        assert user.window.document.trials
    assert user.questions == 0
    user.run("halrtc")
    assert user.window.document.unsaved == ["1 run"]


def test_a_part_of_a_video_is_saved_as_a_part_and_never_over_the_whole(user, tmp_path, monkeypatch):
    clip, names = tmp_path / "clip.mkv", []
    ts.save(clip, ts.Dataset(ts.sample("bunny").values[:8, :32, :32].astype("u1"), "video"))
    part = {"frames": (2, 5), "scale": 0.5}
    monkeypatch.setattr("tensorstudio.gui.files.opening.ask_options", lambda *given: given[-1](part))
    monkeypatch.setattr(QFileDialog, "selectFile", lambda _, name: names.append(name))
    user.open(clip)
    user.paint((1, 5, 5), (1, 9, 9))
    user.run("biharmonic")
    user.window.editing.keep_action.trigger()
    user.save(user.window.saving.project_action, tmp_path / "work.tsproj")
    user.open(tmp_path / "work.tsproj")
    assert "frames 2 to 4" in user.window.about.facts
    user.window.saving.save_result(tmp_path / "out.mkv")
    user.wait()
    assert "only a part of clip.mkv: frames 2 to 4, reduced to 16×16" in user.window.notices.text
    assert names == ["clip_frames2-4_16x16.tsproj"]
    user.window.saving.save_result(clip)
    user.wait()
    assert user.window.notices.is_error and len(ts.load(clip).values) == 8
