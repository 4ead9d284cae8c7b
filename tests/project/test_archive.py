import errno
import io
import math
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorstudio as ts
from tensorstudio.data import strokes
from tensorstudio.data.between import FillBetween
from tensorstudio.data.metrics import Scores
from tensorstudio.models.factorization import rebuild
from tensorstudio.project.samples import SAMPLES, sample_scene
from tensorstudio.project.storage.archive import ChangedOnDisk, load_revision, save_revision
from tensorstudio.project.storage.snapshots import Snapshots, read_notes, read_snapshot
from tensorstudio.project.work import Project, Recipe, Scene, Trial

RELEASED = Path(__file__).with_name("format-1") / "runs.tsproj"


def trial(scene, recipe):
    run = recipe.start(ts.apply_damage(scene.data, scene.damage))
    list(run)
    result = run.result()
    return Trial(scene=scene, result=result, scores=ts.score(scene.data, result.values))


def every_step(shape):
    line = {"axes": (0, 1), "points": ((3.0, 2.5), (9.0, 11.0)), "radii": (1.0, 1.0)}
    return (
        strokes.Invert(),
        strokes.Clear(),
        strokes.SelectColour(at=(7, 7), tolerance=4.0),
        strokes.Grow(axes=(0, 1)),
        strokes.Shrink(axes=(0,)),
        ts.RandomGaps(share=0.2, seed=1),
        ts.RandomNoise(level=0.02, kind="rician"),
        ts.MarkOutliers(),
        ts.MarkDust(sensitivity=20),
        strokes.SourceStroke(**line, erase=True),
        strokes.Stroke(**line),
        strokes.NoiseStroke(**line, sigma=3.0),
        strokes.Box(span=((1, 3), (2, 5))),
        strokes.WholeSlice(span=((14, 15),)),
        strokes.Lasso(axes=(1, 0), points=((1.5, 1.0), (6.0, 2.0), (3.0, 7.25))),
        FillBetween(span=((0, 5), (0, 4)), axis=0, axes=(1, 2), marks=(strokes.Box(span=((1, 2),)),)),
        strokes.ImportedMask.of(np.arange(math.prod(shape)).reshape(shape) % 31 == 0),
    )


@pytest.fixture(scope="module")
def project():
    metadata = {"icc": b"\0\xff", "alpha": np.eye(15, 18, dtype=np.uint8), "tags": {"é": [1, None, math.inf]}}
    pixels = ts.sample("cat").values[40:100:4, 80:152:4].astype(np.uint8)
    data = ts.Dataset(pixels, "image", name="=é <b>.png", metadata=metadata)
    scene = Scene(data=data, damage=every_step(data.shape), clean=True)
    earlier = Scene(data=data, damage=(ts.RandomGaps(),), load_options={"frames": (0, 1)})
    recipes = [Recipe(method=name, settings={"max_rank": 2}) for name in ("bcpf", "btc", "btrd")]
    perfect = Trial(
        scene=earlier,
        result=trial(earlier, Recipe(method="halrtc")).result,
        scores=Scores(math.inf, None, 0.0, True),
    )
    trials = (*(trial(scene, recipe) for recipe in recipes), perfect)
    return Project(
        scene=scene, recipe=Recipe(method="btc", settings={"max_rank": (3, 3, 2)}, seed=7), trials=trials
    )


@pytest.fixture(scope="module")
def saved(project, tmp_path_factory):
    ts.save_project(path := tmp_path_factory.mktemp("project") / "work.tsproj", project)
    return path


def assert_same(one, other):
    if is_dataclass(one):
        assert type(one) is type(other)
        for name in {each.name for each in fields(one)} - {"uncertainty"}:
            assert_same(getattr(one, name), getattr(other, name))
    elif isinstance(one, np.ndarray):
        assert (one.dtype, one.shape, one.tobytes()) == (other.dtype, other.shape, other.tobytes())
    elif isinstance(one, Mapping):
        assert_same(list(one.items()), list(other.items()))
    elif isinstance(one, tuple | list):
        assert type(one) is type(other)
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        assert one == other


def test_a_reopened_project_is_equal_in_every_part(project, saved):
    reopened = ts.load_project(saved)
    assert_same(project, reopened)
    assert all(trial.scene.data is reopened.scene.data for trial in reopened.trials)
    assert not reopened.scene.data.values.flags.writeable


