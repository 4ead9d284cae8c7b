from zipfile import ZipFile

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.strokes import ImportedMask
from tensorstudio.project.work import Recipe, Trial
from tensorstudio.teaching.staging import SceneBuilder


def handed_out(project, folder):
    ts.save_handout(folder / "sheet.tsproj", project, key=folder / "key.tsproj")
    return ts.load_project(folder / "sheet.tsproj"), ts.load_project(folder / "key.tsproj")


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def exercise():
    made = SceneBuilder().change({"tensor": "cp", "shape": [12] * 3, "ranks": 2, "snr": 20, "missing": 0.4})
    return ts.Project(scene=made.scene, recipe=made.recipe, truth_hidden=True)


def test_the_class_can_solve_it_and_the_key_can_mark_it(exercise, tmp_path):
    sheet, key = handed_out(exercise, tmp_path)
    given, meant = (ts.apply_damage(each.scene.data, each.scene.damage) for each in (sheet, exercise))
    assert np.array_equal(given.missing, meant.missing)
    assert np.array_equal(given.values, np.where(meant.missing, np.nan, meant.values), equal_nan=True)
    list(run := sheet.recipe.start(given))
    assert set(run.result().ranks) == set(key.scene.true_ranks) == {2}
    assert ts.score(key.scene.data, run.result()).rrse < 0.1
    assert not key.truth_hidden


def test_the_file_depends_on_nothing_but_the_values_that_are_given(tmp_path):
    rng, gaps = np.random.default_rng(0), ts.RandomGaps(share=0.3, seed=5)
    alpha = np.full((8, 9), 255, np.uint8)
    alpha[:2] = 0
    metadata = {"exif": b"GPS", "text": {"Author": "Ada"}, "alpha": alpha}
    data = ts.Dataset(
        rng.integers(256, size=(8, 9, 3), dtype="u1"), "image", name="ada.png", metadata=metadata
    )
    scene = ts.Scene(data=data, damage=(gaps, ts.RandomNoise()), clean=True, true_ranks=(3,), path="ada.png")
    damaged = ts.apply_damage(data, scene.damage)
    trial = Trial(scene=scene, result=ts.restore(damaged.data, ~damaged.missing, "biharmonic"))
    full = ts.Project(
        scene=scene, recipe=Recipe(method="btc", settings={"max_rank": 3}, seed=5), trials=(trial,)
    )

    unseen = damaged.missing | (alpha == 0)[..., None]
    other = ts.Dataset(np.where(unseen, 0, damaged.values), "image", bits=8)
    bare = ts.Project(scene=ts.Scene(data=other, damage=(ImportedMask.of(unseen),)))
    for name, project in (("full", full), ("bare", bare)):
        (tmp_path / name).mkdir()
        handed_out(project, tmp_path / name)
    assert members(tmp_path / "full/sheet.tsproj") == members(tmp_path / "bare/sheet.tsproj")


def test_a_scan_keeps_its_voxels_shape_but_not_its_header_or_place(tmp_path):
    head = ts.sample("head")
    data = handed_out(ts.Project(scene=ts.Scene(data=head)), tmp_path)[0].scene.data
    assert head.metadata and head.affine[:3, 3].any()
    assert not data.metadata and not data.affine[:3, 3].any()
    assert np.array_equal(data.affine[:3, :3], head.affine[:3, :3])


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("Sheet.tsproj", "both"),
        ("key.txt", "ends in"),
        ("taken.tsproj", "exists"),
        ("no/key.tsproj", "folder"),
    ],
)
def test_no_hand_out_is_written_without_its_key(exercise, tmp_path, key, message):
    (tmp_path / "taken.tsproj").touch()
    with pytest.raises(ts.InputError, match=message):
        ts.save_handout(tmp_path / "sheet.tsproj", exercise, key=tmp_path / key)
    assert [each.name for each in tmp_path.iterdir()] == ["taken.tsproj"]


def test_the_class_fills_a_masked_scan_and_not_what_is_around_it(tmp_path):
    inside = np.square(np.indices((16, 16, 16)) - 7.5).sum(0) < 50
    scan = ts.Dataset(np.where(inside, 1.0, np.nan), "volume")
    sheet, _ = handed_out(ts.Project(scene=ts.Scene(data=scan, damage=(ts.RandomGaps(share=0.7),))), tmp_path)
    list(run := Recipe(method="biharmonic").start(ts.apply_damage(sheet.scene.data, sheet.scene.damage)))
    for result in (run.result(), ts.restore(sheet.scene.data, method="biharmonic")):
        np.testing.assert_allclose(result.values, scan.values, atol=1e-3)
