"""A comparison of awkward data under awkward names still writes all of its tables and figures."""

import csv
import sys

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.comparing.entrants import method_of
from tests.methods.test_every_method import AWKWARD

NAME = r"=1+$\frac{<b>_&|"


def mean(values, observed):
    return np.full(values.shape, values[observed].mean())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_run_is_recorded_and_reads_back(tmp_path):
    cases = {case: AWKWARD[case] for case in ("constant", "3x2 colour", "one row", "one volume")}
    data = {f"{NAME} {case}": ts.Dataset(values, kind) for case, (kind, values, _) in cases.items()}
    methods = {NAME: mean, "other": "biharmonic"}
    runs = ts.compare(data, methods, missing=0.3, folder=tmp_path, inset=True, jobs=1)
    assert len(runs) == 2 * len(data) and not runs.failures
    assert ts.load_comparison(tmp_path).table().csv() == runs.table().csv()
    with (tmp_path / "results.csv").open(encoding="utf-8") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {f"'{NAME}", "other"}


@pytest.mark.parametrize("file", ["/runs/lr=0.1/m.py", "./lr=0.1/m.py", "~/a=b/m.py", r"C:\lr=0.1\m.py"])
def test_an_equals_sign_in_a_methods_folder_names_nothing(file):
    assert method_of(f"{file}:f:k=2") == ("", f"{file}:f", {"k": "2"})
    assert method_of(f"L1/L2={file}:f") == ("L1/L2", f"{file}:f", {})


@pytest.mark.parametrize("word", ["007", "1,2", "true", "0.50", "1e3"])
def test_a_keyword_that_is_a_word_arrives_as_it_was_typed(word, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "m.py").write_text(
        f"def f(values, observed, tag=''):\n assert tag == {word!r}\n return values"
    )
    np.save("a.npy", np.eye(9))
    for method in (["m.py:f", "--tag", word], [f"m.py:f:tag={word}"]):
        assert main(["restore", "a.npy", "-o", "b.npy", "--overwrite", "--method", *method]) == 0
    assert not ts.compare(np.eye(9), f"m.py:f:tag={word}", missing=0.2, jobs=1).failures
