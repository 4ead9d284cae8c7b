"""The main job, from opening a file to saving its restoration."""

from collections import Counter

import numpy as np
import pytest
from PyQt6 import sip
from PyQt6.QtCore import QMimeData, QPoint, QPointF, QSettings, Qt, QUrl
from PyQt6.QtGui import QAction, QDropEvent
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QScrollBar,
    QTreeWidget,
)

import tensorstudio as ts
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.gui.app import first_window
from tensorstudio.gui.panels.help import show_keys
from tensorstudio.gui.window import Window

SMALL = {
    "picture.png": (
        lambda: ts.sample("cat").values[60:108, 90:150].astype("u1"),
        "image",
        [(10, 10), (30, 45)],
    ),
    "clip.mkv": (
        lambda: ts.sample("bunny").values[:5, ::5, ::5].astype("u1"),
        "video",
        [(2, 5, 5), (2, 18, 25)],
    ),
    "scan.nii.gz": (lambda: ts.sample("head").values[::5, ::5, ::5], "volume", [(4, 4, 9), (13, 16, 9)]),
}


def small_file(folder, name):
    values, kind, stroke = SMALL[name]
    ts.save(folder / name, ts.Dataset(values(), kind))
    return folder / name, stroke


def plotted(user, plot, curve):
    return list(user.window.plots.plots[plot].curves[curve].getData()[1])


def test_it_opens_on_a_damaged_sample_ready_to_run(qtbot):
    window = first_window()
    document = window.document
    assert "Tensor Studio" in window.windowTitle()
    assert (document.recipe.method, document.recipe.denoise, document.scene.clean) == ("bcpf", False, True)
    assert document.damaged.missing_share == pytest.approx(0.7, abs=0.01)
    assert window.minimumSizeHint().width() <= 1280
    assert window.close()
    sip.delete(window)


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
@pytest.mark.parametrize("name", SMALL)
def test_open_paint_run_stop_and_save(user, qtbot, tmp_path, name, method):
    path, stroke = small_file(tmp_path, name)
    user.open(path)
    document, controls, given = user.window.document, user.window.controls, ts.load(path).values
    assert not document.scene.clean
    assert controls.denoise.isChecked()

    user.window.viewer.options.brush.setValue(3)
    user.paint(*stroke)
    missing = document.damaged.missing
    assert all(missing[index].all() for index in stroke)
    assert missing.mean() < 0.2
    assert not controls.denoise.isChecked()

    user.choose(method)
    for _ in range(3):
        controls.step_action.trigger()
        user.wait()
    reports = user.window.shown.reports
    assert [report.iteration for report in reports] == [1, 2, 3]
    assert plotted(user, "lower_bound", "lower_bound") == sorted(report.lower_bound for report in reports)
    assert plotted(user, "noise_precision", "noise_precision") == [
        report.noise_precision for report in reports
    ]
    assert plotted(user, "starting_ranks", "rank 1")[1:] == [report.ranks[0] for report in reports]
    assert len(user.window.plots.plots["strengths"]._bars.opts["x"]) == sum(reports[0].starting_ranks)

    seen = user.window.shown.preview.values
    controls.stop_action.trigger()
    user.until(lambda: not user.window.runner.active)
    result = user.window.shown.result
    assert not result.finished
    assert np.array_equal(result.values, seen)

    user.save(user.window.saving.result_action, tmp_path / f"out {name}")
    saved = ts.load(tmp_path / f"out {name}").values
    assert np.array_equal(saved[~missing], given[~missing])
    assert np.abs(saved - given)[missing].mean() < np.abs(given.mean() - given)[missing].mean()


def test_the_window_gives_the_numbers_of_the_api(user):
    damaged, result = user.window.document.damaged, user.run("btc")
    expected = ts.restore(damaged.data, ~damaged.missing, "btc")
    assert np.array_equal(result.values, expected.values)
    scores = ts.score(damaged.source, expected.values)
    assert f"{scores.psnr:.1f} dB  SSIM {scores.ssim:.3f}" in user.window.viewer.content.captions[1]


def test_pausing_changes_nothing(user):
    whole = user.run()
    user.window.controls.step()
    user.wait()
    assert user.window.controls.run_button.text() == "Resume"
    assert np.array_equal(user.run().values, whole.values)


def test_a_repair_shows_no_score_and_no_true_noise(user):
    user.window.sidebar.damage.noise.setValue(10)
    user.run()
    assert plotted(user, "noise_precision", "true") == pytest.approx([25.5**-2] * 2)
    user.window.sidebar.damage.clean.setChecked(False)
    user.run()
    assert "dB" not in "".join(user.window.viewer.content.captions)
    assert user.window.plots.plots["noise_precision"].curves["true"].getData()[1] is None


