import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import tensorstudio as ts
from tensorstudio.methods.solver import Cost
from tensorstudio.numerics import threads
from tensorstudio.patches.denoise.solver import Denoising
from tensorstudio.patches.fill.solver import Filling
from tests.patches.making import normal, rms


def denoised(values, kind="image", **settings):
    return ts.restore(ts.Dataset(values, kind), method="nonlocal", **settings).values


@pytest.fixture(scope="module")
def photo():
    return ts.sample("astronaut").values[20:132, 60:172].astype(float)


@pytest.fixture(scope="module")
def noisy(photo):
    return photo + 25 * normal(photo.shape)


@pytest.fixture(scope="module")
def run(noisy):
    run = ts.Run(ts.Dataset(noisy, "image"))
    list(run)
    return run


@pytest.fixture(scope="module")
def head():
    values = ts.sample("head").values
    return values[:48, :48, values.shape[2] // 2 :][..., :16] / values.max()


def test_it_beats_every_gaussian_blur_by_far(photo, noisy, run):
    blurs = [rms(gaussian_filter(noisy, (width, width, 0)) - photo) for width in (0.6, 0.8, 1, 1.3)]

    assert rms(run.estimate() - photo) < 0.75 * min(blurs)
    assert run.result().noise_sigma == pytest.approx(25, rel=0.04)


def test_fast_effort_gives_the_most_error_and_costs_least(photo, noisy, run):
    fast, best = (rms(denoised(noisy, effort=effort) - photo) for effort in ("fast", "best"))
    costs = [ts.Run(run.data, effort=effort).solver.cost().seconds for effort in ("fast", "normal", "best")]

    assert max(best, rms(run.estimate() - photo)) < fast < 10
    assert costs[0] < costs[1] < costs[2]


def test_strength_scales_what_is_removed(noisy, run):
    weak, strong = (rms(denoised(noisy, strength=strength) - noisy) for strength in (0.5, 2))

    assert 2 * weak == pytest.approx(rms(run.estimate() - noisy))
    assert strong > 2.05 * weak


@pytest.mark.parametrize("name", ["astronaut", "cat", "camera"])
def test_a_clean_photograph_is_left_nearly_untouched(name):
    clean = ts.sample(name).values[40:200, 40:200]

    assert rms(denoised(clean) - clean) < 255 * 10 ** (-38 / 20)


def test_correlated_noise_is_removed(photo):
    grain = gaussian_filter(normal(photo.shape) + 2 * normal((112, 112, 1), 1), (0.6, 0.6, 0))
    grain *= 13 / grain.std()

    assert rms(denoised(photo + grain) - photo) < 13 * 10 ** (-4 / 20)


def test_noise_painted_on_a_part_is_removed_there_only(photo):
    painted = photo.copy()
    painted[:32] += 25 * normal(painted[:32].shape)

    error = denoised(painted) - photo

    assert rms(error[:32]) < 10
    assert rms(error[64:]) < 2.5


def test_clipping_leaves_no_bias():
    clean = np.repeat([5.0, 128, 250], 32) * np.ones((96, 1))

    result = denoised((clean + 40 * normal(clean.shape)).clip(0, 255).astype(np.uint8))

    np.testing.assert_allclose(result.mean(0)[[16, 48, 80]], [5, 128, 250], atol=5)  # Left in, it is 13.


def test_rician_bias_is_removed_and_tissue_keeps_its_mean(head):
    result = denoised(np.hypot(head + 0.05 * normal(head.shape), 0.05 * normal(head.shape, 1)), "volume")

    assert result[head == 0].mean() < 0.5 * 0.05
    assert result[head > 0.15].mean() == pytest.approx(head[head > 0.15].mean(), rel=0.01)


def test_a_zeroed_background_stays_zero(head):
    inside = np.hypot(*np.ogrid[-48:0, -48:0])[..., None] < np.full(16, 44)

    result = denoised(inside * (head + 0.05 * normal(head.shape)), "volume")

    assert not result[~inside].any()
    assert rms((result - head)[inside]) < 0.7 * 0.05


def test_a_series_gains_from_its_other_volumes(head):
    clean = head[16:, 16:, :8, None] ** np.linspace(1, 2, 12)
    noisy = clean + 0.05 * normal(clean.shape)

    together, alone = denoised(noisy, "volume")[..., 0], denoised(noisy[..., 0], "volume")

    assert rms(together - clean[..., 0]) < 0.7 * rms(alone - clean[..., 0])


def test_a_clip_gains_from_its_other_frames(photo):
    clean = np.stack([photo[shift : shift + 48, :48] for shift in range(8)])
    noisy = clean + 25 * normal(clean.shape)

    assert rms(denoised(noisy, "video")[4] - clean[4]) < 0.8 * rms(denoised(noisy[4]) - clean[4])


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1, -300)])
def test_units_change_nothing(noisy, run, scale, offset):
    assert rms((denoised(scale * noisy + offset) - offset) / scale - run.estimate()) < 0.05


def test_threads_and_focus_change_nothing(noisy, run, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 1)
    other = ts.Run(ts.Dataset(noisy, "image"))
    other.watch.focus = np.s_[90:100, 90:100]

    next(iter(other))
    changed = other.estimate() != noisy
    list(other)

    assert changed[95, 95].all() and not changed[5, 5].any()
    np.testing.assert_array_equal(other.estimate(), run.estimate())


