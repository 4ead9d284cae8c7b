"""Tensors as they really come: in their own units, with gross errors, and with overlapping components."""

import numpy as np
import pytest
from scipy import stats

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic
from tensorstudio.models.factorization import rebuild
from tensorstudio.models.likelihood import contamination, slice_weights

each_model = pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def planted(noise=0.1, shape=(20, 24, 6), rank=2):
    rng, clean = np.random.default_rng(0), synthetic("cp", shape, rank, 0).values
    clean = clean / clean.std((0, 1))
    return clean, clean + noise * rng.standard_normal(shape), rng.random(shape) < 0.8


@each_model
def test_variables_in_their_own_units_each_get_an_offset_a_scale_and_a_noise_level(method):
    clean, noisy, known = planted()
    means, scales = np.array([1e5, 290, 0, 0.01, -5, 400]), np.array([900, 8, 15, 0.002, 2, 10])
    result = ts.restore(ts.Dataset(means + scales * noisy), known, method, denoise=True, max_rank=4)
    assert rms((result.values - means) / scales - clean) < 0.04
    np.testing.assert_allclose(result.noise_map[0, 0], 0.1 * scales, rtol=0.1)
    np.testing.assert_allclose(rebuild(result.factorizations[0]), result.values)
    assert 0.92 < np.mean((np.abs(result.values - means - scales * noisy) < 1.96 * result.std)[~known]) < 0.98


def test_a_noisy_slice_is_found_and_does_not_spoil_the_others():
    levels = np.array([0.02, 0.02, 0.02, 0.02, 0.02, 1])
    clean, noisy, known = planted(levels)
    result = ts.restore(ts.Dataset(noisy), known, "bcpf", denoise=True)
    assert result.ranks == (2,)
    np.testing.assert_allclose(result.noise_map[3, 3], levels, rtol=0.15)
    assert rms((result.values - clean)[..., :5]) < 0.01


@each_model
@pytest.mark.parametrize("share", [0.02, 0.15])
def test_gross_errors_are_set_aside(method, share):
    clean, noisy, known = planted()
    rng = np.random.default_rng(1)
    gross = rng.random(clean.shape) < share
    noisy[gross] += rng.choice([-1, 1], gross.sum()) * rng.uniform(2, 30, gross.sum())
    result = ts.restore(ts.Dataset(noisy), known, method, max_rank=4)
    assert rms((result.values - clean)[~known]) < 0.05
    assert result.outliers[gross & known].all()
    assert result.outliers[~(gross & known)].sum() <= 2  # Noise of 4σ happens.
    assert result.noise_sigma == pytest.approx(0.1, rel=0.1)
    assert np.diff([report.lower_bound for report in result.reports]).min() > -1e-6


@each_model
def test_plain_gaussian_noise_gets_no_weights(method):
    _, noisy, known = planted()
    result = ts.restore(ts.Dataset(noisy), known, method, max_rank=4)
    assert (result.noise, result.outliers.any(), result.converged) == (None, False, True)


@each_model
def test_a_walker_is_parted_from_the_street(method):
    street = ts.sample("camera").values[100:148:2, 100:164:2]
    clip, walker = street + np.random.default_rng(0).normal(0, 2, (16, 24, 32)), np.zeros((16, 24, 32), bool)
    for frame in range(16):
        walker[frame, 8:18, 2 * frame - 1 : 2 * frame + 3] = True
    clip[walker] += 100
    result = ts.restore(ts.Dataset(clip, "video"), method=method, robust=True, max_iterations=8)
    assert np.mean(result.outliers != walker) < 0.01
    assert rms((result.values - street)[walker]) < 10


def test_the_weights_terms_of_the_bound_are_the_marginal_likelihoods():
    """With x and τ certain, q of the weights is exact, so the bound is the log of a known density."""
    errors = np.random.default_rng(0).standard_t(1.5, 400)
    gaussian = -len(errors) * np.log(2 * np.pi) / 2

    found = contamination(errors**2, np.ones(400, bool), None, False, level_is_free=False)
    mixture = (1 - found.share) * stats.norm.pdf(errors) + found.share * stats.norm.pdf(
        errors, 0, found.ratio**-0.5
    )
    bound = gaussian + found.fit - found.mean @ errors**2 / 2 - found.divergence
    assert bound == pytest.approx(np.log(mixture).sum() - np.log(400))

    slices = errors.reshape(20, 20)
    found = slice_weights((slices**2).sum(1), np.full(20, 20), False)
    best = max(
        stats.multivariate_t(np.zeros(20), df=2 * a).logpdf(slices).sum() for a in 2.0 ** np.arange(-2, 9)
    )
    bound = gaussian + found.fit - found.mean @ (slices**2).sum(1) / 2 - found.divergence
    assert bound == pytest.approx(best - np.log(11))


def test_overlapping_components_converge_to_their_rank():
    def peaks(length, centres, width):
        return np.exp(-0.5 * ((np.arange(length)[:, None] - centres) / width) ** 2)

    rng = np.random.default_rng(0)
    clean = np.einsum(
        "ir,jr,kr->ijk", rng.random((10, 3)), peaks(40, [15, 19, 24], 6), peaks(20, [7, 10, 12], 4)
    )
    noisy = clean + clean.std() / 30 * rng.standard_normal(clean.shape)
    result = ts.restore(ts.Dataset(noisy), rng.random(clean.shape) < 0.5, "bcpf")
    assert (result.ranks, result.converged) == ((3,), True)


