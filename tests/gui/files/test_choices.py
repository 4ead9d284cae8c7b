import threading

import numpy as np
import pytest
import scipy.io
from PyQt6.QtCore import Qt, QThread, QTimer
from PyQt6.QtWidgets import QProgressDialog, QPushButton, QWidget

import tensorstudio as ts
from tensorstudio.files.reading import Entry
from tensorstudio.gui.files import choosing, frames_form
from tensorstudio.gui.files.choosing import ChoiceDialog
from tensorstudio.gui.files.filters import mask_filters, open_filters, save_filters
from tensorstudio.gui.state.tasks import Tasks, wait_while
from tests.files.making import noise, smooth, write_video


@pytest.fixture
def parent(qtbot):
    widget = QWidget()
    qtbot.addWidget(widget)
    return widget


def options_for(path, parent):
    """Return the options that opening would use, or None if it was cancelled."""
    tasks, used = Tasks(parent), []
    choosing.ask_options(path, tasks, parent, used.append)
    wait_while(lambda: tasks.busy)
    return used[0] if used else None


def answer(monkeypatch, act):
    monkeypatch.setattr(ChoiceDialog, "exec", lambda dialog: act(dialog) is not False)


def test_nothing_is_asked_when_nothing_is_open_to_choice(tmp_path, parent, monkeypatch):
    answer(monkeypatch, lambda _: False)
    ts.save(tmp_path / "a.png", ts.Dataset(noise(4, 5, 3), "image"))
    ts.save(tmp_path / "a.npz", ts.Dataset(noise(4, 5, 6), "video"))
    np.savez(tmp_path / "b.npz", photo=noise(4, 5, 3), rank=3)
    write_video(tmp_path / "a.mp4", smooth())
    (tmp_path / "broken.mat").write_text("broken")
    assert [options_for(path, parent) for path in tmp_path.iterdir()] == [{}] * 5


def test_a_matlab_video_is_chosen_and_its_axes_swapped_by_keyboard(tmp_path, parent, monkeypatch, qtbot):
    clip = noise(4, 5, 6, 3)
    scipy.io.savemat(tmp_path / "a.mat", {"still": clip[0], "clip": clip.transpose(2, 1, 3, 0)})

    def act(dialog):
        assert dialog.chooser.currentText().startswith("clip")  # The largest.
        dialog.form.meaning.setCurrentText("A colour video")
        assert [box.currentText() for box in dialog.form.boxes] == ["Rows", "Columns", "Colour", "Time"]
        qtbot.keyClick(dialog.form.boxes[0], Qt.Key.Key_Down)
        assert "4×5×6×3" in dialog.summary.text()

    answer(monkeypatch, act)
    options = options_for(tmp_path / "a.mat", parent)

    assert options == {"variable": "clip", "axes": "xyct"}
    assert np.array_equal(ts.load(tmp_path / "a.mat", **options).values, clip)


def test_cancelling_opens_nothing(tmp_path, parent, monkeypatch):
    np.save(tmp_path / "a.npy", noise(4, 5, 6))
    answer(monkeypatch, lambda _: False)
    assert options_for(tmp_path / "a.npy", parent) is None


def test_a_large_video_is_offered_in_part(tmp_path, parent, monkeypatch):
    monkeypatch.setattr(frames_form, "COMFORTABLE_VALUES", 20_000)
    path = write_video(tmp_path / "a.mp4", smooth(30))
    answer(monkeypatch, lambda dialog: dialog.form.first.setValue(20))

    options = options_for(path, parent)

    assert options == {"frames": (20, 30), "scale": 0.5}
    assert ts.load(path, **options).shape == (10, 16, 24, 3)


def test_more_than_the_limit_cannot_be_chosen(parent):
    dialog = ChoiceDialog("<b>.mp4", [Entry("", (9000, 1080, 1920, 3), "tyxc", fps=30)], parent)
    assert dialog.open_button.isEnabled()
    dialog.form.count.setValue(9000)
    assert not dialog.open_button.isEnabled()
    assert "over the limit" in dialog.summary.text()


@pytest.mark.parametrize("cancel", [False, True])
def test_the_window_runs_on_during_a_slow_header_read(tmp_path, parent, monkeypatch, cancel):
    release, readers = threading.Event(), []

    def describe(_):
        readers.append(QThread.currentThread())
        release.wait(120)
        return []

    def look():
        if (progress := parent.findChild(QProgressDialog)) and progress.isVisible():
            progress.findChild(QPushButton).click() if cancel else release.set()

    monkeypatch.setattr(choosing, "describe", describe)
    monkeypatch.setattr(choosing, "_PATIENCE_MS", 10)
    timer = QTimer(parent, interval=5, timeout=look)
    timer.start()

    options = options_for(tmp_path, parent)

    timer.stop()
    assert (options, release.is_set()) == ((None, False) if cancel else ({}, True))
    release.set()
    readers[0].wait()


def test_filters_offer_the_default_first_and_only_what_fits():
    photo, scan = (
        ts.Dataset(noise(4, 5, 3), "image", name="a.jpg"),
        ts.Dataset(noise(4, 5, 6), "volume", name="a.nii"),
    )
    assert save_filters(photo).startswith("PNG (*.png *.apng);;JPEG, lossy (*.jpg")
    assert save_filters(scan).startswith("NIfTI (*.nii *.nii.gz)")
    assert "*.mp4" not in save_filters(photo) + save_filters(scan)
    assert mask_filters(scan) == "NIfTI (*.nii.gz *.nii);;NumPy array (*.npy)"
    assert {"*.JPG", "*.nii.gz", "*.work)"} <= set(open_filters("Work (*.work)").split(";;")[0].split())


def test_enter_opens(parent, qtbot):
    dialog = ChoiceDialog("long.mp4", [Entry("", (9000, 1080, 1920, 3), "tyxc", fps=30)], parent)
    dialog.show()
    with qtbot.waitSignal(dialog.accepted):
        qtbot.keyClick(dialog.focusWidget(), "\r")
