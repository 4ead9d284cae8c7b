import csv
import shlex
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QFileDialog

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.methods.holdout import hold_out


def compare(user, *methods, wait=True):
    runs = user.window.runs
    runs.compare_action.trigger()
    user.wait()
    for name, box in runs.chooser.boxes.items():
        if box.isChecked() != (name in methods):
            box.click()
    runs.chooser.start_button.click()
    if wait:
        settle(user)
    return runs


def settle(user):
    user.qtbot.waitUntil(lambda: not user.window.runs.series.active, timeout=120_000)
    user.wait()


def cells(table, row):
    titles, item = table.headerItem(), table.topLevelItem(row)
    return {titles.text(column): item.text(column) for column in range(table.columnCount())}


def click_row(user, row):
    table = user.window.runs.table
    place = table.visualItemRect(table.topLevelItem(row)).center()
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_a_run_is_listed_shown_again_removed_and_put_back(user):
    document, runs = user.window.document, user.window.runs
    assert not runs.table.isVisible()
    first, scene = user.run("biharmonic"), document.scene
    user.window.editing.randomize((ts.RandomGaps(share=0.2),))
    user.run("halrtc")
    row = cells(runs.table, 0)
    assert (row["Method"], row["Damage"]) == ("Biharmonic", "50% entries")
    assert row["PSNR"] == f"{ts.score(scene.data, first.values).psnr:.2f}"

    click_row(user, 0)
    assert (user.window.shown.result, document.scene, document.recipe.method) == (
        first,
        scene,
        "biharmonic",
    )
    runs.remove_action.trigger()
    assert [trial.result.method for trial in document.trials] == ["halrtc"]
    assert user.window.shown.result is None
    user.window.notices.buttons[0].click()
    assert document.trials[0].result is first


def test_compare_shows_and_exports_the_runs(user, tmp_path):
    user.window.document.change_recipe(settings={"max_rank": 5})
    earlier = user.run()
    runs = compare(user, "bcpf", "btc", "biharmonic")
    trials, comparison = user.window.document.trials, runs.comparison
    assert [trial.result.method for trial in trials] == ["bcpf", "btc", "biharmonic"]
    assert trials[0].result is earlier is user.window.shown.result
    assert not runs.chooser.boxes["nonlocal-hosvd"].isEnabled()
    assert comparison.isVisible() and len(comparison.grid.panes) == 5
    drawn = [list(curve.yData) for curve in comparison.overlay.bound.curves.values()]
    assert drawn == [[report.lower_bound for report in trial.result.reports] for trial in trials[:2]]

    for button, name in ((comparison.table_button, "runs.csv"), (comparison.figure_button, "figure.png")):
        user.destination = tmp_path / name
        button.click()
        user.wait()
    user.save(runs.factors_action, tmp_path / "factors.npz")
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text("utf-8").splitlines()))
    assert [float(row["psnr"]) for row in rows] == [trial.scores.psnr for trial in trials]
    assert np.asarray(Image.open(tmp_path / "figure.png")).std() > 20
    np.testing.assert_array_equal(
        np.load(tmp_path / "factors.npz")["factor_0"], earlier.factorizations[0].factors[0]
    )


def test_bounds_on_different_damage_are_not_overlaid(user):
    user.window.document.change_recipe(settings={"max_rank": 3})
    user.run()
    user.window.editing.randomize((ts.RandomGaps(seed=1),))
    user.run()
    user.window.runs.beside_action.trigger()
    overlay = user.window.runs.comparison.overlay
    assert not overlay.bound.isVisible() and len(overlay.ranks.listDataItems()) == 2
    assert "left out" in overlay.note.text()


def test_without_clean_data_runs_are_scored_on_held_out_values(user):
    document = user.window.document
    document.edit("Repair", replace(document.scene, clean=False))
    runs = compare(user, "biharmonic", "halrtc")
    data, known = document.scene.data, ~document.damaged.missing
    held = hold_out(known, data.axes, 0)
    error = (ts.restore(data, known & ~held, "halrtc").values.clip(0, 255) - data.values)[held]
    assert document.trials[0].scores.psnr == pytest.approx(
        10 * np.log10(255**2 / np.mean(error**2)), abs=1e-3
    )
    assert all(cells(runs.table, row)["PSNR"].endswith("held out") for row in (0, 1))


@pytest.mark.parametrize("ending", ["stop", "open"])
def test_a_comparison_can_be_cut_short(user, ending):
    runs = compare(user, "bcpf", "btc", "btrd", wait=False)
    if ending == "stop":
        runs.stop_action.trigger()
    else:
        user.window.document.open(ts.Project(scene=ts.Scene(data=ts.Dataset(np.eye(9), "image"))))
    settle(user)
    assert len(user.window.document.trials) == (ending == "stop")
    assert runs.compare_action.isEnabled() and not runs.comparison


def test_the_copied_command_and_python_repeat_a_painted_run(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    ts.save(name := "=it's <b>é.png", user.window.document.scene.data)
    user.open(name)
    user.paint((8, 8), (20, 30))
    result, runs = user.run("biharmonic"), user.window.runs

    runs.command_action.trigger()
    user.wait()
    assert main([*shlex.split(QApplication.clipboard().text())[1:], "-o", "exact.npy"]) == 0
    runs.python_action.trigger()
    user.wait()
    exec(QApplication.clipboard().text(), script := {})

    np.testing.assert_array_equal(np.load("exact.npy"), result.values)
    np.testing.assert_array_equal(script["result"].values, result.values)
    assert len(list(tmp_path.glob("*-mask*"))) == 1


def test_the_window_agrees_with_a_row_of_the_compare_command(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ts.Comparison, "_figures", lambda _: ())
    ts.save("a.png", user.window.document.scene.data)
    main(shlex.split("compare a.png --methods btrd --missing 0.5 --noise 0.1 --seeds 2 -o out"))
    user.window.editing.randomize((ts.RandomGaps(seed=1), ts.RandomNoise(seed=1)))
    user.run("btrd")
    _, row = csv.DictReader((tmp_path / "out/results.csv").read_text("utf-8").splitlines())
    assert float(row["psnr"]) == user.window.document.trials[0].scores.psnr