def test_the_first_released_format_still_opens():
    project = ts.load_project(RELEASED)
    data, (cp, *others) = project.scene.data, project.trials
    assert (data.name, data.bits, data.metadata["icc"]) == ("=é <b>.png", 8, b"\0\xff")
    assert project.recipe == Recipe(method="btc", settings={"max_rank": (3, 3, 2)}, seed=7)
    assert [trial.result.method for trial in others] == ["btc", "btrd", "halrtc"]
    assert cp.result.reports[-1].ranks == cp.result.ranks and cp.result.std.shape == data.shape
    opaque = ts.Dataset(data.values, "image", bits=8)  # Transparent pixels were scored then.
    assert ts.score(opaque, cp.result.values).psnr == pytest.approx(cp.scores.psnr)
    # That run kept the known values, so it shows whether the steps still do what they did then.
    damaged = ts.apply_damage(data, project.scene.damage)
    then = np.where(damaged.missing, rebuild(cp.result.factorizations[0]), damaged.values)
    np.testing.assert_allclose(cp.result.values, then, atol=0.01)


def test_std_is_recomputed_or_else_stored(project, saved, tmp_path, monkeypatch):
    reopened = ts.load_project(saved)
    np.testing.assert_array_equal(reopened.trials[0].result.std, project.trials[0].result.std)
    ts.save_project(tmp_path / "again.tsproj", reopened)
    monkeypatch.delattr(Recipe, "start")
    trials = ts.load_project(tmp_path / "again.tsproj").trials
    np.testing.assert_array_equal(trials[0].result.std, project.trials[0].result.std)
    assert trials[-1].result.std is None


@pytest.mark.parametrize("odd", [7.0, -0.0, math.nan, 0.5, -3.0, 70000.0])
def test_arrays_are_small_and_lose_no_bit(project, tmp_path, odd):
    values = np.random.default_rng(0).integers(0, 256, (300, 300)).astype(np.float32)
    repaired = values.copy()
    values[5, 5], repaired[100:110] = odd, 0.25
    scene = Scene(data=ts.Dataset(values, "image"))
    result = vars(project.trials[-1].result) | {"data": scene.data.with_values(repaired), "reports": ()}
    large = Project(scene=scene, trials=(Trial(scene=scene, result=ts.Result(**result)),))
    ts.save_project(path := tmp_path / "large.tsproj", large)
    assert_same(large, ts.load_project(path))
    assert path.stat().st_size < values.size * (1.6 if odd == 7 else 4.6)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_reported_or_harmless(project, saved, place, cut):
    content = bytearray(saved.read_bytes())
    at = int(place * len(content))
    content[at] ^= 0x10
    (damaged := saved.with_name("damaged.tsproj")).write_bytes(content[:at] if cut else content)
    try:
        reopened = ts.load_project(damaged)
    except ts.InputError as error:
        assert "damaged.tsproj is damaged" in str(error)
    else:
        assert_same(project, reopened)


def rewritten(saved, path, changes):
    with ZipFile(saved) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, lambda same: same)(old.read(name)))
    return path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version": 4', b'"version": 5', "later Tensor Studio"),
        (b'"type": "Box"', b'"type": "Popen"', "unknown kind of value, Popen"),
        (b'"clean": true', b'"clean": "yes"', "wrong 'clean'"),
        (b'"share": 0.2', b'"share": 20', "share cannot be"),
        (b'"axes": [0, 1]', b'"axes": [0, 9]', "damaged"),
        (b'"method": "btc"', b'"method": "magic"', "no method 'magic'"),
    ],
)
def test_what_this_version_would_not_write_is_refused(saved, tmp_path, old, new, message):
    path = rewritten(saved, tmp_path / "odd.tsproj", {"project.json": lambda text: text.replace(old, new)})
    with pytest.raises(ts.InputError, match=message):
        ts.load_project(path)


def test_nothing_is_unpickled(saved, tmp_path):
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    path = rewritten(saved, tmp_path / "odd.tsproj", {"arrays/0.npy": lambda _: pickled.getvalue()})
    with pytest.raises(ts.InputError, match="allow_pickle=False"):
        ts.load_project(path)


