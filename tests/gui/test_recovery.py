import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PyQt6.QtWidgets import QMessageBox

import tensorstudio as ts
from tensorstudio.project.storage.snapshots import read_notes, read_snapshot

Answer = QMessageBox.StandardButton

# The real program, which marks a box and runs. Then it says so, and waits to be ended.
VICTIM = """
import sys
from pathlib import Path
from PyQt6.QtCore import QTimer
import tensorstudio as ts
from tensorstudio.data.strokes import Box
from tensorstudio.gui import app
from tensorstudio.gui.files import recovery

def first_window():
    data = ts.Dataset(ts.sample("camera").values[:24, :24], "image", name="mine.png")
    window = app.Window(ts.Project(scene=ts.Scene(data=data)))

    def work():
        window.editing.add_step(Box(span=((2, 5), (3, 9))))
        window.sidebar.method.choose("halrtc")
        window.controls.run()

    window.runner.ended.connect(lambda: print("ran", flush=True))
    QTimer.singleShot(0, work)
    return window

app.first_window, app.recovery_folder = first_window, lambda: Path(sys.argv[1])
recovery._DELAY_MS = int(sys.argv[2])
app.main()
"""


@pytest.fixture
def root(user, tmp_path):
    user.window.recovery._timer.setInterval(0)
    user.window.recovery.start(tmp_path / "recovery")
    return tmp_path / "recovery"


def kept(root):
    return [each.parent for each in root.glob("*/project.json")]


def left_behind(user, root):
    """Copy the window's snapshot to a folder that no one holds, as if the window had crashed."""
    user.window.recovery.flush()
    return shutil.copytree(*kept(root), root / "crashed")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM"])
def test_strokes_and_runs_outlive_the_program(user, root, tmp_path, qtbot, ending):
    # When it is asked to end, it must not count on having made a snapshot before.
    command = [sys.executable, "-c", VICTIM, root, "0" if ending == "SIGKILL" else "1000000000"]
    settings = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as victim:
        try:
            assert victim.stdout.readline() == "ran\n"
            if ending == "SIGKILL":
                qtbot.waitUntil(lambda: any(read_notes(each)["runs"] for each in kept(root)), timeout=120_000)
                assert not user.window.recovery.offer()  # It is still running.
            victim.send_signal(getattr(signal, ending))
            victim.wait(120)
        finally:
            victim.kill()
    (left,) = kept(root)
    user.answer = Answer.Open
    assert user.window.recovery.offer()
    user.wait()
    document = user.window.document
    assert (document.scene.data.name, document.damaged.missing.sum()) == ("mine.png", 18)
    assert user.window.shown.result.method == "halrtc" and user.window.isWindowModified()
    user.window.recovery.flush()
    (own,) = kept(root)
    assert own != left and len(read_snapshot(own).trials) == 1


def test_a_copy_is_kept_only_while_there_is_something_to_lose(user, root, tmp_path):
    flush = user.window.recovery.flush
    flush()
    assert not root.exists()
    user.paint((5, 5), (20, 20))
    flush()
    assert read_snapshot(*kept(root)).scene.damage == user.window.document.scene.damage
    user.save(user.window.saving.project_action, tmp_path / "work.tsproj")
    flush()
    assert not list(root.glob("*/*"))
    user.paint((1, 1), (2, 2))
    flush()
    assert user.window.close()
    assert not list(root.iterdir())


def test_only_discard_deletes_what_was_left(user, root, monkeypatch):
    user.paint((5, 5), (20, 20))
    left, scene = left_behind(user, root), user.window.document.scene
    # Later; then Recover, but Cancel when asked about the open work.
    answers = iter([Answer.Cancel, Answer.Open, Answer.Cancel, Answer.Discard])
    with monkeypatch.context() as patch:
        patch.setattr(QMessageBox, "exec", lambda _: next(answers))
        for stays in (True, True, False):
            assert user.window.recovery.offer()
            user.wait()
            assert (left.exists(), user.window.document.scene) == (stays, scene)


def test_recovered_work_knows_its_file_and_that_the_file_has_changed(user, root, tmp_path):
    save, path = user.window.saving.project_action, tmp_path / "work.tsproj"
    user.save(save, path)
    user.window.document.hide_truth(True)
    left_behind(user, root)
    user.paint((5, 5), (20, 20))
    user.save(save, None)
    user.answer = Answer.Open
    user.window.recovery.recover_action.trigger()
    user.wait()
    assert user.window.document.file.path == path and user.window.document.truth_hidden
    user.save(save, None)
    assert "another window" in user.window.notices.text
    assert len(ts.load_project(path).scene.damage) == 2


def test_a_long_run_is_kept_as_it_stands_at_a_log_out(user, root, monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.state.runner._WORTH_KEEPING", 0)
    user.window.controls.step()
    user.wait()
    seen = user.window.shown.preview.values
    user.window.shut_down()
    assert np.array_equal(read_snapshot(*kept(root)).trials[0].result.values, seen)


def test_a_damaged_copy_is_reported_and_left(user, root):
    user.paint((5, 5), (20, 20))
    left = left_behind(user, root)
    next(left.glob("*.npy")).write_bytes(b"")
    user.answer = Answer.Open
    user.window.recovery.offer()
    user.wait()
    assert "damaged" in user.window.notices.text and left.exists()


def test_the_user_is_told_if_no_copy_can_be_kept(user, root, qtbot):
    root.touch()
    user.paint((5, 5), (20, 20))
    qtbot.waitUntil(lambda: "a crash would lose it" in user.window.notices.text, timeout=120_000)
