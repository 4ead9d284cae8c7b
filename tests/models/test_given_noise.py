"""The three models when told the noise, or where to look for it."""

import numpy as np
import pytest

import tensorstudio as ts

MODELS = ["bcpf", "btc", "btrd"]


def planted(sigma=0.3):
    rng = np.random.default_rng(0)
    clean = np.einsum("ir,jr,kr->ijk", *rng.normal(size=(3, 14, 3)))
    return clean, ts.Dataset(clean + rng.normal(0, sigma, clean.shape))


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("sigma", [0.1, 0.3, 1])
def test_tau_stays_as_given_and_no_update_lowers_the_bound(method, sigma):
    run = ts.Run(planted()[1], None, method, noise_sigma=sigma, max_iterations=15)
    run.watch.updates = True
    reports = list(run)
    assert [report.noise_precision for report in reports] == pytest.approx([sigma**-2] * len(reports))
    bounds = np.array([report.lower_bound for report in reports])
    assert (np.diff(bounds) >= -1e-7 * np.abs(bounds[1:])).all()
    assert run.result().noise_sigma == sigma


def test_the_true_level_finds_the_ranks_and_a_higher_one_removes_more():
    clean, data = planted()
    true, high = (ts.restore(data, noise_sigma=sigma) for sigma in (0.3, 5))
    assert true.ranks == (3, 3, 3) and np.std(true.values - clean) < 0.1
    assert high.removed > 2 * true.removed and "assumed noise σ 0.3" in true.account


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("sigma", [0, 10, 1e30])
@pytest.mark.parametrize("spread", [0, 20])
def test_any_level_gives_a_finite_result(method, sigma, spread):
    data = ts.Dataset(np.float32(np.random.default_rng(0).normal(0, spread, (12, 12))), "image")
    assert np.isfinite(ts.restore(data, None, method, noise_sigma=sigma, max_iterations=5).values).all()


def test_a_box_of_quiet_air_has_the_noise_of_the_whole():
    rng = np.random.default_rng(0)
    values = rng.normal(5, 0.5, (32, 32, 16))
    values[12:] = rng.normal(200, 10, (20, 32, 16))
    run = ts.Run(ts.Dataset(values, "volume"), None, "btc", box=np.s_[0:12, 0:32, 0:16], max_iterations=3)
    list(run)
    assert run.result().noise_sigma == pytest.approx(10, rel=0.2)


def test_a_mask_says_where_the_noise_is_measured():
    roi = np.zeros((64, 64), bool)
    roi[:, :24] = True
    values = 100 + np.random.default_rng(0).normal(size=roi.shape) * np.where(roi, 12, 1)
    result = ts.restore(ts.Dataset(values, "image"), None, "btc", roi=roi)
    assert result.noise_sigma == pytest.approx(12, rel=0.25)
    assert (result.values == values)[~roi].all() and result.values[roi].std() < 6


def test_a_flat_patch_does_not_stand_in_the_way_of_the_uncertainty():
    values = np.random.default_rng(0).normal(100, 10, (48, 48))
    observed = np.ones(values.shape, bool)
    observed[30:34, 5:40] = False
    result = ts.restore(ts.Dataset(values, "image"), observed, denoise=True, noise_patch=(0, 28, 0, 48))
    assert np.median(result.std[~observed]) == pytest.approx(10, rel=0.4)
