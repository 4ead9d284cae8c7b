"""`ts.compare`, with methods from outside."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.comparing import workers
from tensorstudio.comparing.workers import Staffing
from tensorstudio.methods.solver import Cost

MINE = """
import os
def mean(values, observed): return 0 * values + values[observed].mean()
def flat(values, observed, level=100): return 0 * values + level
def faulty(values, observed): return values["planted"]
def fatal(values, observed, seed): return values if seed else os._exit(9)
"""


def mean(values, observed):
    return 0 * values + values[observed].mean()


@pytest.fixture(autouse=True)
def cat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(ts.Comparison, "_figures", lambda _: ())
    Path("mine.py").write_text(MINE)
    ts.save("cat.png", ts.Dataset(np.uint8(ts.sample("cat").values[::12, ::12]), "image"))
    return ts.load("cat.png")


def test_the_name_is_the_function_whatever_was_imported_first():
    code = "import tensorstudio.comparing.experiment, tensorstudio.cli.compare, tensorstudio as ts\n"
    code += "from tensorstudio import compare, show\nassert callable(compare) and compare is ts.compare"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_arrays_datasets_and_files_give_the_scores_of_restore_in_a_frame(cat):
    data = [np.uint8(cat.values), cat, Path("cat.png")]
    frame = pd.DataFrame(ts.compare(data, [mean], missing=0.4, seeds=2, kind="image", jobs=1))
    missing = ts.apply_damage(cat, ts.RandomGaps(share=0.4, seed=1)).missing
    assert list(frame[frame.seed == 1].psnr) == [ts.score(cat, ts.restore(cat, ~missing, mean)).psnr] * 3
    assert frame.file.nunique() == 3 and frame.error.isna().all()


def test_both_variants_stand_side_by_side_and_a_tensor_leads_with_rrse(capsys):
    np.save("t.npy", np.einsum("ir,jr,kr->ijk", *np.random.default_rng(0).normal(size=(3, 7, 3))))
    line = (
        "compare t.npy --methods bcpf Zhao=bcpf:published=true --max-rank 2 --max-iterations 2 --missing 0.3"
    )
    assert main([*line.split(), "-o", "out", "--jobs", "1"]) == 0
    said, frame = capsys.readouterr().out, pd.read_csv("out/results.csv")
    assert all(
        words in said for words in ("BCPF (improved): RRSE", "Zhao (published): RRSE", "not converged")
    )
    assert "rank 2 is at its limit" in said and "dB" not in said + Path("out/summary.md").read_text("utf-8")
    assert "Zhao: bcpf, published" in Path("out/table.md").read_text("utf-8")
    assert list(frame.variant) == ["improved", "published"] and not frame.converged.any()
    data = ts.load("t.npy")
    known = ~ts.apply_damage(data, ts.RandomGaps(share=0.3)).missing
    result = ts.restore(data, known, "bcpf", published=True, max_rank=2, max_iterations=2)
    assert frame.lower_bound[1] == pytest.approx(result.lower_bound)


def test_an_edit_redoes_that_methods_runs_and_no_others():
    def made():
        names = []
        methods = ["biharmonic", "mine.py:mean", "mine.py:flat"]
        tell = {"on_record": lambda row, *_: names.append(row["name"])}
        return names, ts.compare("cat.png", methods, missing=0.5, folder="out", jobs=1, **tell)

    (first, before), (again, _) = made(), made()
    Path("mine.py").write_text(MINE.replace("100", "200"))
    edited, after = made()
    assert (first, again, edited) == (["Biharmonic", "mean", "flat"], [], ["flat"])
    assert after[:2] == before[:2] and after[2]["psnr"] < before[2]["psnr"]
    assert list(ts.load_comparison("out")) == list(after)


def test_leaving_out_a_method_of_the_same_name_is_no_edit():
    Path("other.py").write_text(MINE.replace("100", "200"))
    ts.compare("cat.png", {"A": "mine.py:flat", "B": "other.py:flat"}, missing=0.5, folder="out", jobs=1)
    with pytest.raises(ts.InputError, match="different comparison"):
        ts.compare("cat.png", "mine.py:flat", missing=0.5, folder="out")


def test_in_workers_the_numbers_are_the_same_and_even_a_crash_fails_one_run(cat):
    methods = [("bcpf", {"max_rank": 3}), lambda values, observed: values, "mine.py:faulty", "mine.py:fatal"]
    with pytest.warns(UserWarning, match="3 of 8 runs failed"):
        runs = ts.compare(cat, methods, missing=0.5, seeds=2, jobs=2)
    here = ts.compare(cat, methods[:2], missing=0.5, seeds=2, jobs=1)
    assert [row["psnr"] for row in runs[:2] + runs[4:6]] == [row["psnr"] for row in here]
    assert [bool(row["error"]) for row in runs] == [0, 0, 1, 1, 0, 0, 1, 0]
    assert 'values["planted"]' in runs[2]["traceback"] and "crashed" in runs[3]["error"]
    assert {row["cores"] for row in runs} == {1, None} and runs.pictures().axes[2].images


def test_a_function_that_cannot_leave_the_process_runs_in_it(cat):
    lock, processes = threading.Lock(), set()

    def locked(values, observed):
        with lock:
            processes.add(os.getpid())
            return values

    assert not ts.compare(cat, locked, missing=0.5).failures and processes == {os.getpid()}


@pytest.mark.parametrize(
    ("seconds", "size", "earlier", "expected"),
    [
        ([5] * 4, 1e6, None, Staffing(2, True)),
        ([0.1] * 4, 1e6, None, Staffing(0, False)),
        ([60, 1, 1, 1], 1e6, None, Staffing(0, False)),
        ([5] * 4, 1e15, None, Staffing(0, False)),
        ([5] * 4, 1e6, 2, Staffing(0, False)),
        ([0.1] * 4, 1e6, 1, Staffing(2, True)),
    ],
)
def test_workers_are_used_where_faster_and_like_the_earlier_runs(
    monkeypatch, seconds, size, earlier, expected
):
    monkeypatch.setattr(workers, "thread_count", lambda: 2)
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 2)
    monkeypatch.setattr("tensorstudio.comparing.bench.thread_count", lambda: earlier)
    monkeypatch.setattr(workers, "_costs", lambda *_: [Cost(each, size) for each in seconds])
    ts.compare("cat.png", "biharmonic", missing=0.1, folder="out", jobs=1)
    chosen = []
    monkeypatch.setattr(
        "tensorstudio.comparing.experiment.carry_out", lambda *given: (chosen.append(given[2]) for _ in "1")
    )
    ts.compare("cat.png", "biharmonic", missing=0.1, seeds=5, folder="out")
    assert chosen == [expected]


@pytest.mark.parametrize("damage", ["--missing 0.3 0.6", "--no-denoise"])
def test_a_method_elsewhere_joins_by_files_with_the_scores_of_the_same_function(damage, capsys):
    line = f"compare cat.png {damage} --seeds 2 --jobs 1".split()
    assert main([*line, "--export-inputs", "inputs"]) == 0
    Path("theirs").mkdir()
    inputs = {path.stem: loadmat(path) for path in Path("inputs").iterdir()}
    assert not any(each["values"][each["observed"] == 0].any() for each in inputs.values())
    (late, estimate), *others = ((k, mean(v["values"], v["observed"] > 0)) for k, v in inputs.items())
    for stem, values in others:
        savemat(f"theirs/{stem}.mat", {"X": values, "seconds": 12.5})
    line += ["--methods", "mine.py:mean", "In MATLAB=theirs/", "-o", "out"]
    assert main(line) == 1 and f"no result named {late}" in capsys.readouterr().err
    np.save(f"theirs/{late}_result.npy", estimate)
    assert main(line) == 0 and capsys.readouterr().out.count(", seed ") == 1
    own, theirs = (rows for _, rows in pd.read_csv("out/results.csv").groupby("name", sort=False))
    assert list(own.psnr) == pytest.approx(list(theirs.psnr)) and set(theirs.seconds.dropna()) == {12.5}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"methods": []}, "no methods"),
        ({"methods": [lambda values, observed: values, lambda values, observed: -values]}, "both called"),
        ({"methods": Path("absent")}, "no folder"),
        ({"missing": 70}, "from 0 to 1"),
        ({"rank": 3}, "None of these methods"),
        ({"baseline": "btc"}, "Biharmonic"),
        ({"inset": (40, 30)}, "shares"),
        ({"data": []}, "no data"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_is_written(arguments, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.compare(**{"data": "cat.png", "methods": "biharmonic", "folder": "out"} | arguments)
    assert not Path("out").exists()
