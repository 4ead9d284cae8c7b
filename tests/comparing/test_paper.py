"""The paper's tables and pictures, on planted scores."""

import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import tensorstudio as ts
from tensorstudio.comparing.inset import inset_box
from tensorstudio.comparing.measures import as_record

RNG = np.random.default_rng(0)
# By method, file, damage and seed. Pictures differ by far more than the methods do.
PSNR = (
    25 + RNG.normal(0, 5, (6, 1, 1)) + RNG.normal(0, 0.3, (2, 6, 2, 3)) + np.reshape([0, 2.4], (2, 1, 1, 1))
)
NAMES = "Theirs [3]", "Ours_<b>"


def planted(files=6, **changes):
    rows = [
        {"name": NAMES[method], "file": str(file), "missing": (0.5, 0.7)[damage], "noise": 0.0, "seed": seed}
        | {"psnr": (psnr := PSNR[method, file, damage, seed]), "rrse": 1 / psnr, "ssim": 0.9, "kind": "image"}
        for file, damage, seed, method in product(range(files), range(2), range(3), range(2))
    ]
    rows[1] |= changes
    return ts.Comparison(list(map(as_record, rows)), Path())


def test_the_best_of_each_column_is_bold_and_so_are_ties():
    theirs, ours = planted().table("psnr", "rrse", "ssim").cells()
    assert [cell.text for cell in ours[1::3]] == [f"{mean:.2f}" for mean in PSNR[1].mean((0, 2))]
    assert [cell.bold for cell in ours[1:]] == [True] * 6
    assert [cell.bold for cell in theirs[1:]] == [False, False, True] * 2


def test_a_mean_without_its_failed_runs_is_marked_and_cannot_win():
    table = planted(error="planted", psnr=None).table("psnr")
    assert [cell[1:] for cell in table.cells()[1][1:]] == [(False, "†"), (True, "")]
    assert "† Some runs failed" in table.markdown() and "Ours_&lt;b&gt;" in table.html()
    unfinished = ts.Comparison(planted()[:-1], Path()).table("psnr")
    assert [cell[1:] for cell in unfinished.cells()[1][1:]] == [(True, ""), (False, "†")]


@pytest.mark.parametrize("files", [6, 1])
def test_differences_are_those_of_a_paired_t_test_over_files_or_else_seeds(files):
    for damage, row in enumerate(planted(files).differences().rows):
        theirs, ours = PSNR[:, :, damage].mean(2) if files > 1 else PSNR[:, 0, damage]
        assert (row["low"], row["high"]) == pytest.approx(stats.ttest_rel(ours, theirs).confidence_interval())
        assert row["better"] == row["pairs"] == len(ours) and row["bold"]
    reverse = planted(files).differences(NAMES[1], "rrse").rows[0]
    assert reverse["difference"] > 0 and reverse["better"] == 0


def test_the_charts_bars_are_the_paired_intervals():
    runs = planted()
    bars = runs.figure().axes[1].collections[0].get_segments()
    np.testing.assert_allclose(
        np.array(bars)[..., 1], [(r["low"], r["high"]) for r in runs.differences().rows]
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(tmp_path):
    runs = planted(error="planted", converged=False, rank_at_limit=True)
    tables = runs.table().latex() + runs.differences(NAMES[1]).latex()
    (tmp_path / "p.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}", "utf-8"
    )
    assert (
        subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "p"], cwd=tmp_path).returncode
        == 0
    )


def test_the_inset_finds_the_detail_and_shows_those_very_pixels():
    picture = np.full((50, 80, 3), 128, np.uint8)
    picture[30:38, 60:68] = 255 * RNG.integers(0, 2, (8, 8, 1))
    assert np.allclose(inset_box(picture, True), (30, 60, 8), atol=1)
    runs = ts.compare(picture, "biharmonic", missing=0.5, kind="image", jobs=1)
    (zoomed,) = runs.pictures(inset=(1, 0.7, 0.4)).axes[0].child_axes
    assert np.array_equal(zoomed.images[0].get_array(), picture[25:45, 60:80])
