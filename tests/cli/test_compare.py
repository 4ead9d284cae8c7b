import csv
import os
import statistics
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import replace
from inspect import signature
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tensorstudio as ts
from tensorstudio.cli import flags
from tensorstudio.cli.compare import _PASSED
from tensorstudio.comparing import bench
from tensorstudio.comparing.specimens import digest_of

LINE = "compare a.png b.png --methods biharmonic halrtc --missing 0.3 --seeds 2 --jobs 1"
DRAW = ts.Comparison._figures


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr(ts.Comparison, "_figures", lambda _: ())


def rows(path, without=()):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [{k: v for k, v in row.items() if k not in without} for row in csv.DictReader(file)]


def test_the_tables_hold_the_numbers_of_the_api(command):
    assert command(f"{LINE} -o out").code == 0
    results = rows("out/results.csv")
    data = ts.load("b.png")
    missing = ts.apply_damage(data, [ts.RandomGaps(share=0.3, seed=1)]).missing
    expected = ts.score(data, ts.restore(data, ~missing, "halrtc", seed=1).values)
    assert len(results) == 8
    assert [results[-1][key] for key in ("file", "method", "missing", "seed")] == [
        "b.png",
        "halrtc",
        "0.3",
        "1",
    ]
    assert [float(results[-1][key]) for key in ("psnr", "ssim", "rrse")] == [
        expected.psnr,
        expected.ssim,
        expected.rrse,
    ]
    for line in rows("out/summary.csv"):
        psnrs = [float(row["psnr"]) for row in results if row["method"] == line["method"]]
        assert float(line["psnr_mean"]) == pytest.approx(statistics.mean(psnrs))
        assert float(line["psnr_sd"]) == pytest.approx(statistics.stdev(psnrs))


# Dies, as under kill -9, with its third result written but not yet in place.
KILLED = """
import os, pathlib, sys
from tensorstudio.cli import main
replace, results = pathlib.Path.replace, []
def dying(draft, target):
    results.extend([draft] * (draft.suffix == ".json" and "psnr" in draft.read_text()))
    if len(results) == 3:
        os._exit(9 if "PyQt6" not in sys.modules else 1)
    return replace(draft, target)
pathlib.Path.replace = dying
main(sys.argv[1:])
"""


def test_a_killed_comparison_resumes_to_the_same_table(command):
    assert subprocess.run([sys.executable, "-c", KILLED, *LINE.split(), "-o", "killed"]).returncode == 9
    finished = rows("killed/results.csv")
    done = command(f"{LINE} -o killed")
    command(f"{LINE} -o whole")
    assert (done.code, len(finished), done.out.count(" dB in ")) == (0, 2, 6)
    assert rows("killed/results.csv")[:2] == finished  # With their times, so they were not run again.
    assert rows("killed/results.csv", ["seconds"]) == rows("whole/results.csv", ["seconds"])


def test_a_spoilt_record_and_more_seeds_cost_only_their_own_runs(command):
    command("compare a.png --methods biharmonic --missing 0.3 --seeds 3 -o out")
    record = next(Path("out/runs").glob("*.json"))
    record.write_bytes(record.read_bytes()[:50])
    assert (
        command("compare a.png --methods biharmonic --missing 0.3 --seeds 4 -o out").out.count(" dB in ") == 2
    )
    assert [row["seed"] for row in rows("out/results.csv")] == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("a.png --missing 0.4", "missing 0.3"),
        ("a.png --missing 0.3 --pattern pixels", "pattern"),
        ("b.png", "a.png"),
    ],
)
def test_another_experiment_does_not_replace_the_first(command, other, cause):
    command("compare a.png --missing 0.3 --methods biharmonic -o out")
    first = rows("out/results.csv")
    done = command(f"compare {other} --methods biharmonic -o out")
    assert (done.code, rows("out/results.csv")) == (2, first)
    assert cause in done.err
    assert command(f"compare {other} --methods biharmonic -o out --overwrite").code == 0
    assert len(rows("out/results.csv")) == 1 and rows("out/results.csv") != first


def test_every_flag_of_damage_is_one_that_a_comparison_acts_on():
    flags.add_damage(parser := ArgumentParser(), several=True)
    assert vars(parser.parse_args([])).keys() <= signature(ts.compare).parameters.keys() & set(_PASSED)


