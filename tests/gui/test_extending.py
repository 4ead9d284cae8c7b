"""The new model, format and method of docs/code.md: each is one file and one row, and works everywhere."""

import re
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtWidgets import QFileDialog

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.data.result import Report
from tensorstudio.files import FORMATS
from tensorstudio.gui.files.filters import open_filters, save_filters
from tensorstudio.methods.table import METHODS, Ability, Method, model_row

PAGE = (Path(__file__).parents[2] / "docs" / "code.md").read_text(encoding="utf-8")
ROWS, COLUMNS = np.indices((24, 30))
PICTURE = np.sin(ROWS / 5) * np.cos(COLUMNS / 7)


@pytest.fixture(autouse=True)
def _registered(tmp_path, monkeypatch):
    names = "toy_train", "toy_text", "toy_mean"
    for name, code in zip(names, re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), strict=True):
        (tmp_path / f"{name}.py").write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(METHODS, "btt", model_row("btt", "BTT", "toy_train:BTT", "Tensor train"))
    monkeypatch.setitem(METHODS, "mean", Method("mean", "Mean", "toy_mean:MeanFill", "", Ability.FILL))
    FORMATS.append(import_module("toy_text").TEXT)
    np.savetxt("holed.txt", np.where(np.random.default_rng(0).random(PICTURE.shape) < 0.3, np.nan, PICTURE))
    yield
    FORMATS.pop()
    for name in names:
        sys.modules.pop(name, None)


def test_in_the_command():
    assert main(["restore", "holed.txt", "-o", "train.txt", "--method", "btt", "--max-rank", "3"]) == 0
    np.testing.assert_allclose(np.loadtxt("train.txt"), PICTURE, atol=0.02)

    assert main(["restore", "holed.txt", "-o", "mean.txt", "--method", "mean"]) == 0
    holed = np.loadtxt("holed.txt")
    np.testing.assert_allclose(np.loadtxt("mean.txt"), np.nan_to_num(holed, nan=np.nanmean(holed)))


def test_in_the_window_and_a_project(user, tmp_path, monkeypatch):
    window = user.window

    def choose(parent, title, folder, filters):
        assert "*.txt" in filters
        return str(tmp_path / "holed.txt"), ""

    monkeypatch.setattr(QFileDialog, "getOpenFileName", choose)
    window.opening.open_action.trigger()
    user.wait()
    user.run("mean")
    window.teaching.inside_action.trigger()
    result = user.run("btt")
    assert (result.factorizations[0].model, result.ranks[0]) == ("train", 1)
    window.teaching.show_page("update")
    user.wait()
    page = window.teaching.inspector.page("update")
    assert page.equation.lines[0].startswith("y_i=G_1[i_1]")

    user.save(window.saving.result_action, tmp_path / "result.txt")
    np.testing.assert_allclose(np.loadtxt("result.txt"), PICTURE, atol=0.02)
    user.save(window.saving.project_action, tmp_path / "work.tsproj")
    mean, train = ts.load_project("work.tsproj").trials
    assert (mean.result.method, train.result.method) == ("mean", "btt")
    np.testing.assert_array_equal(train.result.values, result.values)
    np.testing.assert_array_equal(train.result.std, result.std)


def test_in_the_lists_the_plots_and_the_comparison(user, tmp_path):
    window = user.window
    user.open(tmp_path / "holed.txt")
    assert f"{FORMATS[-1].group} (" in open_filters() and "*.txt" in open_filters().split(";;", 1)[1]
    assert "(*.txt)" in save_filters(window.document.scene.data)
    methods = window.sidebar.method.methods
    methods.setCurrentRow(list(METHODS).index("btt"))
    result = user.run()
    assert result.method == "btt"
    _, bounds = window.plots.plots["lower_bound"].exact["lower_bound"]
    assert bounds == [report.lower_bound for report in result.reports]
    window.runs.compare_action.trigger()
    user.wait()
    assert all(window.runs.chooser.boxes[name].isEnabled() for name in ("btt", "mean"))
    window.runs.chooser.hide()


def test_a_new_baseline_has_its_change_plotted(user, tmp_path, monkeypatch):
    def steps(solver):
        yield Report(iteration=1, progress=1, change=0.25)

    monkeypatch.setattr("toy_mean.MeanFill.steps", steps)
    user.open(tmp_path / "holed.txt")
    user.run("mean")
    assert user.window.plots.plots["change"].exact == {"change": ([1], [0.25])}
