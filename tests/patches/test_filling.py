import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

import tensorstudio as ts
from tensorstudio.numerics import threads
from tensorstudio.patches.fill import tuned

CROPS = {
    "astronaut": np.s_[30:110, 80:160],
    "bunny": np.s_[:8, 40:80, 60:108],
    "head": np.s_[30:54, 40:68, 30:56],
}


def crop(name):
    sample = ts.sample(name)
    return ts.Dataset(sample.values[CROPS[name]] / sample.peak, sample.kind)


def gaps(data, pattern, share):
    return ~ts.apply_damage(data, (ts.RandomGaps(pattern=pattern, share=share),)).missing


def error(values, data):
    return np.sqrt(np.mean((values - data.values) ** 2))


def finished(*arguments, **keywords):
    run = ts.Run(*arguments, **keywords)
    list(run)
    return run


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setitem(tuned.BLOCKS, "picture", ((1, 40, 40), (0, 24, 24)))


@pytest.mark.parametrize(
    ("name", "pattern", "share", "most"),
    [
        ("astronaut", "entries", 0.7, 0.6),
        ("astronaut", "pixels", 0.7, 0.95),
        ("astronaut", "text", 0.15, 0.95),
        ("astronaut", "rows", 0.2, 0.95),
        ("bunny", "pixels", 0.7, 0.8),
        ("bunny", "slices", 0.1, 1),
        ("head", "entries", 0.7, 0.8),
        ("head", "slices", 0.1, 0.8),
    ],
)
def test_every_shape_of_gap_is_filled_better_than_by_interpolation(name, pattern, share, most):
    data = crop(name)
    observed = gaps(data, pattern, share)
    result = ts.restore(data, observed)
    assert error(result.values, data) < most * error(ts.restore(data, observed, "biharmonic").values, data)
    assert np.array_equal(result.values[observed], data.values[observed])


def test_a_repeating_texture_is_carried_across_a_stroke():
    y, x = np.indices((64, 64))
    data = ts.Dataset(np.sin(y * 1.1) + np.sin(x * 0.9 + y * 0.3), "image")
    assert np.abs(ts.restore(data, abs(y - x) > 2).values - data.values).max() < 0.25


@pytest.mark.parametrize("hole", [np.s_[30:94, 30:94], np.s_[:70, :70]])
def test_a_wide_hole_takes_its_surroundings_colour_with_no_seam(hole, small_blocks):
    y, x = np.indices((128, 192)) / 128
    values = np.stack([0.8 - 0.1 * y, 0.2 + 0.1 * x, 0.1 + 0 * x], -1)
    values[:, 150:] = 0.1, 0.9, 0.9  # Far off, and pulling the mean towards grey.
    observed = np.ones(y.shape, bool)
    observed[hole] = False
    miss = (ts.restore(ts.Dataset(values, "image"), observed).values - values)[:, :140]
    assert np.abs(miss).max() < 0.08
    assert max(np.abs(np.diff(miss, axis=axis)).max() for axis in (0, 1)) < 0.01


def test_neither_threads_nor_focus_change_the_result_and_the_focus_goes_first(small_blocks, monkeypatch):
    data = crop("astronaut")
    observed = gaps(data, "pixels", 0.5)
    plain = ts.restore(data, observed, effort="fast").values
    monkeypatch.setattr(threads, "thread_count", lambda: 5)
    run = ts.Run(data, observed, effort="fast")
    run.watch.focus = corner = np.s_[50:, 50:]
    for report in run:
        if report.progress < 0.3:
            early = run.estimate()
    assert np.array_equal(run.estimate(), plain)
    assert np.array_equal(early[corner], plain[corner])
    assert not np.array_equal(early[:30, :30], plain[:30, :30])
    assert error(early, data) < 0.05


def test_work_follows_the_hole_and_not_the_picture():
    small = crop("astronaut").values
    results = []
    for values in (small, np.tile(small, (12, 12, 1))):
        observed = np.ones(values.shape[:2], bool)
        observed[38:42, 30:50] = False
        run = finished(ts.Dataset(values, "image"), observed)
        results.append((len(run.reports), np.count_nonzero(run.solver.local_maps()["Local rank"])))
    assert results[0] == results[1]


def test_more_effort_gives_a_better_fill_and_a_longer_forecast():
    data = crop("astronaut")
    runs = [finished(data, gaps(data, "entries", 0.8), effort=each) for each in ("fast", "normal", "best")]
    fast, normal, best = (error(run.estimate(), data) for run in runs)
    assert max(normal, best) < fast
    assert best < 1.02 * normal  # It gains on average, but not on every picture.
    assert (np.diff([run.solver.cost().seconds for run in runs]) > 0).all()


def test_a_series_fills_a_slice_from_its_other_volumes_and_bridges_a_lost_volume():
    rng = np.random.default_rng(0)
    values = rng.random((16, 18, 9, 1)) + np.linspace(0, 0.5, 6) + rng.normal(0, 0.01, (16, 18, 9, 6))
    observed = np.ones(values.shape, bool)
    observed[:, :, 4, 1] = observed[..., 3] = False
    filled = ts.restore(ts.Dataset(values, "volume"), observed).values
    assert (filled - values)[:, :, 4, 1].std() < 0.04  # Its neighbours in space would give 0.3.
    assert filled[..., 3] == pytest.approx((values[..., 2] + values[..., 4]) / 2)


