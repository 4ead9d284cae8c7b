"""BCPF, BTC and BTRD, through `restore`."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import tensorly as tl
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage.restoration import inpaint_biharmonic

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic
from tensorstudio.models.factorization import component, rebuild
from tensorstudio.numerics.tiles import cut_into_blocks

MODELS = ["bcpf", "btc", "btrd"]
each_model = pytest.mark.parametrize("method", MODELS)


@pytest.fixture(scope="module")
def face():
    return ts.sample("astronaut").values[20:116, 64:160]


def keep(shape, share, seed=0):
    return np.random.default_rng(seed).random(shape) < share


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def noisy(data, sigma, seed=0):
    return data.with_values(data.values + np.random.default_rng([seed, 9]).normal(0, sigma, data.shape))


@pytest.mark.parametrize(
    ("method", "model", "shape", "ranks"),
    [
        ("bcpf", "cp", (20,) * 3, (5,)),
        ("btc", "tucker", (20,) * 3, (3, 4, 5)),
        ("btrd", "ring", (10,) * 4, (3,) * 4),
    ],
)
def test_planted_ranks_and_noise_are_found(method, model, shape, ranks):
    results = [
        ts.restore(
            noisy(synthetic(model, shape, ranks, seed), 0.1, seed), keep(shape, 0.5, seed), method, seed=seed
        )
        for seed in range(10)
    ]
    assert sum(result.ranks == ranks for result in results) >= 9
    assert [result.noise_sigma for result in results] == pytest.approx([0.1] * 10, rel=0.05)


def test_tucker_ranks_over_half_of_each_mode_are_found():
    shape, ranks = (24,) * 3, (16, 14, 17)
    assert (
        ts.restore(noisy(synthetic("tucker", shape, ranks, 0), 0.03), keep(shape, 0.7), "btc").ranks == ranks
    )


@pytest.mark.parametrize(
    ("method", "model", "ranks"),
    [("bcpf", "cp", (3,)), ("btc", "tucker", (2, 3, 3)), ("btrd", "ring", (2, 2, 2))],
)
def test_noise_free_tensors_are_completed_exactly(method, model, ranks):
    data = synthetic(model, (12, 12, 12), ranks, 0)
    result = ts.restore(data, keep(data.shape, 0.6), method)
    assert result.ranks == ranks
    assert rms(result.values - data.values) < 1e-3


def test_without_ard_the_held_out_error_rises():
    clean, observed = synthetic("cp", (30, 30, 30), 3, 0), keep((30, 30, 30), 0.5)
    errors = {}
    for ard in (False, True):
        run = ts.Run(noisy(clean, 1), observed, "bcpf", max_rank=15, ard=ard)
        errors[ard] = [rms((run.estimate() - clean.values)[~observed]) for _ in run]
        assert run.result().ranks == ((3,) if ard else (15,))
    assert errors[False][-1] > 1.3 * min(errors[False]) > 1.3 * errors[True][-1]


@each_model
def test_a_photograph_is_filled_better_than_by_interpolation_as_ranks_fall(method, face):
    observed = keep(face.shape, 0.3)
    result = ts.restore(ts.Dataset(face, "image"), observed, method, max_iterations=10)
    smooth = np.stack([inpaint_biharmonic(face[..., c], ~observed[..., c]) for c in range(3)], -1)
    assert rms(result.values - face) < 0.9 * rms(smooth - face)
    assert max(result.ranks) < max(result.reports[0].starting_ranks)
    assert (np.diff([report.lower_bound for report in result.reports]) > 0).all()
    np.testing.assert_array_equal(result.values[observed], face[observed])


@each_model
def test_denoising_beats_any_blur_and_finds_the_noise(method, face):
    data = noisy(ts.Dataset(face, "image"), 25)
    result = ts.restore(data, method=method, max_iterations=10)
    blurs = [gaussian_filter(data.values, width, axes=(0, 1)) for width in np.arange(0.5, 2, 0.1)]
    assert rms(result.values - face) < min(rms(blur - face) for blur in blurs)
    assert result.noise_sigma == pytest.approx(25, rel=0.2)


@each_model
def test_rows_and_wide_holes_fill_smoothly_but_rows_need_the_prior(method):
    y, x = np.mgrid[:48, :48]
    picture, observed = y + 20 * np.sin(x / 15), np.ones((48, 48), bool)
    observed[5:8] = observed[20:40, 15:35] = False
    data = noisy(ts.Dataset(picture, "image"), 0.3)
    assert np.abs(ts.restore(data, observed, method).values - picture).max() < 4
    assert rms((ts.restore(data, observed, method, smooth=False).values - picture)[5:8]) > 10


@each_model
def test_the_result_ignores_gaps_units_and_onlookers(method, face):
    picture, observed = face[:32, :32].astype(float), keep((32, 32, 3), 0.5)

    def run(values, updates=False):
        run = ts.Run(ts.Dataset(values, "image"), observed, method, max_iterations=5)
        run.watch.updates = updates
        return list(run), run.result()

    reports, plain = run(picture)
    steps, watched = run(np.where(observed, picture, 1e6), updates=True)
    np.testing.assert_array_equal(watched.values, plain.values)
    assert [step for step in steps if step.update is None] == reports
    assert {step.update for step in steps} >= {"factor", "lambda", "tau", "gauge", None}
    assert np.diff([step.lower_bound for step in steps]).min() > -1e-6
    assert np.diff([step.progress for step in steps]).min() >= 0 and steps[-1].progress == 1
    for unit in (1e-9, 1e9):
        scaled = run(picture * unit)[1]
        np.testing.assert_allclose(scaled.values / unit, plain.values, atol=1e-3)
        assert scaled.noise_sigma / unit == pytest.approx(plain.noise_sigma)


@each_model
def test_components_keep_their_numbers(method):
    reports = ts.restore(noisy(synthetic("cp", (12, 12, 12), 2, 0), 0.1), method=method, max_rank=5).reports
    for before, after in pairwise(reports):
        assert all(set(new) <= set(old) for old, new in zip(before.components, after.components, strict=True))
        assert tuple(map(len, after.components)) == tuple(map(len, after.strengths)) == after.ranks
        assert [sum(shares) for shares in after.strengths] == pytest.approx([1] * len(after.ranks))
    assert sum(reports[-1].ranks) < sum(reports[-1].starting_ranks)


@each_model
def test_factors_rebuild_the_estimate_in_tensorly_and_components_add_up(method, face):
    result = ts.restore(ts.Dataset(face[:20, :24].astype(float), "image"), method=method, max_iterations=3)
    (found,) = result.factorizations
    product = {
        "bcpf": lambda: tl.cp_to_tensor((None, list(found.factors))),
        "btc": lambda: tl.tucker_to_tensor((found.core, list(found.factors))),
        "btrd": lambda: tl.tr_to_tensor(list(found.factors)),
    }[method]()
    np.testing.assert_allclose(product + found.offset, result.values, atol=1e-9)
    np.testing.assert_allclose(rebuild(found), result.values, atol=1e-9)
    for index, rank in enumerate(result.ranks):
        np.testing.assert_allclose(
            sum(component(found, index, place) for place in range(rank)), product, atol=1e-9
        )


@given(st.lists(st.integers(1, 70), min_size=1, max_size=3), st.integers(8, 40))
def test_block_weights_add_up_to_one(shape, side):
    cover = np.zeros(shape)
    for block in cut_into_blocks(shape, side):
        assert max(cover[block.region].shape) <= side
        cover[block.region] += block.weights()
    np.testing.assert_allclose(cover, 1)


def test_only_blocks_that_touch_a_gap_are_fitted_and_empty_ones_are_bridged():
    ramp = np.add.outer(np.arange(80.0), np.arange(80.0))
    observed = np.ones(ramp.shape, bool)
    observed[2:4, 2:4] = False
    result = ts.restore(ts.Dataset(ramp, "image"), observed, "btc", block_size=16)
    assert [(each.start, each.block) for each in result.factorizations] == [((0, 0), 0)]

    observed[22:58, 22:58] = False
    result = ts.restore(ts.Dataset(ramp, "image"), observed, "bcpf", block_size=16, max_iterations=4)
    assert np.abs(result.values - ramp).max() < 16
    assert np.isfinite(result.std).all()


@pytest.mark.parametrize("after", [0, 2, 3, 4])
def test_asking_for_single_updates_amid_the_blocks_changes_nothing(face, after):
    arguments = ts.Dataset(face[:30, :30], "image"), keep((30, 30), 0.5), "bcpf"
    plain = ts.restore(*arguments, block_size=20, max_iterations=3)
    run = ts.Run(*arguments, block_size=20, max_iterations=3)
    for _ in zip(range(after), run, strict=False):
        pass
    run.watch.updates = True
    following = next(iter(run))
    assert (following.update, following.block, following.iteration) == ("factor", after // 3, after % 3 + 1)
    list(run)
    assert np.array_equal(run.result().values, plain.values)
    assert [(r.block, r.iteration) for r in run.reports] == [(r.block, r.iteration) for r in plain.reports]


def test_a_run_stopped_anywhere_keeps_a_finite_estimate(face):
    errors = []
    for count in (0, 3, 60, 300, 10**5):
        run = ts.Run(ts.Dataset(face[:30, :30], "image"), keep((30, 30), 0.5), "btc", block_size=20)
        for _ in range(count):
            next(run.steps, None)
        errors.append(rms(run.result().values - face[:30, :30]))
    assert max(errors) <= errors[0] < face[:30, :30].std()
    assert errors[-1] < errors[0] / 2


@each_model
@pytest.mark.parametrize("level", [0.0, 7.0])
@pytest.mark.parametrize("kind", ["volume", "tensor"])
def test_flat_data_stays_flat(method, level, kind):
    result = ts.restore(
        ts.Dataset(np.full((5, 4, 3), level), kind), keep((5, 4, 3), 0.5), method, denoise=True
    )
    np.testing.assert_allclose(result.values, level, atol=1e-12)


@each_model
@given(
    st.sampled_from(
        [
            *(("image", shape) for shape in [(3, 2), (1, 1, 3), (1, 30), (17, 1, 3), (20, 20, 3)]),
            *(("video", shape) for shape in [(1, 9, 8, 3), (4, 7, 6)]),
            *(("volume", shape) for shape in [(9, 8, 1), (5, 4, 3, 2)]),
            *(("tensor", shape) for shape in [(30,), (7, 9), (3, 2, 3, 2, 2)]),
        ]
    ),
    st.sampled_from([1, 0.5, 0.01]),
    st.fixed_dictionaries(
        {},
        optional={
            "max_rank": st.integers(1, 9),
            "restarts": st.integers(1, 2),
            "start": st.sampled_from(["random", "svd"]),
            **dict.fromkeys(["smooth", "ard", "published", "robust"], st.booleans()),
        },
    ),
)
def test_noise_of_any_shape_is_not_made_larger(method, case, share, settings):
    kind, shape = case
    values, observed = 50 + np.random.default_rng(0).random(shape), keep(shape, share)
    observed.flat[:3] = True
    result = ts.restore(ts.Dataset(values, kind), observed, method, max_iterations=4, **settings)
    assert np.abs(result.values - 50.5).max() < 1
    assert np.isfinite([report.lower_bound for report in result.reports]).all()


@pytest.mark.parametrize(
    ("shape", "method", "settings", "words"),
    [
        ((4, 4, 4), "btc", {"max_rank": (2, 2)}, "one for each mode"),
        ((4, 4, 4), "bcpf", {"max_rank": (2, 2, 2)}, "Give one"),
        ((60, 60, 60), "btrd", {"max_rank": 2000}, "memory"),
        ((2,) * 9, "btc", {}, "axes"),
    ],
)
def test_what_cannot_be_done_is_refused(shape, method, settings, words):
    with pytest.raises(ts.InputError, match=words):
        ts.Run(ts.Dataset(np.ones(shape)), method=method, **settings)


@each_model
@pytest.mark.parametrize("published", [False, True])
def test_the_memory_forecast_is_not_low_on_five_axes(method, published):
    data = ts.Dataset(np.random.default_rng(0).random((8, 7, 6, 6, 5)))
    arguments = {"observed": keep(data.shape, 0.5), "method": method, "published": published, "max_rank": 4}
    ts.restore(data, max_iterations=1, **arguments)  # What is imported on the way does not count.
    run = ts.Run(data, max_iterations=3, **arguments)
    tracemalloc.start()
    list(run)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < run.solver.cost().bytes
