"""Hundreds of seeded actions in any order: no crash, hang, leaked thread or result beside the wrong data."""

import gc
import random
import tracemalloc
import weakref

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.methods.table import METHODS


@pytest.fixture
def files(tmp_path):
    """Each file's values lie in a band of their own, so a result tells which data it came from."""
    rng = np.random.default_rng(0)
    shapes = [
        ("a.tif", "image", (20, 24, 3)),
        ("b.tif", "image", (20, 24, 3)),
        ("c.nii", "volume", (10, 12, 9)),
    ]
    shapes += [("d.tif", "video", (4, 14, 16)), ("e.nii", "volume", (8, 9, 6, 3))]
    for band, (name, kind, shape) in enumerate(shapes, 1):
        ts.save(tmp_path / name, ts.Dataset(1000 * band + rng.uniform(0, 20, shape), kind))
    (tmp_path / "broken.png").write_bytes(b"")
    return sorted(tmp_path.glob("*.*"))


def actions(user, rng, files, folder):
    window, studio, teaching = user.window, user.studio, user.window.teaching
    controls, document, viewer, damage = (
        window.controls,
        studio.document,
        studio.viewer,
        window.sidebar.damage,
    )

    def paint():
        user.paint(*(tuple(rng.randrange(length) for length in document.scene.data.grid) for _ in range(2)))

    def save(action, name):
        user.destination = folder / name
        action.trigger()

    def reopen():
        if (folder / "work.tsproj").exists():
            window.opening.open_path(folder / "work.tsproj")

    def show_trial():
        if document.trials:
            studio.display.show_trial(rng.choice(document.trials))

    def rewind():
        if frames := teaching.playhead.frames:
            teaching.playhead.seek(rng.randrange(len(frames)))

    def close_and_return():
        assert window.close()
        window.show()

    return [
        *[controls.run_action.trigger] * 4,
        *[lambda: user.qtbot.wait(rng.randrange(60))] * 4,
        *(each.trigger for each in controls.run_actions),
        lambda: controls.go("update"),
        lambda: window.opening.open_path(rng.choice(files)),
        lambda: user.choose(rng.choice(list(METHODS))),
        lambda: damage.missing.setValue(rng.choice([0, 30, 99])),
        lambda: damage.noise.setValue(rng.choice([0, 10])),
        lambda: damage.pattern.setCurrentIndex(rng.randrange(damage.pattern.count())),
        lambda: rng.choice(viewer.view_actions + viewer.mask_actions).trigger(),
        lambda: save(window.saving.result_action, "result.npy"),
        lambda: save(window.saving.project_as_action, "work.tsproj"),
        window.editing.undo_action.trigger,
        window.editing.redo_action.trigger,
        window.editing.keep_action.trigger,
        window.sidebar.data.clean.toggle,
        controls.denoise.toggle,
        teaching.inside_action.toggle,
        teaching.uncertainty_action.trigger,
        *(paint, reopen, show_trial, rewind, close_and_return),
    ]


@pytest.mark.parametrize("seed", range(2))
def test_random_actions(user, files, tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr("tensorstudio.gui.editing._QUICK", 0)  # As on large data.
    rng, studio = random.Random(seed), user.studio
    user.open(files[0])
    choices, results_seen = actions(user, rng, files, tmp_path), 0
    for _ in range(300):
        rng.choice(choices)()
        user.qtbot.wait(1)
        assert "Something went wrong" not in studio.notices.text
        if preview := studio.display.preview:
            given = studio.document.scene.data.values
            assert preview.values.shape == given.shape
            reached = preview.values[preview.values != 0]  # A gap is zero until the run comes to it.
            assert abs(np.median(reached) - np.median(given)) < 400
            results_seen += 1
    assert results_seen


def test_memory_stays_flat_over_fifty_runs(user):
    def held_after(runs):
        for _ in range(runs):
            user.run()
            user.studio.document.set_trials(user.studio.document.trials[-1:])
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    user.studio.document.change_recipe(settings={"max_iterations": 2})
    one_result = user.run().values.nbytes
    tracemalloc.start()
    try:
        before = held_after(10)
        assert held_after(40) - before < 10 * one_result
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", ["btc", "nonlocal"])
def test_a_run_in_the_table_lets_go_of_its_solver_and_still_has_its_std(user, method):
    first, solver = user.run(method), weakref.ref(user.studio.runner.run.solver)
    gc.freeze()  # As the window does when a library has been loaded.
    second = user.run()
    assert solver() is None
    assert np.array_equal(first.std, second.std)
