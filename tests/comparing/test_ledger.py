"""A folder of runs that release 0.2 wrote, with the command below."""

import json
import shutil
from pathlib import Path

import pytest

import tensorstudio as ts
from tensorstudio.cli import main

COMMAND = (
    "compare cat.png --methods biharmonic bcpf:smooth=false:max-rank=2 --missing 0 0.3 --pattern pixels "
    "--noise-kind rician -o . --jobs 1"
)


@pytest.fixture
def then(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("release-0.2"), tmp_path / "paper"))
    monkeypatch.setattr(ts.Comparison, "_figures", lambda _: ())
    return {path: path.read_bytes() for path in Path("runs").iterdir()}


def test_a_comparison_of_an_earlier_release_is_read_as_it_was(then):
    runs = ts.load_comparison(".")
    scores = sorted(json.loads(record)["outcome"]["psnr"] for record in then.values())
    assert sorted(row["psnr"] for row in runs) == scores and len(scores) == 4
    assert "22.82" in runs.table().markdown() and len(runs.differences().rows) == 2
    assert runs.figure().axes and runs.pictures(1, inset=True).axes


@pytest.mark.parametrize("version", ["0.2.0", "0.3.0"])
def test_its_runs_are_never_mixed_with_ours_nor_dropped_unasked(then, version, monkeypatch, capsys):
    monkeypatch.setattr(ts, "__version__", version)
    assert main(COMMAND.split()) == 2
    assert "Tensor Studio 0.2.0, whose numbers may differ" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path("runs").iterdir()} == then
    assert main([*COMMAND.split(), "--overwrite"]) == 0
    assert not any(map(Path.exists, then)) and len(ts.load_comparison(".")) == 4