def test_a_rank_rises_by_itself_but_not_past_one_that_was_given():
    _, noisy, known = planted(shape=(18, 18, 18), rank=17)
    free, held = (ts.restore(ts.Dataset(noisy), known, "bcpf", max_rank=rank) for rank in (None, 15))
    assert (free.reports[0].starting_ranks, free.ranks, free.limited) == ((15,), (17,), ())
    assert (held.ranks, held.limited) == ((15,), (0,))
    assert "rank 15 is at its limit" in held.account


def test_restarts_keep_the_highest_bound():
    _, noisy, known = planted(rank=5)
    one, several = (
        ts.restore(ts.Dataset(noisy), known, "bcpf", max_rank=5, max_iterations=4, restarts=n) for n in (1, 6)
    )
    assert several.reports[3].lower_bound == one.lower_bound < several.lower_bound
    assert np.diff([report.lower_bound for report in several.reports]).min() >= 0
    assert several.reports[-1].progress == 1
    assert rms((rebuild(several.factorizations[0]) - several.values)[~known]) < 1e-9


@pytest.mark.parametrize(
    ("kind", "settings"), [("tensor", {}), ("volume", {}), ("volume", {"block_size": 16})]
)
def test_a_run_that_is_extended_equals_one_with_the_higher_limit(kind, settings):
    _, noisy, known = planted()
    arguments = ts.Dataset(noisy, kind), known, "bcpf"
    run = ts.Run(*arguments, max_iterations=3, denoise=True, **settings)
    list(run)
    short = run.result()
    before = short.values.copy()
    assert (short.finished, short.converged) == (True, False)
    assert "not converged after 3 iterations" in short.account

    run.extend(4)
    assert next(iter(run)).iteration == (1 if settings else 4)
    list(run)
    longer = ts.restore(*arguments, max_iterations=7, denoise=True, **settings)
    np.testing.assert_array_equal(run.result().values, longer.values)
    assert (run.result().settings, run.result().lower_bound) == (longer.settings, longer.lower_bound)
    np.testing.assert_array_equal(short.values, before)


@each_model
@pytest.mark.parametrize(("kind", "settings"), [("tensor", {}), ("volume", {"block_size": 10})])
def test_draws_have_the_posteriors_mean_and_variance(method, kind, settings):
    _, noisy, known = planted(0.5, (12, 8, 6))
    result = ts.restore(
        ts.Dataset(noisy + 3, kind), known, method, denoise=True, max_rank=3, max_iterations=9, **settings
    )
    draws = np.array([result.draw(seed) for seed in range(300)])
    assert rms((draws.mean(0) - result.values) / result.posterior_variance**0.5) < 0.1
    assert np.mean(draws.var(0) / result.posterior_variance) == pytest.approx(1, abs=0.1)
    np.testing.assert_array_equal(result.draw(5), draws[5])


def test_smooth_axes_let_a_plain_tensor_bridge_a_lost_slice():
    rng = np.random.default_rng(0)
    clean = np.outer(rng.standard_normal(15), np.sin(np.arange(40) / 6))
    noisy, known = clean + rng.normal(0, 0.02, clean.shape), np.tile(np.arange(40) != 10, (15, 1))
    plain, smooth = (ts.restore(ts.Dataset(noisy), known, "bcpf", smooth_axes=axes) for axes in (None, 1))
    assert rms((smooth.values - clean)[:, 10]) < 0.03 < 0.5 < rms((plain.values - clean)[:, 10])


def test_a_tight_prior_holds_its_precision():
    _, noisy, known = planted()
    tight = {"prior_shape": 3e6, "prior_rate": 1e6, "noise_prior_shape": 5e8, "noise_prior_rate": 1e8}
    last = ts.restore(
        ts.Dataset(noisy / rms(noisy[known])), known, "bcpf", max_iterations=3, **tight
    ).reports[-1]
    np.testing.assert_allclose(last.precisions[0], np.full(last.ranks, 3.0), rtol=1e-3)
    assert last.noise_precision == pytest.approx(5, rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"smooth_axes": 3}, "axes are 0 to 2"), ({"smooth_axes": 0, "published": True}, "no smoothness")],
)
def test_smoothness_that_cannot_be_had_is_refused(settings, words):
    with pytest.raises(ts.InputError, match=words):
        ts.Run(ts.Dataset(np.ones((4, 4, 4))), method="bcpf", **settings)


@pytest.mark.parametrize("mean", [0.3, 3, 30])
def test_counts_are_not_taken_for_gross_errors(mean):
    rng = np.random.default_rng(0)
    rates = np.einsum("ir,jr,kr->ijk", *(rng.exponential(size=(size, 2)) for size in (20, 18, 16)))
    rates, known = mean * rates / rates.mean(), rng.random(rates.shape) < 0.8
    result = ts.restore(ts.Dataset(rng.poisson(rates).astype(float)), known, "bcpf")
    assert rms((result.values - rates)[~known]) < mean**0.5  # The counts' own noise.
    assert result.outliers.mean() < 0.01


@pytest.mark.parametrize("kind", ["tensor", "volume"])
@pytest.mark.parametrize("published", [False, True])
def test_flat_data_has_no_gross_errors_even_if_they_are_looked_for(kind, published):
    result = ts.restore(
        ts.Dataset(np.full((5, 4, 6), 7.0), kind), method="btc", robust=True, published=published
    )
    np.testing.assert_allclose(result.values, 7)
    assert not result.outliers.any()
