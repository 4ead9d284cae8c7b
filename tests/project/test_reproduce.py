import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.data.strokes import Box, ImportedMask, Lasso, NoiseStroke, RegionOfInterest, Stroke
from tensorstudio.project.exports.reproduce import Reproduction
from tensorstudio.project.work import Recipe, Scene

NAME = '=it\'s "é" <b>_5% $HOME'
LINE = {"axes": (0, 1), "points": ((3.0, 2.0), (9.0, 11.0)), "radii": (1.5, 1.5)}
GAPS, NOISE = (
    ts.RandomGaps(share=1 / 3, pattern="pixels", seed=4),
    ts.RandomNoise(level=0.07, kind="rician", seed=5),
)
SPECKS = ts.RandomNoise(kind="salt-and-pepper")
RECIPE = Recipe(method="btc", settings={"max_rank": (4, 3, 2), "smooth": False}, seed=2)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(suffix=".png", kind="image", damage=(), **options):
    pixels = ts.sample("cat").values[40:100:4, 80:152:4].astype(np.uint8)
    values = {"video": np.stack([pixels] * 5), "image": pixels}.get(kind, pixels.astype(np.float32))
    ts.save(path := Path(NAME + suffix).absolute(), ts.Dataset(values, kind))
    return Scene(data=ts.load(path, **options), damage=damage, path=str(path), load_options=options)


def check(scene, recipe, side_file):
    damaged = ts.apply_damage(scene.data, scene.damage)
    expected = recipe.start(damaged)
    list(expected)
    made = Reproduction(scene, recipe, damaged)
    assert made.needs_folder == bool(side_file)
    if side_file:
        assert made.write_side_files(Path())[0].name == NAME + side_file

    script = {}
    exec(made.python(), script)
    np.testing.assert_array_equal(script["result"].values, expected.estimate())
    assert main([*shlex.split(made.command())[1:], "-o", "exact.npy"]) == 0
    written = ts.load("exact.npy", axes=scene.load_options.get("axes"))
    np.testing.assert_array_equal(written.values, expected.estimate())
    return made


@pytest.mark.parametrize(
    ("damage", "denoise", "side_file"),
    [
        ((), True, None),
        ((GAPS,), False, None),
        ((GAPS,), True, None),
        ((NOISE, GAPS), False, None),
        ((SPECKS, ts.MarkOutliers()), False, None),
        ((SPECKS, ts.MarkDust(sensitivity=0)), False, None),
        ((SPECKS, ts.MarkDust(sensitivity=80)), False, None),
        ((Lasso(axes=(1, 0), points=((2.0, 2.0), (9.0, 3.0), (4.0, 8.0))),), False, "-mask.png"),
        ((Stroke(**LINE),), False, "-mask.png"),
        ((ts.RandomGaps(), NOISE, Stroke(**LINE, erase=True)), True, "-mask.png"),
        ((GAPS, NoiseStroke(**LINE, sigma=20)), True, "-input.tsproj"),
        ((NOISE, replace(NOISE, seed=6), GAPS), False, "-input.tsproj"),
    ],
)
def test_the_window_the_command_and_the_script_agree(damage, denoise, side_file):
    check(opened(damage=damage), replace(RECIPE, denoise=denoise), side_file)


@pytest.mark.parametrize(
    ("suffix", "kind", "options", "side_file"),
    [
        (".nii.gz", "volume", {}, "-mask.nii.gz"),
        (".mkv", "video", {"frames": (1, 4), "scale": 0.5}, "-mask.tif"),
        (".npy", "tensor", {"axes": "xyc"}, "-mask.png"),
    ],
)
def test_other_kinds_of_data(suffix, kind, options, side_file):
    scene = opened(suffix, kind, (Box(span=((1, 2), (2, 5))),), **options)
    check(scene, Recipe(method="bcpf", settings={"max_rank": 2}), side_file)


@pytest.mark.parametrize("fate", ["pasted", "deleted", "changed"])
def test_data_that_no_file_holds_goes_into_a_project(fate):
    scene = opened(damage=(GAPS,))
    Path(scene.path).unlink()
    if fate == "changed":
        ts.save(scene.path, scene.data.with_values(scene.data.values[::-1]))
    check(replace(scene, path=None) if fate == "pasted" else scene, RECIPE, "-input.tsproj")


def test_a_plain_run_makes_a_plain_command():
    scene = replace(opened(), damage=(ts.RandomGaps(share=0.7),))
    made = Reproduction(scene, Recipe(), ts.apply_damage(scene.data, scene.damage))
    output = f"./{NAME}-restored.png"
    assert shlex.split(made.command())[2:] == [
        scene.path,
        "-o",
        output,
        "--method",
        "bcpf",
        "--missing",
        "0.7",
    ]


def test_a_second_side_file_leaves_the_first():
    scene = opened(damage=(Stroke(**LINE),))
    made = Reproduction(scene, RECIPE, ts.apply_damage(scene.data, scene.damage))
    assert made.write_side_files(Path()) != made.write_side_files(Path())


@pytest.mark.parametrize(
    ("damage", "side_file"),
    [
        ((), "-roi.png"),
        ((GAPS,), "-roi.png"),
        ((Stroke(**LINE),), "-mask.png"),
        ((NoiseStroke(**LINE, sigma=20),), "-input.tsproj"),
    ],
)
def test_a_region_of_interest_goes_with_the_command(damage, side_file):
    scene = opened(damage=damage)
    roi = RegionOfInterest(mask=ImportedMask.of(np.tri(*scene.data.grid, dtype=bool)))
    check(scene.with_roi(roi), replace(RECIPE, denoise=True), side_file)


def test_a_mask_that_was_rubbed_out_still_denoises():
    scene = opened(damage=(GAPS, Box(erase=True)))
    assert "--denoise" in check(scene, replace(RECIPE, denoise=True), "-mask.png").command()