def test_corrupt_slices_are_predicted_from_all_the_other_volumes():
    rng, sigma = np.random.default_rng(0), 0.1
    clean = rng.random((20, 20, 12, 3)) @ rng.random((3, 40))  # Three tissues, in forty contrasts.
    observed = np.ones(clean.shape, bool)
    observed[:, :, 4, 7] = observed[:, :, 4, 30] = observed[:, :, 5, 8] = False
    filled = ts.restore(ts.Dataset(clean + rng.normal(0, sigma, clean.shape), "volume"), observed).values
    assert np.sqrt(np.mean((filled - clean)[~observed] ** 2)) < 0.6 * sigma  # Two perfect helpers give 0.7.


@pytest.mark.parametrize(
    ("name", "pattern", "share"),
    [("astronaut", "pixels", 0.5), ("astronaut", "lines", 0.03), ("head", "entries", 0.5)],
)
def test_noise_is_inferred_and_removed_along_with_the_gaps(name, pattern, share):
    data, sigma = crop(name), 0.08
    noisy = data.with_values(data.values + np.random.default_rng(0).normal(0, sigma, data.shape))
    result = ts.restore(noisy, gaps(data, pattern, share), denoise=True)
    assert result.noise_sigma == pytest.approx(sigma, rel=0.15)
    assert error(result.values, data) < 0.6 * sigma
    assert [report.iteration for report in result.reports] == list(range(1, len(result.reports) + 1))
    progress = [report.progress for report in result.reports]
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_rician_bias_is_removed_from_a_scan_with_gaps():
    rng, sigma = np.random.default_rng(0), 0.05
    clean = np.zeros((24, 32, 32))
    clean[:, 16:] = 1
    noisy = np.hypot(clean + rng.normal(0, sigma, clean.shape), rng.normal(0, sigma, clean.shape))
    result = ts.restore(ts.Dataset(noisy, "volume"), rng.random(clean.shape) < 0.6, denoise=True)
    assert result.noise_sigma == pytest.approx(sigma, rel=0.1)
    assert result.values[:, :12].mean() < 0.5 * sigma


def test_the_variance_is_higher_where_the_error_is():
    data = crop("astronaut")
    observed = gaps(data, "pixels", 0.7)
    run = finished(data, observed)
    miss = np.abs(run.estimate() - data.values)[~observed]
    assert spearmanr(run.solver.posterior().variance(run.problem)[~observed], miss).statistic > 0.4
    assert 0.9 < np.mean(miss < 1.96 * run.result().std[~observed]) < 0.98


def test_reports_are_in_the_datas_units():
    data = crop("astronaut")
    observed = gaps(data, "pixels", 0.5)
    plain, scaled = (
        ts.restore(data.with_values(data.values * unit), observed, effort="fast").reports[-1]
        for unit in (1, 1000)
    )
    assert scaled.evidence == pytest.approx(plain.evidence - np.log(1000), abs=0.01)
    assert scaled.noise_precision == pytest.approx(plain.noise_precision / 1e6, rel=0.05)
    assert 1 <= plain.group_ranks[0] <= plain.group_ranks[1] <= plain.group_ranks[2] < 60


@given(
    form=st.sampled_from(
        [("image", 2, ()), ("image", 2, (3,)), ("video", 3, (3,)), ("volume", 3, ()), ("volume", 4, ())]
    ),
    lengths=st.lists(st.integers(3, 11), min_size=4, max_size=4),
    sizes=st.fixed_dictionaries(
        {},
        optional={
            "patch_size": st.integers(2, 12),
            "group_size": st.integers(4, 256),
            "search_radius": st.integers(1, 32),
        },
    ),
    seed=st.integers(0, 99),
)
def test_a_group_shows_the_patches_at_its_corners(form, lengths, sizes, seed):
    (kind, order, colour), rng = form, np.random.default_rng(seed)
    data = ts.Dataset(rng.random((*lengths[:order], *colour)), kind)
    observed = rng.random(data.shape) < 0.6
    run = finished(data, observed, effort="fast", **sizes)
    index = tuple(rng.integers(data.grid).tolist())
    group = run.solver.group_at(index)
    assert (np.subtract(index, group.corners[0]) // group.size == 0).all()
    for corner, shown in zip(group.corners, group.given, strict=True):
        box = tuple(map(slice, corner, np.add(corner, group.size)))
        assert np.array_equal(shown, np.where(observed, data.values, np.nan)[box], equal_nan=True)
    assert group.fitted.shape == group.given.shape
    assert np.isfinite(group.fitted).all()
    ranks = run.solver.local_maps()["Local rank"]
    assert ranks.shape == data.grid
    assert ranks.max() <= sizes.get("group_size", 200)


@pytest.mark.parametrize("denoise", [False, True])
def test_stopping_at_any_step_joins_the_threads_and_keeps_an_estimate(denoise):
    data, threads = crop("astronaut"), threading.active_count()
    observed = gaps(data, "blocks", 0.3)
    for steps in range(0, 40, 3):
        run = ts.Run(data, observed, denoise=denoise, effort="fast")
        for _ in zip(range(steps), run.steps, strict=False):
            pass
        assert np.isfinite(run.result().values).all()
        assert np.isfinite(run.solver.posterior().variance(run.problem)).all()
        assert threading.active_count() == threads
