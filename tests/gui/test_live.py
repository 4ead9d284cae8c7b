"""With Live on, the result follows the edits by itself."""

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.damage import apply_damage
from tensorstudio.gui.state.inference import ActiveRun, Job
from tensorstudio.gui.state.previews import Previewer
from tensorstudio.methods.table import METHODS, Ability
from tensorstudio.project.work import Recipe, Scene


def settle(user):
    user.qtbot.wait(1)
    user.until(lambda: not user.window.runner.threads and not user.window.controls.live._due)
    user.wait()


@pytest.fixture
def live(user):
    user.choose("biharmonic")
    user.window.controls.live_switch.click()
    settle(user)
    return user


def test_it_follows_strokes_sliders_and_settings_with_the_numbers_of_run_in_one_row(live):
    window, document = live.window, live.window.document
    for edit in (
        lambda: live.paint((5, 5), (20, 20)),
        lambda: window.sidebar.damage.missing.setValue(30),
        lambda: live.choose("btc"),
        lambda: document.change_settings(max_rank=3),
        window.editing.undo_action.trigger,
    ):
        edit()
        settle(live)
        damaged, recipe = document.damaged, document.recipe
        expected = ts.restore(damaged.data, ~damaged.missing, recipe.method, **recipe.settings)
        assert np.array_equal(window.shown.result.values, expected.values)
        assert [trial.result for trial in document.trials] == [window.shown.result]


def test_the_last_picture_stays_until_the_next(live):
    window, seen = live.window, []
    last = window.shown.latest
    window.shown.changed.connect(lambda: seen.append(window.viewer.content.result))
    window.sidebar.damage.missing.setValue(80)
    settle(live)
    assert seen[0].values is last and None not in seen
    assert not np.array_equal(seen[-1].values, last)


def test_a_burst_of_edits_never_has_more_than_two_runs_going(live):
    window, most = live.window, []
    window.runner.started.connect(lambda: most.append(window.runner.threads))
    live.choose("bcpf")
    for share in range(20, 30):
        window.sidebar.damage.missing.setValue(share)
        live.qtbot.wait(1)
    live.choose("biharmonic")
    settle(live)
    assert max(most) <= 2
    assert window.shown.trial.scene == window.document.scene


def test_a_row_stays_once_run_is_pressed_or_live_is_off(live):
    window = live.window
    pinned = live.run()
    assert len(window.document.trials) == 1
    live.paint((5, 5), (20, 20))
    settle(live)
    last = window.shown.result
    for _ in range(2):
        window.controls.live.action.toggle()
    live.paint((9, 5), (20, 30))
    settle(live)
    assert [trial.result for trial in window.document.trials] == [pinned, last, window.shown.result]


def test_a_kept_result_is_left_alone_and_keeps_its_row(live):
    window, kept = live.window, live.window.shown.result
    window.editing.keep_action.trigger()
    settle(live)
    assert window.shown.job is None and not window.notices.text
    live.paint((5, 5), (20, 20))
    settle(live)
    assert [trial.result for trial in window.document.trials] == [kept, window.shown.result]


def test_other_work_opens_with_it_off(live):
    live.window.opening.open_sample("cat")
    settle(live)
    assert not live.window.controls.live_switch.isChecked() and live.window.shown.job is None


@pytest.fixture
def bright():
    values = np.random.default_rng(0).uniform(150, 250, (24, 24, 3)).astype("u1")
    return apply_damage(ts.Dataset(values, "image"), ts.RandomGaps(share=0.3))


@pytest.mark.parametrize("box", [None, (slice(0, 12), slice(0, 12), slice(0, 3))])
@pytest.mark.parametrize("name", [name for name, row in METHODS.items() if row.can(Ability.FILL)])
def test_gaps_are_never_black_while_waiting(bright, name, box):
    run = Recipe(method=name).start(bright, box)
    previewer = Previewer(run, bright, box, False, None)
    assert not (previewer.so_far().values < 100).any()
    for _ in zip(range(5), run.steps, strict=False):
        assert not (previewer.so_far().values < 50).any()
    run.stop()


def test_the_backdrop_shows_only_where_the_run_has_yet_to_be(bright, monkeypatch):
    run = Recipe(method="biharmonic").start(bright)
    previewer = Previewer(run, bright, None, True, np.full(bright.values.shape, 7.0))
    assert previewer.so_far() is None
    estimate = run.estimate().copy()
    estimate[:12][bright.missing[:12]] = 99
    monkeypatch.setattr(run, "estimate", lambda: estimate)
    preview = previewer.so_far()
    fills = np.where(np.arange(24) < 12, 99, 7)[:, None, None]
    assert np.array_equal(preview.values, np.where(bright.missing, fills, bright.values))
    assert preview.score is None


def test_a_model_that_works_in_blocks_shows_the_frame_on_screen_first(monkeypatch):
    clip = ts.Dataset(ts.sample("bunny").values[:, 40:56, 40:60].astype("u1"), "video")
    scene = Scene(data=clip, damage=ts.RandomGaps(pattern="pixels"))
    damaged, recipe = apply_damage(clip, scene.damage), Recipe(settings={"max_iterations": 3})
    monkeypatch.setattr("tensorstudio.models.solver.BayesianSolver.ignores_focus", True)
    job = Job(scene=scene, damaged=damaged, recipe=recipe, live=True, backdrop=np.full(clip.shape, -1.0))
    active, seen = ActiveRun(job, "run", (slice(9, 10), *[slice(None)] * 3)), []
    monkeypatch.setattr(active, "_record", lambda *_: seen.append(active.previews[0].values.copy()))
    result = active.work()
    filled = [frame for frame in range(16) if (seen[0][frame][damaged.missing[frame]] != -1).all()]
    assert filled == [8, 9, 10]
    assert np.array_equal(result.values, ts.restore(clip, ~damaged.missing, "bcpf", max_iterations=3).values)
