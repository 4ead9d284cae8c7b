"""A method and a format that are only rows, added while the program runs."""

import csv
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.files import FORMATS, Format
from tensorstudio.methods.solver import Cost, Solver
from tensorstudio.methods.table import METHODS, Ability, Method
from tensorstudio.project.work import Trial
from tensorstudio.settings import Settings, setting
from tensorstudio.teaching.staging import SceneBuilder


@dataclass(frozen=True, kw_only=True)
class FlatSettings(Settings):
    fill_level: float = setting(float, 0.0, "Level", "What goes in the gaps.")


class Flat(Solver):
    settings_type = FlatSettings

    def cost(self):
        return Cost(0.1, 0)

    def steps(self):
        yield ts.Report(iteration=1, progress=1)

    def estimate(self):
        return np.where(self.problem.observed, self.problem.values, self.settings.fill_level)


@pytest.fixture(autouse=True)
def _rows(monkeypatch):
    monkeypatch.setitem(sys.modules, "flat", SimpleNamespace(Flat=Flat))
    row = Method("flat", "Flat", "flat:Flat", "One level", Ability.FILL | Ability.DENOISE)
    monkeypatch.setitem(METHODS, "flat", row)
    read, write = lambda path, _: ts.Dataset(np.loadtxt(path)), lambda path, d: np.savetxt(path, d.values)
    FORMATS.append(Format("Grid", (".grid",), "Arrays", read, write, axes=("n",), floats=("n",)))
    np.savetxt("in.grid", [[1, np.nan], [3, 4]])
    yield
    FORMATS.pop()


def test_restore_lists_and_uses_them(command):
    assert all(words in command("restore --help").out for words in ("One level", "--fill-level"))
    assert command("restore in.grid -o out --method flat --fill-level 7").code == 0
    assert np.loadtxt("out/in.grid").tolist() == [[1, 7], [3, 4]]
    said = command("restore in.grid -o b.grid --method flat --denoise --save-residual grid").out
    assert said.endswith("If you see noise, mark the subject with --roi.\n")
    assert np.loadtxt("b-residual.grid").tolist() == [[0, 0], [0, 0]]


def test_compare_uses_them(command, monkeypatch):
    monkeypatch.setattr(ts.Comparison, "_figures", lambda _: ())
    np.savetxt("in.grid", np.full((8, 8), 7))
    assert command("compare in.grid --methods flat:fill-level=7 --missing 0.5 -o paper").code == 0
    (row,) = csv.DictReader(Path("paper/results.csv").read_text().splitlines())
    assert (row["method"], row["settings"], row["psnr"]) == ("flat", "fill_level=7.0", "inf")


def test_a_lesson_and_a_project_hold_them(command):
    made = SceneBuilder().change({"file": "in.grid", "method": "flat", "fill_level": 7})
    result = ts.restore(made.scene.data, method="flat", fill_level=7)
    trials = (Trial(scene=made.scene, result=result),)
    ts.save_project("a.tsproj", ts.Project(scene=made.scene, recipe=made.recipe, trials=trials))
    assert ts.load_project("a.tsproj").trials[0].recipe == made.recipe
    assert command("restore a.tsproj -o b.grid").code == 0
    assert np.loadtxt("b.grid").tolist() == [[1, 7], [3, 4]]