def test_a_patch_method_plots_no_bound(user):
    user.run("nonlocal")
    plots = user.window.plots.plots
    assert plots["lower_bound"].isHidden()
    assert plotted(user, "evidence", "evidence") == [
        r.evidence for r in user.window.shown.reports if r.evidence
    ]


def test_denoising_plots_the_noise_and_no_curve_that_filling_would_share(user):
    window = user.window
    window.sidebar.damage.noise.setValue(10)
    user.run("nonlocal")
    shown = {name: plot for name, plot in window.plot_column.effects.plots.items() if plot.isVisible()}
    assert set(shown) == {"Noise spectrum", "Noise by brightness", "Detail of the fill"}
    assert np.nanmean(shown["Noise by brightness"].exact["found"][1]) == pytest.approx(25.5, rel=0.3)
    assert window.plot_column.noise_map.isVisible()
    assert window.plot_column.noise_map.hint in ("", "The level is the same everywhere")
    assert not window.plots.isVisible()


def test_random_damage_is_one_undo_step_and_drives_the_switches(user):
    section, document = user.window.sidebar.damage, user.window.document
    section.noise.setValue(5)
    assert document.scene.damage == (RandomGaps(), RandomNoise(level=0.05))
    assert document.recipe.denoise
    user.window.editing.undo_action.trigger()
    assert (document.scene.damage, section.noise.value(), document.recipe.denoise) == (
        (RandomGaps(),),
        0,
        False,
    )


def test_salt_and_pepper_is_marked_and_filled(user):
    section, document = user.window.sidebar.damage, user.window.document
    section.missing.setValue(0)
    section.noise_kind.setCurrentIndex(section.noise_kind.findData("salt-and-pepper"))
    section.noise.setValue(10)
    user.window.editing.outliers_action.trigger()
    assert not document.recipe.denoise
    before = ts.score(document.scene.data, document.damaged.values).psnr
    assert ts.score(document.scene.data, user.run("nonlocal").values).psnr > before + 10


def test_keeping_a_result_makes_it_the_input_and_can_be_undone(user, tmp_path):
    document, before = user.window.document, user.window.document.scene
    result = user.run("biharmonic")
    user.window.editing.keep_action.trigger()
    assert document.scene.data is result.data
    assert not document.damaged.missing.any()
    user.save(user.window.saving.result_action, tmp_path / "kept.png")
    assert np.array_equal(ts.load(tmp_path / "kept.png").values, np.rint(result.values.clip(0, 255)))
    document.undo_stack.undo()
    assert document.scene == before


def test_settings_come_from_the_form_and_stay_with_their_method(user, qtbot):
    section = user.window.sidebar.method
    section.advanced.click()
    qtbot.keyClicks(section.forms[1].editors["max_rank"], "4")
    user.choose("btc")
    assert user.window.document.recipe.settings == {}
    assert user.run("bcpf").reports[0].starting_ranks == (4,)


def test_opening_another_file_during_a_run_leaves_nothing_of_it(user, qtbot, tmp_path):
    user.window.controls.step()
    user.wait()
    user.open(small_file(tmp_path, "scan.nii.gz")[0])
    window = user.window
    assert (window.runner.active, window.shown.preview, window.document.trials) == (False, None, ())
    assert "not for diagnosis" in window.notices.text
    user.open(tmp_path / "scan.nii.gz")
    assert not window.notices.text


def test_closing_during_a_run_is_safe(user):
    user.press_run()
    assert user.window.close()
    assert not user.window.runner.active


def test_a_broken_file_is_named_and_the_work_stays(user, tmp_path):
    scene, path = user.window.document.scene, tmp_path / "<b>cut.png"
    path.write_bytes(b"not a picture")
    user.open(path)
    assert user.window.notices.is_error
    assert "<b>cut.png" in user.window.notices.text
    assert user.window.document.scene is scene


def test_a_failure_in_the_solver_is_shown_and_the_next_run_works(user, qtbot, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ts.Run, "estimate", lambda _: 1 / 0)
        user.press_run()
        user.wait()
    assert "Your work is kept" in user.window.notices.text
    assert user.run().finished


