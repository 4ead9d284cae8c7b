import inspect
import re
from dataclasses import dataclass, fields, make_dataclass, replace
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from zipfile import ZipFile

import numpy as np
import pytest

import tensorstudio as ts
import tensorstudio.data
from tensorstudio.data.damage import Step
from tensorstudio.data.dataset import Array
from tensorstudio.project.storage import encoding
from tensorstudio.project.storage.schema import SCHEMA, RecordType

RELEASED = Path(__file__).with_name("format-2") / "tensor.tsproj"


def contents(path):
    with ZipFile(path) as archive:
        return re.sub(rb'"version": \d+, ', b"", archive.read("project.json"), count=1)


@pytest.fixture
def register(monkeypatch):
    def register(row):
        monkeypatch.setattr(encoding, "SCHEMA", [row, *(each for each in SCHEMA if each.name != row.name)])

    return register


@pytest.mark.parametrize("record", SCHEMA, ids=lambda record: record.name)
def test_the_schema_mentions_every_field(record):
    mentioned = {*record.attributes.values(), *record.unstored.split()}
    assert {each.name for each in fields(record.cls)} <= mentioned
    assert all(name in record.cls.__dataclass_fields__ or hasattr(record.cls, name) for name in mentioned)


def test_every_kind_of_step_has_a_row():
    names = [each.name for each in iter_modules(tensorstudio.data.__path__, "tensorstudio.data.")]
    classes = [cls for name in names for _, cls in inspect.getmembers(import_module(name), inspect.isclass)]
    steps = {cls for cls in classes if issubclass(cls, Step) and not inspect.isabstract(cls)}
    assert steps == {record.cls for record in SCHEMA if issubclass(record.cls, Step)}
    assert len({record.name for record in SCHEMA}) == len(SCHEMA)


def test_renaming_a_class_and_its_field_changes_no_file(register, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Flip(Step):
        label = "Flip"
        within: tuple[tuple[int, int], ...]

        def apply(self, before):
            return before

    register(RecordType("Invert", Flip, "span=within"))
    project = ts.load_project(RELEASED)
    assert Flip(within=((0, 11),)) in project.scene.damage
    ts.save_project(tmp_path / "a.tsproj", project)
    assert contents(tmp_path / "a.tsproj") == contents(RELEASED)


def test_an_optional_field_is_written_only_when_it_is_used(register, tmp_path):
    (row,) = (each for each in SCHEMA if each.name == "Scores")
    added = [("map", Array | None, None), ("note", str, "none")]
    wider = make_dataclass("Wider", added, bases=(row.cls,), frozen=True)
    register(replace(row, cls=wider, optional="map note"))
    project = ts.load_project(RELEASED)
    ts.save_project(path := tmp_path / "a.tsproj", project)
    assert contents(path) == contents(RELEASED)
    trial = replace(project.trials[0], scores=wider(1.0, None, 2.0, map=np.eye(3), note="white"))
    ts.save_project(path, replace(project, trials=(trial,)), overwrite=True)
    scores = ts.load_project(path).trials[0].scores
    assert (scores.map.tolist(), scores.note) == (np.eye(3).tolist(), "white")
