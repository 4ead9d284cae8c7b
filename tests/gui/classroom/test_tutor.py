import threading

import pytest
from PyQt6.QtCore import Qt

from tensorstudio.teaching.lessons import bundled_lessons

LESSONS = list(bundled_lessons())


def settle(user):
    user.wait()
    user.wait()  # A page may start its own work once the run has ended.
    assert not user.window.notices.is_error, user.window.notices.text


def test_the_menu_lists_the_lessons_in_order(window):
    window.teaching.lessons_menu.aboutToShow.emit()
    texts = [each.text() for each in window.teaching.lessons_menu.actions()]
    assert (texts[1], texts[9]) == ("&2  Overfitting and ARD", "1&0  The mean, and samples")


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_what_a_lesson_claims_really_happens(user, path, monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.classroom.tutor._UPDATE_MS", 0)
    user.open(path)
    tutor = user.window.teaching.tutor
    for number, step in enumerate(tutor.lesson.steps, 1):
        assert step.checks and tutor.number == number
        assert not tutor.passed and not tutor.card.notice.isVisible()
        tutor.do_action.trigger()
        if step.action == "update":
            user.until(lambda: tutor.passed)
        user.wait()
        settle(user)
        assert tutor.passed, f"step {number}: {tutor.card.notice.text()}"
        assert tutor.card.notice.text() == step.notice
        tutor.next_action.trigger()
        user.wait()
    assert user.questions == 0


def test_a_student_s_own_clicks_are_checked(user):
    user.open(LESSONS[1])
    teaching = user.window.teaching
    tutor = teaching.tutor
    user.run()
    assert tutor.passed and "training error" in tutor.card.verdict.text()
    assert "true σ" not in tutor.card.verdict.text()  # It is still a secret.
    tutor.next_action.trigger()
    user.run()
    assert not tutor.passed and tutor.card.notice.text().startswith("Not as expected")
    teaching.timeline.ard.click()
    user.run()
    assert tutor.passed and "step 1" in tutor.card.verdict.text()
    tutor.next_action.trigger()
    teaching.timeline.reveal_button.click()
    user.wait()
    assert "(true σ 1)" in tutor.card.verdict.text()


def test_a_verdict_that_waits_for_a_task_is_given_when_that_ends(user):
    user.open(LESSONS[1])
    tutor, release = user.window.teaching.tutor, threading.Event()
    user.run()
    tutor.next_action.trigger()
    settle(user)
    user.window.tasks.start(release.wait)
    try:
        user.press_run()
        user.until(lambda: bool(user.window.shown.result) and not user.window.runner.working)
        user.qtbot.wait(40)
    finally:
        release.set()
    user.until(lambda: tutor.card.notice.text().startswith("Not as expected"))


def test_a_click_in_the_wrong_place_is_answered(user):
    user.open(LESSONS[4])
    tutor = user.window.teaching.tutor
    tutor.go_to(3)
    settle(user)
    for index, right in (((60, 66), False), ((10, 110), True)):
        widget, place = user.window.viewer.widget_position(index)
        user.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place)
        settle(user)
        assert tutor.passed == right != tutor.card.notice.text().startswith("Not as expected")


def test_a_step_can_be_done_without_those_before_it(user):
    user.open(LESSONS[1])
    tutor = user.window.teaching.tutor
    tutor.next_action.trigger()
    tutor.next_action.trigger()
    settle(user)
    user.window.teaching.timeline.reveal_button.click()
    user.wait()
    assert tutor.passed


def test_a_lecturer_s_text_stays_text_and_a_broken_lesson_costs_nothing(user, tmp_path):
    path, words = tmp_path / "mine.toml", "<b>bold</b> & <img src=x> " + "w" * 400
    path.write_text(
        f'title = "{words}"\n[[step]]\nset = {{ tensor = "cp" }}\ndo = "{words}"\nnotice = "{words}"'
    )
    width = user.window.width()
    user.open(path)
    card, scene = user.window.teaching.tutor.card, user.window.document.scene
    for text in (card.title, card.do, card.notice):
        assert text.text().startswith(words) and text.textFormat() == Qt.TextFormat.PlainText
    assert user.window.width() == width

    path.write_text("title = ")
    user.open(path)
    assert "mine.toml" in user.window.notices.text
    assert user.window.document.scene is scene and card.isVisible()
    user.window.opening.open_sample("camera")
    user.wait()
    assert not card.isVisible()


def test_a_long_text_is_wrapped_and_not_cut_short(user):
    user.open(LESSONS[6])
    text = user.window.teaching.tutor.card.do
    text.setText("word " * 60)
    user.wait()
    before = text.grab().toImage()
    text.setText("word " * 59 + "last ")
    user.wait()
    assert text.grab().toImage() != before