def test_a_kill_while_saving_leaves_the_earlier_file(project, saved):
    before = saved.read_bytes()
    script = "import os, sys, zipfile, tensorstudio as ts; project = ts.load_project(sys.argv[1]);"
    script += (
        "zipfile.ZipFile.writestr = lambda *_, **__: os._exit(9); ts.save_project(sys.argv[1], project, True)"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert saved.read_bytes() == before
    with pytest.raises(ts.InputError, match="already exists"):
        ts.save_project(saved, project)


@pytest.mark.parametrize("odd", [{"path": Path("a.png")}, {"clean": "yes"}])
def test_what_would_not_open_again_is_not_saved(project, tmp_path, odd):
    with pytest.raises(ts.InputError, match="Cannot save"):
        ts.save_project(tmp_path / "odd.tsproj", Project(scene=Scene(data=project.scene.data, **odd)))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", SAMPLES)
def test_what_a_file_held_survives(name, tmp_path):
    ts.save_project(tmp_path / "a.tsproj", project := Project(scene=sample_scene(name)))
    assert_same(project.scene.data, ts.load_project(tmp_path / "a.tsproj").scene.data)
    with ZipFile(tmp_path / "a.tsproj") as archive:
        assert b"samples" not in archive.read("project.json")


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("work/a.png", "a.png"),
        ("work/raw/a.png", "raw/a.png"),
        ("ada/a.png", None),
        ("work/../ada/a.png", None),
    ],
)
def test_a_source_is_named_only_from_the_projects_own_folder(project, tmp_path, source, kept):
    (tmp_path / "work").mkdir()
    scene = Scene(data=project.scene.data, path=str(tmp_path / source))
    run = replace(project.trials[-1], scene=replace(scene, clean=True))
    ts.save_project(tmp_path / "work/a.tsproj", Project(scene=scene, trials=(run,)))
    moved = (tmp_path / "work").rename(tmp_path / "moved")
    with ZipFile(moved / "a.tsproj") as archive:
        assert not re.search(f"{tmp_path.name}|ada/", archive.read("project.json").decode())
    reopened = ts.load_project(moved / "a.tsproj")
    assert reopened.scene.path == reopened.trials[0].scene.path == (kept and str(moved / kept))


def test_a_file_is_replaced_only_if_it_holds_what_was_opened(project, tmp_path):
    path, other = tmp_path / "a.tsproj", replace(project, trials=())
    first = save_revision(path, project, False)
    assert load_revision(path)[1] == first
    os.utime(path, (0, 0))  # As a program that syncs folders may do.
    second = save_revision(path, other, True, first)
    for content in (path.read_bytes(), b"notes"):
        path.write_bytes(content)
        with pytest.raises(ChangedOnDisk):
            save_revision(path, project, True, first)
        assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]
    path.unlink()
    assert save_revision(path, project, True, second) == first


def test_a_snapshot_writes_only_what_is_new_and_drops_what_is_gone(project, tmp_path):
    snapshots, bare = Snapshots(tmp_path), replace(project, trials=())
    snapshots.write(bare, {})
    of_the_data = set(tmp_path.iterdir())
    snapshots.write(project, {"name": "é"})
    assert_same(project, read_snapshot(tmp_path))
    assert read_notes(tmp_path) == {"name": "é"}
    snapshots.write(replace(bare, scene=bare.scene.with_step(strokes.Invert())), {})
    assert set(tmp_path.iterdir()) == of_the_data
    assert read_snapshot(tmp_path).scene.damage[-1] == strokes.Invert()
    snapshots.clear()
    assert not list(tmp_path.iterdir())


def test_a_snapshot_that_fails_leaves_the_one_before(project, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "full")

    snapshots, bare = Snapshots(tmp_path), replace(project, trials=())
    snapshots.write(bare, {})
    files = set(tmp_path.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ts.InputError, match="disk is full"):
        snapshots.write(project, {})
    assert set(tmp_path.iterdir()) == files
    assert_same(bare, read_snapshot(tmp_path))


@pytest.mark.parametrize(
    ("method", "gaps"),
    [("nonlocal", 0.3), ("nonlocal", 0), ("nonlocal-bcpf", 0), ("nonlocal-hosvd", 0), ("biharmonic", 0.3)],
)
def test_the_other_methods_runs_survive(project, tmp_path, method, gaps):
    scene = Scene(data=project.scene.data, damage=(ts.RandomGaps(share=gaps),))
    work = Project(scene=scene, trials=(trial(scene, Recipe(method=method, denoise=not gaps)),))
    ts.save_project(tmp_path / "a.tsproj", work)
    assert_same(work, ts.load_project(tmp_path / "a.tsproj"))
