import numpy as np
import pytest
from PyQt6.QtWidgets import QMessageBox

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
