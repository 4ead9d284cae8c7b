"""A method or a format that is only a row of its table, added after the window's modules were imported."""

from pkgutil import resolve_name

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.result import Report
from tensorstudio.files import FORMATS, Format
from tensorstudio.gui.files.filters import open_filters, save_filters
from tensorstudio.methods.solver import Cost, Solver
from tensorstudio.methods.table import METHODS, Ability, Method


class Sevens(Solver):
    def cost(self):
        return Cost(1, 0)

    def steps(self):
        yield Report(iteration=1, progress=1, change=0.25)

    def estimate(self):
        return np.full(self.problem.values.shape, 7.0)


@pytest.fixture(autouse=True)
def _rows(monkeypatch):
    row = Method("sevens", "Sevens", "", "A toy", Ability.FILL | Ability.ITERATE, ("change",))
    monkeypatch.setitem(METHODS, row.name, row)
    monkeypatch.setattr(
        "tensorstudio.methods.table.resolve_name", lambda at: resolve_name(at) if at else Sevens
    )
    FORMATS.append(
        Format(
            "Grid of text",
            (".grid",),
            "Toys",
            lambda path, _: ts.Dataset(np.loadtxt(path), "image"),
            lambda path, data: np.savetxt(path, data.values),
            axes=("yx",),
            floats=("yx",),
        )
    )
    yield
    FORMATS.pop()


def test_the_window_opens_runs_plots_compares_and_saves_with_them(user, tmp_path):
    window, values = user.window, np.arange(400.0).reshape(20, 20)
    np.savetxt(tmp_path / "in.grid", values)
    user.open(tmp_path / "in.grid")
    assert "Toys (*.grid" in open_filters() and "(*.grid)" in save_filters(window.document.scene.data)
    user.paint((5, 5), (5, 9))
    methods = window.sidebar.method.methods
    methods.setCurrentRow(methods.count() - 1)
    assert user.run().method == "sevens"
    assert window.plots.plots["change"].exact == {"change": ([1], [0.25])}
    window.runs.compare_action.trigger()
    user.wait()
    assert window.runs.chooser.boxes["sevens"].isEnabled()
    window.runs.chooser.hide()
    user.save(window.saving.result_action, tmp_path / "out.grid")
    missing = window.document.damaged.missing
    assert missing.any() and np.array_equal(np.loadtxt(tmp_path / "out.grid"), np.where(missing, 7, values))