def test_a_changed_file_is_noticed(command):
    line = "compare a.png --missing 0.3 --methods biharmonic -o out"
    command(line)
    Path("b.png").replace("a.png")
    assert "a.png has changed" in command(line).err


def test_somebody_elses_results_are_left_alone(command):
    Path("results.csv").write_text("mine")
    assert command(f"{LINE} -o .").code == 2
    assert Path("results.csv").read_text() == "mine"


def test_failures_are_recorded_and_tried_again(command, monkeypatch):
    Path("broken.png").write_bytes(b"no picture")
    line = "compare broken.png a.png b.png --methods biharmonic --missing 0.3 -o out"
    faults = iter([ZeroDivisionError("planted")])

    def score(*arguments):
        for fault in faults:
            raise fault
        return ts.score(*arguments)

    monkeypatch.setattr(bench, "score", score)
    assert command(line).code == 1
    broken, faulty, good = rows("out/results.csv")
    assert "broken.png" in broken["error"] and "planted" in faulty["error"] and faulty["psnr"] == ""
    assert [rows("out/summary.csv")[0][key] for key in ("runs", "failed", "psnr_mean")] == [
        "1",
        "2",
        good["psnr"],
    ]
    command(line)
    assert [bool(row["error"]) for row in rows("out/results.csv")] == [True, False, False]


def test_with_no_damage_the_scores_are_on_held_out_values(command):
    assert command("compare a.png --methods biharmonic --no-denoise -o out").code == 0
    (row,) = rows("out/results.csv")
    assert (row["scored_on"], row["ssim"]) == ("held-out", "")
    assert 10 < float(row["psnr"]) < 40


def test_a_paper_with_awkward_names(command, monkeypatch):
    monkeypatch.setattr(ts.Comparison, "_figures", DRAW)
    name = '=é "q" <b>_5%$\\x$.png'
    os.link("a.png", name)
    line = "compare --methods bcpf bcpf:smooth=false biharmonic --max-rank 4 --missing 0.3 --factors -o out"
    assert command(f"{line} --jobs 1", name).code == 0
    results = rows("out/results.csv")
    assert [row["settings"] for row in results] == ["max_rank=4", "max_rank=4, smooth=False", ""]
    assert results[0]["file"] == "'" + name
    assert r"\textless{}b\textgreater{}\_5\%\$" in Path("out/summary-by-file.tex").read_text("utf-8")
    assert [np.load(path)["factor_0"].shape[0] for path in Path("out/factors").iterdir()] == [20, 20]
    for figure in ("figure.png", "pictures-1.png"):
        assert np.asarray(Image.open(f"out/{figure}").convert("L")).std() > 10


@pytest.mark.parametrize(
    ("kind", "shape"),
    [("volume", (9, 8, 7, 2)), ("video", (3, 8, 9, 3)), ("tensor", (30,)), ("tensor", (4, 3, 3, 2))],
)
def test_every_kind_of_data_has_a_picture(command, kind, shape):
    np.save("data.npy", np.random.default_rng(0).random(shape))
    assert (
        command(f"compare data.npy --kind {kind} --methods btc --max-rank 2 --missing 0.2 -o out").code == 0
    )
    original, damaged, _ = np.load(next(Path("out/runs").glob("*.npy")))
    assert original.shape[-1] == 3 and damaged.sum() < original.sum()


def test_an_input_with_the_name_of_a_figure_is_not_replaced(command):
    before = Path("a.png").rename("figure.png").read_bytes()
    done = command("compare figure.png --methods biharmonic --missing 0.3 -o . --overwrite")
    assert (done.code, Path("figure.png").read_bytes()) == (2, before)


def test_the_same_values_in_another_range_are_other_data():
    twelve = ts.Dataset(np.full((4, 4), 900, np.uint16), "image", depth=12)
    assert digest_of(twelve) != digest_of(replace(twelve, depth=16))


def test_the_rows_of_another_version_are_not_mixed_in(command, monkeypatch):
    line = "compare a.png --missing 0.3 --methods biharmonic -o out"
    with monkeypatch.context() as earlier:
        earlier.setattr("tensorstudio.__version__", "0.1.0")
        command(line)
    assert "0.1.0" in command(line).err
