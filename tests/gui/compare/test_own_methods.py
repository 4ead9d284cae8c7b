"""A user's own functions in the window, and what else a paper needs of it."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtWidgets import QApplication, QMessageBox

import tensorstudio as ts
from tensorstudio.methods.outside import loading
from tensorstudio.methods.table import LOADED
from tests.gui.compare.test_runs import cells, click_row, compare, settle
from tests.gui.test_recovery import left_behind

MINE = """
import time
from pathlib import Path
Path(__file__).with_name("imported").touch()
def helper(a, b): ...
def flat(values, observed, level=1e-6):
    return 0 * values + level
def endless(values, observed):
    while True:
        yield (values := values + 1)
        time.sleep(0.01)
def faulty(values, observed):
    return values["planted"]
"""


@pytest.fixture
def mine(user, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (path := tmp_path.resolve() / "mine.py").write_text(MINE)
    user.window.runs.own.load_file(path)
    user.wait()
    return path


def test_a_function_has_a_form_and_is_read_again_when_edited(user, mine):
    gaps, section = user.window.document.damaged.missing, user.window.sidebar.method
    assert section.methods.currentItem().text() == "flat"
    section.forms[0].editors["level"].clear()
    user.qtbot.keyClicks(section.forms[0].editors["level"], "-2.5")
    assert set(user.run().values[gaps]) == {-2.5}
    mine.write_text(MINE.replace("+ level", "- level").replace("1e-6", "1e-6, more=True"))
    runs = compare(user, f"{mine}:flat", f"{mine}:faulty")
    assert set(user.window.document.trials[-1].result.values[gaps]) == {2.5}
    assert "more" in section.forms[0].editors and cells(runs.table, 1)["Method"] == "flat"
    assert "IndexError" in user.window.notices.text
    user.window.notices.buttons[0].click()
    assert 'values["planted"]' in runs.own.trace.toPlainText()


def test_a_saved_result_stays_saved_when_its_function_loses_a_keyword(user, mine, tmp_path):
    window = user.window
    window.document.change_settings(level=7)
    user.run()
    user.save(window.saving.result_action, tmp_path / "result.npy")
    mine.write_text(MINE.replace("level", "height"))
    window.runs.own.load_file(mine)
    user.wait()
    assert not window.document.unsaved
    assert user.run().settings == {}


def test_a_generator_is_shown_live_and_stopped(user, mine):
    window = user.window
    user.choose(f"{mine}:endless")
    user.press_run()
    user.until(lambda: len(window.shown.reports) > 2 and window.shown.latest is not None)
    assert window.plots.plots["change"].isVisible()
    window.controls.stop_action.trigger()
    user.wait()
    result = window.shown.result
    assert (
        set(result.values[window.document.damaged.missing]) == {len(result.reports)} and not result.finished
    )


@pytest.mark.parametrize("way", ["project", "recovery"])
def test_saved_work_shows_its_runs_and_loads_their_code_only_when_asked(user, mine, tmp_path, way):
    window = user.window
    window.recovery.start(tmp_path / "recovery")
    window.document.change_settings(level=7)
    values = user.run().values
    user.run("biharmonic")
    if way == "project":
        user.save(window.saving.project_action, tmp_path / "a.tsproj")
    else:
        left_behind(user, tmp_path / "recovery")
    window.document.open(ts.Project(scene=ts.Scene(data=ts.Dataset(np.eye(9)))))
    LOADED.clear()
    loading._files.clear()
    (marker := mine.with_name("imported")).unlink()
    if way == "project":
        user.open(tmp_path / "a.tsproj")
    else:
        user.answer = QMessageBox.StandardButton.Open
        assert window.recovery.offer()
        user.wait()

    click_row(user, 0)
    window.teaching.inside_action.trigger()
    for page in ("uncertainty", "errors", "patches"):
        window.teaching.show_page(page)
        user.wait()
    window.runs.beside_action.trigger()
    np.testing.assert_array_equal(window.shown.result.values, values)
    assert window.shown.result.std is None and window.document.project.recipe.settings == {"level": 7}
    QApplication.clipboard().setText("")
    for copy in (window.runs.command_action, window.runs.python_action):  # Either would run it.
        copy.trigger()
        user.wait()
        assert "If you trust it" in window.notices.text and not QApplication.clipboard().text()
    user.press_run()
    user.wait()
    assert str(mine) in window.notices.text and not marker.exists()
    window.notices.buttons[0].click()
    user.wait()
    np.testing.assert_array_equal(user.run().values, values)


def test_both_variants_are_compared_and_named(user):
    user.window.document.change_settings(max_rank=2, max_iterations=2)
    runs = compare(user, "bcpf", "bcpf published")
    rows, trials = [cells(runs.table, row) for row in (0, 1)], user.window.document.trials
    assert [row["Method"] for row in rows] == ["BCPF (improved)", "BCPF (published)"]
    assert [float(row["Bound"]) for row in rows] == [round(trial.result.lower_bound) for trial in trials]
    assert rows[0]["Converged"] == "no" and "BCPF (published)" in runs.comparison.overlay.legend.text()


@pytest.mark.parametrize(("action", "setting"), [("ranks_action", "max_rank"), ("seeds_action", "seed")])
def test_one_action_plots_the_bound_against_the_rank_or_the_seed(user, action, setting):
    window = user.window
    data = ts.Dataset(np.einsum("ir,jr,kr->ijk", *np.random.default_rng(0).normal(size=(3, 8, 2))))
    scene = ts.Scene(data=data, damage=ts.RandomNoise(level=0.01), clean=True)
    window.document.open(ts.Project(scene=scene))
    window.document.change_recipe(settings=(settings := {"max_rank": 3, "max_iterations": 4}), denoise=True)
    getattr(window.runs, action).trigger()
    user.wait()
    settle(user)
    x, y = window.runs.comparison.overlay.final.exact["lower bound"]
    noisy = ts.apply_damage(data, scene.damage).data
    assert list(x) == ([0, 1, 2, 3, 4] if setting == "seed" else [1, 2, 3])
    assert y == [ts.restore(noisy, method="bcpf", **settings | {setting: at}).lower_bound for at in x]
    assert f"differ in {setting}" in window.runs.comparison.note.text()
    assert "PSNR" not in (row := cells(window.runs.table, 0)) and float(row["RRSE"]) < 1


def test_a_repairs_row_says_what_was_done_and_has_no_blank_scores(user):
    document = user.window.document
    document.edit("Repair", replace(document.scene, clean=False))
    result = user.run("biharmonic")
    row = cells(user.window.runs.table, 0)
    assert list(row) == ["#", "Method", "Settings", "Outcome", "Time"] and row["Outcome"] == result.account


def test_the_papers_table_is_that_of_python(user, tmp_path, monkeypatch):
    monkeypatch.setattr(ts.Comparison, "_figures", lambda _: ())
    runs, recipe = user.window.runs, user.window.document.recipe
    runs.chooser.study_wanted.emit([recipe.with_method(name) for name in ("biharmonic", "halrtc")])
    runs.study.missing.setText("0.4")
    runs.study.seeds.setValue(2)
    runs.study.run_in(tmp_path / "paper")
    user.until(lambda: runs.study.comparison is not None)
    expected = ts.compare(user.window.document.scene.data, ["biharmonic", "halrtc"], missing=0.4, seeds=2)
    assert Path(tmp_path, "paper/table.md").read_text("utf-8") == expected.table().markdown()
    assert expected.table().cells()[1][1].text in runs.study.tables.toPlainText()
