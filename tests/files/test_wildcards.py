import csv
from pathlib import Path

import pytest

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.files import expand_wildcards
from tests.files.making import noise


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("day [1]").mkdir()
    for name in ("b.nii.gz", "a.nii.gz", "._a.nii.gz", "c.nii"):
        ts.save(Path("day [1]", name), ts.Dataset(noise(8, 8, 8), "volume"))


def test_restore_expands_what_the_shell_left():
    assert (
        main(["restore", "day [1]/*.nii.gz", "-o", "out", "--method", "biharmonic", "--missing", "0.2"]) == 0
    )
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.nii.gz", "b.nii.gz"]


def test_compare_expands_what_the_shell_left():
    assert (
        main(["compare", "day [1]/?.nii.gz", "--methods", "biharmonic", "--missing", "0.2", "-o", "out"]) == 0
    )
    with Path("out/results.csv").open(newline="") as file:
        assert [row["file"] for row in csv.DictReader(file)] == ["a.nii.gz", "b.nii.gz"]


def test_a_files_own_name_and_a_pattern_with_no_match_stay():
    for name in ("why?.png", "whys.png"):
        Path(name).touch()
    assert expand_wildcards(["why?.png", "*.tif"]) == ["why?.png", "*.tif"]
