import numpy as np
import pytest
import tensorly as tl

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic


def fitted(clean, method, sigma=0.05, **settings):
    noise = np.random.default_rng(1).normal(0, sigma, clean.shape)
    return ts.restore(ts.Dataset(clean + noise), method=method, **settings)


@pytest.mark.parametrize("published", [False, True])
def test_planted_components_come_back_in_order_with_their_signs_shares_and_bands(published):
    rng, weights, sigma = np.random.default_rng(0), np.array([60.0, 40, 20]), 0.1
    # Each column is positive on a third of its mode and zero elsewhere, so the components are orthogonal.
    factors = [rng.uniform(0.5, 1, (size, 3)) * np.eye(3)[np.arange(size) % 3] for size in (30, 27, 24)]
    factors = [factor / np.linalg.norm(factor, axis=0) for factor in factors]
    clean = tl.cp_to_tensor((weights, factors))
    loadings = fitted(clean, "bcpf", sigma, published=published, max_rank=6).loadings
    np.testing.assert_allclose(loadings.weights[0], weights, rtol=0.02)
    whole = np.sum(weights**2) + clean.size * sigma**2
    np.testing.assert_allclose(loadings.explained[0], weights**2 / whole, atol=0.005)
    bands = map(loadings.band, range(3))
    inside = [(low < true) & (true < high) for true, (low, high) in zip(factors, bands, strict=True)]
    assert 0.9 < np.concatenate(inside).mean() < 0.99


def test_a_sign_that_is_left_goes_to_the_mode_with_no_clear_one():
    bump, wave = np.hanning(12), np.sin(np.arange(20.0))
    loadings = fitted(-np.einsum("i,j,k", bump, wave, bump + 1), "bcpf", 0.01).loadings
    for found, true in zip(loadings.factors, (bump, -wave, bump + 1), strict=True):
        np.testing.assert_allclose(found[:, 0], true / np.linalg.norm(true), atol=0.01)


@pytest.mark.parametrize(("method", "shape"), [("btc", (12, 11, 10)), ("btc", (20, 15)), ("bcpf", (20, 15))])
def test_what_can_be_rotated_is_turned_to_the_singular_vectors(method, shape):
    result = fitted(synthetic("tucker", shape, 3).values, method, max_rank=5)
    loadings = result.loadings
    for mode, factor in enumerate(loadings.factors):
        vectors, sizes, _ = np.linalg.svd(tl.unfold(result.values, mode))
        rank = factor.shape[1]
        np.testing.assert_allclose(np.abs(factor.T @ vectors[:, :rank]), np.eye(rank), atol=1e-6)
        np.testing.assert_allclose(loadings.weights[mode % len(result.ranks)], sizes[:rank], rtol=1e-6)
        # To first order, noise moves each entry of a singular vector by σ over the singular value.
        np.testing.assert_allclose(loadings.stds[mode].mean(0), result.noise_sigma / sizes[:rank], rtol=0.1)


@pytest.mark.parametrize(("model", "method"), [("cp", "bcpf"), ("tucker", "btc"), ("ring", "btrd")])
def test_the_exported_loadings_multiply_out_to_the_estimate(model, method, tmp_path):
    result = fitted(synthetic(model, (8, 7, 6), 2).values, method, max_rank=3)
    ts.save_factors(tmp_path / "f.npz", result)
    file = np.load(tmp_path / "f.npz")
    factors = [file[f"loading_{mode}"] for mode in range(3)]
    if model == "cp":
        product = tl.cp_to_tensor((file["weights_0"], factors))
    elif model == "tucker":
        product = tl.tucker_to_tensor((file["loading_core"], factors))
    else:
        product = tl.tr_to_tensor([core * file[f"weights_{(n + 1) % 3}"] for n, core in enumerate(factors)])
    np.testing.assert_allclose(product + file["offset"], result.values, atol=1e-9)
    for shares in result.loadings.explained:
        assert list(shares) == sorted(shares, reverse=True)
        assert shares.sum() == pytest.approx(1 - 0.05**2, abs=1e-3)


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
@pytest.mark.parametrize("values", [np.zeros((5, 4, 3)), np.ones((5, 4)), np.arange(9.0)])
def test_data_with_no_components_has_finite_loadings(method, values):
    loadings = ts.restore(ts.Dataset(values), method=method, max_iterations=3).loadings
    assert all(np.isfinite(each).all() for each in (*loadings.factors, *loadings.stds, *loadings.explained))


def test_only_one_fit_of_a_model_has_loadings():
    data = ts.Dataset(np.random.default_rng(0).random((20, 20)), "image")
    assert ts.restore(data, np.eye(20) == 0, "biharmonic").loadings is None
    assert ts.restore(data, method="bcpf", block_size=12, max_iterations=2).loadings is None