def test_a_long_run_is_announced_first_with_a_quicker_way(user, qtbot, monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.panels.run_controls._PATIENCE", 1e-9)
    assert user.run() is None
    assert "would take about" in user.window.notices.text
    anyway, region, *_ = user.window.notices.buttons
    assert anyway.text() == "Run anyway"
    region.click()
    user.wait()
    assert "box" in user.window.viewer.content.captions[1]
    assert user.window.document.trials == ()


def test_a_dropped_file_opens_and_is_remembered(user, tmp_path):
    path, offer = small_file(tmp_path, "picture.png")[0], QMimeData()
    offer.setUrls([QUrl.fromLocalFile(str(path))])
    no = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, offer, *no))
    user.wait()
    assert user.window.document.scene.path == str(path)
    assert QSettings().value("recent", [], list) == [str(path)]


def test_a_copied_result_can_be_pasted(user):
    result = user.run("biharmonic")
    user.window.saving.copy_action.trigger()
    user.wait()
    user.window.opening.paste_action.trigger()
    user.wait()
    QApplication.clipboard().clear()
    assert np.array_equal(user.window.document.scene.data.values, np.rint(result.values.clip(0, 255)))


def test_a_mask_goes_out_and_comes_back(user, tmp_path):
    document = user.window.document
    missing = document.damaged.missing
    user.save(user.window.saving.mask_action, tmp_path / "mask.png")
    user.window.sidebar.damage.missing.setValue(0)
    user.window.opening.import_mask(tmp_path / "mask.png")
    user.wait()
    assert np.array_equal(document.damaged.missing, missing)


def test_the_layout_is_remembered(user):
    user.window.columns.setSizes([300, 640, 380])
    user.window.close()
    again = Window(user.window.document.project)
    assert again.columns.saveState() == user.window.columns.saveState()
    again.close()
    again.deleteLater()  # Left to the garbage collector, it may go while Qt is delivering its events.
    user.qtbot.wait(1)


def test_every_control_has_a_tooltip(window):
    controls = window.findChildren((QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox))
    shown = [each for each in controls if each.isVisible() and not isinstance(each, QScrollBar)]
    assert len(shown) > 20
    assert [each for each in shown if not each.toolTip()] == []


def test_advice_goes_when_the_job_changes(user, monkeypatch):
    monkeypatch.setattr("tensorstudio.gui.panels.run_controls._PATIENCE", 1e-9)
    for change in (lambda: user.paint((5, 5), (9, 9)), user.window.controls.denoise.toggle):
        user.run()
        assert user.window.notices.buttons
        change()
        assert not user.window.notices.buttons


def test_a_file_opens_with_the_method_that_suits_it(user, tmp_path):
    user.open(small_file(tmp_path, "picture.png")[0])
    assert user.window.document.recipe.method == "nonlocal"


def test_a_method_that_cannot_do_the_job_offers_one_that_can(user):
    user.choose("nonlocal-hosvd")
    user.press_run()
    user.wait()
    (offer,) = user.window.notices.buttons
    offer.click()
    user.wait()
    assert user.window.shown.result.method == "nonlocal"


def test_advice_to_wait_goes_when_the_run_ends(user):
    user.window.controls.step()
    user.wait()
    user.window.saving.result_action.trigger()
    assert "no result" in user.window.notices.text
    user.run()
    assert user.window.notices.text == ""


def test_a_repair_says_how_much_is_missing(user):
    user.window.sidebar.damage.missing.setValue(0)
    user.window.sidebar.damage.clean.setChecked(False)
    user.paint((5, 0), (5, 39))  # One row of 32.
    assert user.window.viewer.content.captions[0] == "Input  40 pixels, 3.1% missing"


def test_the_wipe_moves_by_its_handle_whatever_the_tool(user, qtbot):
    user.run("biharmonic")
    viewer, scene = user.window.viewer, user.window.document.scene
    for name in ("Wipe", "Brush"):
        viewer.action(name).trigger()
    pane = viewer.stage.main
    start = pane.knob.toPoint()
    qtbot.mousePress(pane, Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseRelease(pane, Qt.MouseButton.LeftButton, pos=start + QPoint(50, 0))
    assert pane.wipe_x == pytest.approx(start.x() + 50)
    assert user.window.document.scene is scene


def test_no_key_has_two_meanings(window):
    keys = [key.toString() for each in window.findChildren(QAction) for key in each.shortcuts()]
    assert [key for key, count in Counter(keys).items() if count > 1 and key != "Esc"] == []


def test_help_lists_the_keys_by_menu(window):
    table = show_keys(window, window.menus).findChild(QTreeWidget)
    (grow,) = table.findItems("Grow", Qt.MatchFlag.MatchRecursive)
    assert (grow.parent().text(0), grow.text(1)) == ("Mask", "G")
