from dataclasses import replace

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.damage import apply_damage
from tensorstudio.data.result import Report
from tensorstudio.data.synthetic import synthetic
from tensorstudio.project.work import Recipe
from tensorstudio.teaching.history import History
from tensorstudio.teaching.insight import components_at, errors_at, gains, reliability

DAMAGE = ts.RandomGaps(share=0.4), ts.RandomNoise(level=0.01)


def recorded(data, recipe, box=None, **options):
    """Return a run's history, and the estimate that the run itself gave at each report."""
    damaged = apply_damage(data, DAMAGE)
    history, estimates = History(damaged, recipe.denoise, box, **options), []
    run = recipe.start(damaged, box)
    for report in run:
        history.record(report, run.solver.factorizations()[-1])
        estimates.append(run.estimate().copy())
    return history, estimates, run


@pytest.mark.parametrize("denoise", [False, True])
@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
def test_a_rewound_picture_is_the_one_that_the_run_showed(method, denoise):
    recipe = Recipe(method=method, settings={"max_rank": 4, "max_iterations": 5}, denoise=denoise)
    history, estimates, _ = recorded(synthetic("cp", (9, 8, 7), 2), recipe)
    for frame, estimate in zip(history.frames, estimates, strict=True):
        np.testing.assert_allclose(history.estimate(frame, estimates[-1]), estimate, atol=1e-9)


def test_a_run_on_a_box_is_rewound_in_its_place():
    box = slice(2, 9), slice(1, 7), slice(0, 7)
    history, estimates, _ = recorded(
        synthetic("cp", (9, 8, 7), 2), Recipe(settings={"max_iterations": 3}), box
    )
    picture = history.estimate(history.frames[1], None)
    np.testing.assert_allclose(picture[box], estimates[1], atol=1e-9)
    np.testing.assert_array_equal(np.isnan(picture[0]), history.damaged.missing[0])


def test_blocks_are_rewound_one_by_one():
    data = ts.Dataset(ts.sample("camera").values[100:116, 60:120], "image")
    history, estimates, run = recorded(data, Recipe(settings={"block_size": 24, "max_iterations": 3}))
    frame = next(frame for frame in history.frames if frame.report.block == 1)
    first, _, third, *_ = run.solver.factorizations()
    picture = history.estimate(frame, estimates[-1])
    unshared = np.r_[: frame.fit.start[1], first.shape[1] : third.start[1]]
    np.testing.assert_allclose(picture[:, unshared], estimates[frame.count - 1][:, unshared], atol=1e-2)
    np.testing.assert_array_equal(np.isnan(picture[:, -1]), history.damaged.missing[:, -1])


def test_memory_stays_within_the_budget_and_the_frames_stay_spread():
    whole, _, _ = recorded(synthetic("cp", (9, 8, 7), 2), Recipe(settings={"max_iterations": 1}))
    (frame,) = whole.frames
    history = History(whole.damaged, False, budget=20 * frame.nbytes)
    for iteration in range(1, 1001):
        history.record(replace(frame.report, iteration=iteration), frame.fit)
    counts = [each.count for each in history.frames]
    assert (len(counts), counts[0], counts[-1], len(history.reports)) == (20, 1, 1000, 1000)
    assert np.diff(counts).max() < 2.5 * 1000 / 19


def test_a_large_picture_is_kept_coarsely_and_apart_from_its_live_buffer():
    values = np.add.outer(np.arange(1201.0), np.zeros(1500))
    history = History(apply_damage(ts.Dataset(values, "image"), ()), True)
    history.record(Report(iteration=1, progress=0.5), None)
    live = values.copy()
    history.record_picture(live)
    live[:] = -5
    assert history.nbytes < values.nbytes / 3
    assert np.abs(history.estimate(history.frames[0], None) - values).max() == 1


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
def test_errors_and_components_agree_with_the_estimate(method):
    data = synthetic("cp", (9, 8, 7), 2)
    history, estimates, _ = recorded(data, Recipe(method=method, settings={"max_rank": 5}, denoise=True))
    frame, missing, misfit = (
        history.frames[-1],
        history.damaged.missing,
        estimates[-1] - history.damaged.values,
    )
    errors = errors_at(history, frame.fit, clean=True)
    expected = [
        np.sqrt(np.mean(e**2)) for e in (misfit[~missing], misfit[missing], estimates[-1] - data.values)
    ]
    assert [errors.training, errors.held_out, errors.true] == pytest.approx(expected)
    assert errors_at(history, frame.fit, clean=False).held_out is None

    components = components_at(history, frame, 0)
    live = [
        each.values([np.arange(size) for size in data.shape]) for each in components if not each.pruned_at
    ]
    np.testing.assert_allclose(sum(live), estimates[-1], atol=1e-9)
    went = {
        n: next((r.iteration for r in history.reports if n not in r.components[0]), None) for n in range(5)
    }
    assert {each.number: each.pruned_at for each in components} == went
    assert any(went.values())


def test_an_update_gains_over_the_step_before_and_an_iteration_over_the_last():
    steps = [(None, 0.0), ("factor", 5.0), ("tau", 7.0), (None, 7.0), (None, 8.0)]
    reports = [Report(iteration=1, progress=0, update=name, lower_bound=bound) for name, bound in steps]
    assert [gain for _, gain in gains(reports)] == [5, 2, 7, 1]


def test_reliability_tells_an_honest_map_from_a_confident_one():
    rng = np.random.default_rng(0)
    damaged = apply_damage(ts.Dataset(np.zeros((200, 200))), DAMAGE[:1])
    std = rng.uniform(1, 5, (200, 200))
    estimate = rng.normal(0, std)
    honest = reliability(damaged, estimate, std)
    assert honest.coverage == pytest.approx(0.95, abs=0.01)
    np.testing.assert_allclose(honest.found, honest.predicted, rtol=0.08)
    assert reliability(damaged, estimate, std / 1.96).coverage == pytest.approx(0.683, abs=0.02)
