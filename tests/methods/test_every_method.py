"""What must hold for every row of the table of methods."""

import gc
import subprocess
import sys
import threading
import tracemalloc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorstudio as ts
from tensorstudio.methods import forecast
from tensorstudio.methods.table import METHODS, Ability

FILLERS = [name for name, method in METHODS.items() if method.can(Ability.FILL)]
DENOISERS = [name for name, method in METHODS.items() if method.can(Ability.DENOISE)]
JOBS = [(name, 0.4) for name in FILLERS] + [(name, 0) for name in DENOISERS]


def smooth(shape, noise=0.02):
    waves = sum(np.sin(axis / 5 + 1) for axis in np.indices(shape)) / len(shape)
    return 2 + waves + np.random.default_rng(0).normal(0, noise, shape)


def known(shape, missing):
    observed = np.random.default_rng(1).random(shape) >= missing
    observed.flat[:3] = True
    observed.flat[-1] = False
    return observed if missing else None


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def flat_error(values, observed):
    """The error of the mean of the known values, put in the gaps or, if there are none, everywhere."""
    if observed is None:
        return values.std()
    return rms(np.where(observed, values, values[observed].mean()) - values)


# Each with the most error allowed, as a share of a flat estimate's. Six pixels are too few to do better.
AWKWARD = {
    "constant": ("image", np.full((16, 18), 7.0), 0),
    "zero": ("image", np.zeros((16, 18, 3)), 0),
    "3x2": ("image", smooth((2, 3)), 1.05),
    "3x2 colour": ("image", smooth((2, 3, 3)), 1.05),
    "one row": ("image", smooth((1, 40)), 0.15),
    "one column": ("image", smooth((40, 1, 3)), 0.4),
    "one frame": ("video", smooth((1, 16, 18, 3)), 0.2),
    "one slice": ("volume", smooth((16, 18, 1)), 0.2),
    "one volume": ("volume", smooth((8, 9, 7, 1)), 0.7),
    "far from zero": ("image", smooth((16, 18)) + 1e9, 0.15),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize(("method", "missing"), JOBS)
def test_awkward_data_is_restored_better_than_by_its_mean(method, missing, case):
    kind, values, share = AWKWARD[case]
    if (method, case) == ("halrtc", "one row"):  # A vector has no rank to lower.
        share = 1.01
    observed = known(values.shape, missing)
    result = ts.restore(ts.Dataset(values, kind), observed, method)
    assert result.values.shape == values.shape
    assert rms(result.values - values) <= share * flat_error(values, observed) + 1e-5


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].can(Ability.FACTORS)])
@pytest.mark.parametrize("variant", [{"published": True}, {"robust": True, "restarts": 2}])
def test_a_models_variants_continue_on_awkward_data_as_if_never_stopped(variant, method, case):
    kind, values, _ = AWKWARD[case]
    job = ts.Dataset(values, kind), known(values.shape, 0.4), method
    run = ts.Run(*job, max_iterations=2, **variant)
    list(run)
    run.extend()
    list(run)
    result = run.result()
    np.testing.assert_array_equal(result.values, ts.restore(*job, max_iterations=4, **variant).values)
    for each in (result.values, result.std, result.draw(0), result.posterior_variance):
        assert np.isfinite(each).all()


@pytest.mark.parametrize("case", AWKWARD)
def test_a_users_function_gets_awkward_data_as_it_is(case):
    kind, values, _ = AWKWARD[case]
    observed = known(values.shape, 0.4)
    result = ts.restore(ts.Dataset(values, kind), observed, lambda given, seen: 0 * given + given[seen].max())
    assert result.values == pytest.approx(np.where(observed, values, values[observed].max()), abs=1e-5)


@pytest.mark.parametrize(("method", "missing"), JOBS)
def test_a_method_gives_what_its_row_says(method, missing):
    row, values = METHODS[method], smooth((20, 22), noise=0.05)
    run = ts.Run(ts.Dataset(values, "image"), known(values.shape, missing), method)
    reports, result = list(run), run.result()
    plotted = {name for each in METHODS.values() for name in each.reports}
    if row.can(Ability.GROUPS):  # Its τ is that of one stage and then of another, which makes no curve.
        plotted.remove("noise_precision")
    assert {name for name in plotted if any(getattr(each, name) for each in reports)} == set(row.reports)
    assert (result.std is not None) == row.can(Ability.STD)
    assert bool(result.factorizations) == row.can(Ability.FACTORS)
    assert (run.solver.group_at((9, 9)) is not None) == row.can(Ability.GROUPS)


@pytest.mark.parametrize(("method", "missing"), JOBS)
def test_a_result_does_not_keep_its_solver(method, missing):
    values = smooth((20, 22))
    run = ts.Run(ts.Dataset(values, "image"), known(values.shape, missing), method)
    list(run)
    result, solver, expected = run.result(), weakref.ref(run.solver), run.result().std
    del run
    gc.collect()
    assert solver() is None
    np.testing.assert_array_equal(result.std, expected)


