"""Projects that release 0.2 saved, each with every kind of step, and with runs.

digests.json has what that release made of them: a digest of the mask and the values after each step, and
each run's method, digest and scores. holes.tsproj has its fills of a hole in a picture and in a clip.
"""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.project.exports.reproduce import Reproduction
from tensorstudio.project.keeping import run_again
from tensorstudio.project.storage import format_2

FOLDER = Path(__file__).with_name("format-2")
DIGESTS = json.loads((FOLDER / "digests.json").read_text())


def digest(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:8]


def members(path):
    with ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


@pytest.mark.parametrize("name", DIGESTS)
def test_the_damage_and_the_scores_are_the_very_same(name):
    project = ts.load_project(FOLDER / f"{name}.tsproj")
    damaged = ts.apply_damage(project.scene.data, ())
    for step, then in zip(project.scene.damage, DIGESTS[name]["damage"].split(), strict=True):
        damaged = step.apply(damaged)
        assert digest(damaged.missing, damaged.values) == then, step
    for trial, then in zip(project.trials, DIGESTS[name]["runs"], strict=True):
        result, scores = trial.result, trial.scores
        assert [result.method, digest(result.values), scores.psnr, scores.ssim, scores.rrse] == then
        assert trial.scene.data is project.scene.data
        if not scores.held_out:
            now = ts.score(trial.scene.data, result)
            assert [now.psnr, now.ssim, now.rrse] == pytest.approx(then[2:])


@pytest.mark.parametrize("name", DIGESTS)
def test_saving_again_changes_only_what_the_upgrade_does(name, tmp_path):
    ts.save_project(tmp_path / "again.tsproj", ts.load_project(FOLDER / f"{name}.tsproj"))
    again, first = (dict(members(path)) for path in (tmp_path / "again.tsproj", FOLDER / f"{name}.tsproj"))
    now, then = (json.loads(each.pop("project.json")) for each in (again, first))
    format_2.upgrade_records(then["project"], then["shared"])
    assert (again, now) == (first, then | {"version": now["version"]})


@pytest.mark.parametrize(("name", "suffix"), [("alpha", ".png"), ("scan", ".nii.gz"), ("clip", ".mkv")])
def test_what_the_source_file_held_still_reaches_a_saved_one(name, suffix, tmp_path):
    data = ts.load_project(FOLDER / f"{name}.tsproj").scene.data
    ts.save(path := tmp_path / f"a{suffix}", data)
    saved = ts.load(path)
    for part in ("values", "alpha", "affine", "fps"):
        np.testing.assert_array_equal(getattr(saved, part), getattr(data, part))
    assert (saved.alpha is not None, saved.affine is not None, saved.fps == 12.5) == tuple(
        name == each for each in ("alpha", "scan", "clip")
    )


@pytest.mark.parametrize("number", [0, 1], ids=["picture", "clip"])
def test_an_old_fill_of_a_hole_is_repeated(number, tmp_path):
    ts.save_project(tmp_path / "now.tsproj", ts.load_project(FOLDER / "holes.tsproj"))
    trial = ts.load_project(tmp_path / "now.tsproj").trials[number]
    # In grey levels. Another processor rounds otherwise, and may then match a few other patches.
    assert np.abs(run_again(trial).estimate() - trial.result.values).max() < 1
    damaged = ts.apply_damage(trial.scene.data, trial.scene.damage)
    assert "--holes smooth" in _command(Reproduction(trial.scene, trial.recipe, damaged), tmp_path)


def _command(reproduction, folder):
    reproduction.write_side_files(folder)
    return reproduction.command()


def test_an_old_recipe_stays_smooth_and_a_new_one_does_not(tmp_path):
    project = ts.load_project(FOLDER / "holes.tsproj")
    assert project.recipe.settings == {"holes": "smooth"}
    ts.save_project(tmp_path / "new.tsproj", replace(project, recipe=replace(project.recipe, settings={})))
    assert ts.load_project(tmp_path / "new.tsproj").recipe.settings == {}