def test_the_slice_on_screen_is_shown_before_a_second_tile_and_stopping_keeps_it():
    before, values = threading.active_count(), normal((150, 70, 64))
    run = ts.Run(ts.Dataset(values, "volume"), effort="fast")
    run.watch.focus = np.s_[100:101, 0:70, 0:64]

    while (run.estimate()[100] == values[100]).any():
        next(run.steps)
    result = run.result()

    assert len(result.reports) <= 1
    assert result.values[100].std() < 0.3
    assert not result.finished
    assert threading.active_count() == before


def test_reports_carry_what_the_groups_found(run):
    last = run.reports[-1]

    assert [report.progress for report in run.reports] == [0.5, 1]
    assert last.noise_precision**-0.5 == pytest.approx(25, rel=0.04)
    assert last.evidence == pytest.approx(-np.log(25 * np.sqrt(2 * np.pi * np.e)), abs=0.15)
    assert 0 <= last.group_ranks[0] < last.group_ranks[1] < last.group_ranks[2] < 32


def test_a_group_shows_the_patches_at_its_corners_and_their_fit(photo, noisy, run):
    group = run.solver.group_at((110, 40))
    boxes = [np.s_[y : y + group.size[0], x : x + group.size[1]] for y, x in group.corners]

    assert group.corners[0] == (104, 36)
    np.testing.assert_array_equal(group.given, [noisy[box] for box in boxes])
    assert rms(group.fitted - [photo[box] for box in boxes]) < 0.6 * 25
    assert group.noise_sigma == pytest.approx(25, rel=0.1)


def test_maps_show_a_higher_rank_in_texture_and_the_same_noise():
    clean = np.zeros((64, 128))
    clean[:, 64:] = 30 * gaussian_filter(normal((64, 64), 1), 1.5)
    run = ts.Run(ts.Dataset(clean + normal(clean.shape), "image"))
    list(run)

    rank, noise = (run.solver.local_maps()[name] for name in ("Local rank", "Local noise"))

    assert rank[:, :48].mean() < 1 < 4 < rank[:, 80:].mean()
    assert np.median(noise) == pytest.approx(1, abs=0.1)
    widened = run.result().std / noise
    assert 1 < widened[:, :48].mean() < 1.05 < widened[:, 80:].mean()


lengths = st.sampled_from([1, 2, 3, 7, 18])
shapes = st.one_of(
    st.tuples(st.just("image"), st.tuples(lengths, lengths) | st.tuples(lengths, lengths, st.just(3))),
    st.tuples(st.sampled_from(["video", "volume"]), st.tuples(lengths, lengths, lengths)),
    st.tuples(st.just("volume"), st.tuples(lengths, lengths, lengths, lengths)),
)
sizes = st.fixed_dictionaries(
    {},
    optional={
        "patch_size": st.integers(2, 6),
        "group_size": st.integers(4, 99),
        "search_radius": st.integers(1, 9),
    },
)


@given(shapes, sizes)
def test_any_shape_and_sizes_give_no_more_noise_and_keep_a_constant(case, settings):
    kind, shape = case
    values = normal(shape)

    assert rms(denoised(values, kind, **settings)) <= rms(values)
    if values.size > 50:
        assert rms(denoised(values, kind, noise_sigma=1, **settings)) < 0.9 * rms(values)
    assert (denoised(np.full(shape, 3.0), kind, **settings) == 3).all()


@pytest.mark.parametrize("gaps", [False, True])
def test_the_forecast_changes_no_value(noisy, monkeypatch, gaps):
    observed = normal(noisy.shape, 1) < 1 if gaps else None
    plain = denoised(noisy, observed=observed, denoise=True, effort="fast")
    for stage, seconds in ((Filling, 1e-3), (Denoising, 1e6)):
        monkeypatch.setattr(stage, "cost", lambda _, seconds=seconds: Cost(seconds, 1))
    np.testing.assert_array_equal(denoised(noisy, observed=observed, denoise=True, effort="fast"), plain)


def test_a_plain_tensor_is_refused():
    with pytest.raises(ts.InputError, match="btc"):
        denoised(normal((5, 5, 5)), "tensor")


def test_the_local_noise_of_a_dark_magnitude_background_is_sigma():
    rng, sigma = np.random.default_rng(0), 3
    clean = np.zeros((40, 40, 40))
    clean[:16] = 60
    run = ts.Run(ts.Dataset(np.hypot(rng.normal(clean, sigma), rng.normal(0, sigma, clean.shape)), "volume"))
    list(run)
    assert np.median(run.solver.local_maps()["Local noise"][24:]) == pytest.approx(sigma, rel=0.1)


def test_the_map_of_ranks_is_finer_than_the_sample_that_the_reports_rest_on():
    clean = np.zeros((96, 96))
    clean[40:56, 8:24] = 30 * normal((16, 16), 1)
    run = ts.Run(ts.Dataset(clean + normal(clean.shape), "image"))
    list(run)

    rank = run.solver.local_maps()["Local rank"]

    assert rank[42:54, 10:22].min() > 5 > rank[:32].max()
    assert len(np.unique(rank[40:56, 8:24])) >= 4