@pytest.mark.parametrize(("method", "missing"), JOBS)
def test_results_depend_on_neither_units_nor_the_values_under_the_gaps(method, missing):
    values = smooth((20, 22, 3))
    observed = known(values.shape, missing)

    def restored(values):
        return ts.restore(ts.Dataset(values, "image"), observed, method).values

    plain = restored(values)
    if missing:
        assert np.array_equal(plain, restored(np.where(observed, values, 1e30)))
        assert np.array_equal(plain[observed], values[observed])
    for unit in (1e-9, 1e9):
        assert restored(values * unit) / unit == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize("method", FILLERS)
def test_nan_and_infinity_are_filled(method):
    values = smooth((20, 22))
    broken = values.copy()
    broken[3, 4], broken[10, 10], broken[15, 2] = np.nan, np.inf, -np.inf
    assert ts.restore(ts.Dataset(broken, "image"), method=method).values == pytest.approx(values, abs=0.25)


@pytest.mark.parametrize("method", [name for name in DENOISERS if METHODS[name].can(Ability.GROUPS)])
@pytest.mark.parametrize("sigma", [1e-3, 1e-5])
def test_a_nearly_noiseless_drawing_is_left_nearly_as_it_was(method, sigma):
    y, x = np.indices((40, 40))
    drawing = 1.0 * (x > y) + (x % 9 < 3)
    noisy = ts.Dataset(drawing + np.random.default_rng(0).normal(0, sigma, drawing.shape), "image")
    assert np.sqrt(np.mean((ts.restore(noisy, method=method).values - drawing) ** 2)) < 0.01


@pytest.mark.parametrize("method", FILLERS)
@pytest.mark.parametrize(("missing", "share"), [(0.8, 0.5), (0.99, 1.02)])
def test_with_most_values_missing_a_fill_beats_the_mean_or_falls_back_on_it(method, missing, share):
    values = smooth((40, 40))
    observed = known(values.shape, missing)
    result = ts.restore(ts.Dataset(values, "image"), observed, method)
    assert rms(result.values - values) < share * flat_error(values, observed)


@settings(max_examples=40)
@given(
    job=st.sampled_from(JOBS),
    form=st.sampled_from(
        [("image", 2, ()), ("image", 2, (3,)), ("video", 3, (3,)), ("volume", 3, ()), ("volume", 4, ())]
    ),
    lengths=st.lists(st.integers(2, 9), min_size=4, max_size=4),
    steps=st.integers(0, 4),
    seed=st.integers(0, 9),
)
def test_a_run_stopped_anywhere_leaves_a_finite_estimate_and_no_thread(job, form, lengths, steps, seed):
    (method, missing), (kind, order, colour) = job, form
    values = smooth((*lengths[:order], *colour))
    threads = threading.active_count()
    run = ts.Run(ts.Dataset(values, kind), known(values.shape, missing), method, seed=seed)
    for _ in zip(range(steps), run, strict=False):
        pass
    result = run.result()
    assert result.values.shape == values.shape
    assert np.isfinite(result.values).all()
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"observed": np.zeros((8, 9), bool)}, "Every value is missing"),
        ({"observed": np.ones((8, 9, 3), bool) & [True, False, True]}, "green channel"),
        ({"observed": np.ones((9, 8), bool)}, r"shape \(9, 8\)"),
        ({"observed": np.full((8, 9), 0.5)}, "True and False"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"method": "bcpf", "rank": 3}, "no setting 'rank'"),
        ({"method": "halrtc"}, "HaLRTC|halrtc"),
        ({"seed": -1}, "seed"),
        ({"method": ["bcpf"]}, "cannot be of type list"),
        ({"on_report": 3}, "on_report"),
        ({"observed": [[1], [2, 3]]}, "unequal length"),
        ({"observed": np.ma.masked_all((8, 9), bool)}, "Every value is missing"),
    ],
)
def test_a_job_that_cannot_be_done_names_the_cause(arguments, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.restore(ts.Dataset(smooth((8, 9, 3)), "image"), **arguments)


def test_a_run_that_would_not_fit_is_refused_with_what_would(monkeypatch):
    data = ts.Dataset(smooth((64, 64, 3)), "image")
    needs = {name: forecast.forecast(ts.Run(data, method=name).solver).bytes for name in ("bcpf", "btc")}
    small, large = sorted(needs, key=needs.get)
    monkeypatch.setattr(forecast, "_SURELY_FITS", 0)
    monkeypatch.setattr(forecast, "_free_memory", lambda: needs[small])
    with pytest.raises(ts.InputError, match=rf"GB of memory.*would fit.*\b{small}"):
        ts.restore(data, method=large)


@pytest.mark.parametrize("name", ["bcpf", "btc", "halrtc"])
def test_the_forecast_covers_the_making_of_a_masked_scan_s_result(name):
    scan = ts.Dataset(np.pad(np.ones((70, 70, 70), np.float32), 15), "volume")
    run = ts.Run(scan, np.random.default_rng(0).random(scan.shape) < 0.5, name)
    tracemalloc.start()
    next(iter(run))
    run.result()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < forecast.forecast(run.solver).bytes


def test_importing_the_package_and_its_methods_needs_no_qt():
    code = "import sys, tensorstudio.methods.table as t; [m.solver for m in t.METHODS.values()]"
    code += "; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "tensorstudio.models.cp" in loaded
    assert not {"PyQt6", "numba"} & set(loaded)
