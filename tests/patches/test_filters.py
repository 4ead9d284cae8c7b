import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tensorstudio.patches.denoise import filters
from tensorstudio.patches.denoise.interface import Groups


def planted(members, side, rank=3, count=4):
    """Return groups of this rank about a mean, with unit noise, whose pilot is the truth."""
    rng = np.random.default_rng(0)
    clean = 2 * rng.normal(size=(count, members, rank)) @ rng.normal(size=(count, rank, side**2)) + 7
    given = clean + rng.normal(size=clean.shape)
    return Groups(given.astype(np.float32), clean.astype(np.float32), None, (1, side, side, 1))


def centred(rows):
    return rows - rows.mean(-2, keepdims=True)


@pytest.mark.parametrize(("members", "side"), [(24, 8), (60, 5)])
def test_low_rank_is_nearly_the_truncated_svd(members, side):
    groups = planted(members, side)
    left, values, right = np.linalg.svd(centred(groups.given), full_matrices=False)
    truncated = left[..., :3] * values[:, None, :3] @ right[:, :3] + groups.given.mean(1, keepdims=True)

    assert np.std(filters.low_rank(groups, 1.2).values - truncated) < 0.15


def test_mixing_pixels_is_the_gaussian_posterior_mean():
    groups = planted(30, 4)
    covariance = centred(groups.pilot).mT @ centred(groups.pilot) / 30
    expected = groups.given - centred(groups.given) @ np.linalg.inv(covariance + np.eye(16))

    np.testing.assert_allclose(filters.mix_pixels(groups, 1).values, expected, atol=1e-3)


def test_mixing_members_is_the_gaussian_posterior_mean():
    groups = planted(12, 6)
    covariance = centred(groups.pilot) @ centred(groups.pilot).mT / 36
    expected = groups.given - np.linalg.solve(covariance + np.eye(12), centred(groups.given))

    np.testing.assert_allclose(filters.mix_members(groups, 1).values, expected, atol=1e-3)


def test_shrinking_the_core_keeps_what_the_pilot_has_and_drops_the_rest():
    wave = 20 * np.tile(np.cos(np.pi * (np.arange(6) + 0.5) / 6), 6)
    clean = np.broadcast_to(wave + 3, (4, 16, 36)).astype(np.float32)
    given = clean + np.random.default_rng(0).standard_normal(clean.shape, np.float32)

    fit = filters.shrink_core(Groups(given, clean, None, (1, 6, 6, 1)), 1)

    assert np.std(fit.values - clean) < 0.1


def test_the_survey_finds_the_rank_the_noise_and_the_gaussian_evidence():
    groups = planted(32, 8)
    pilot, given = centred(groups.pilot[0]), centred(groups.given[0])
    free = np.linalg.svd(centred(np.eye(32)))[0][:, :31]
    density = multivariate_normal(cov=free.T @ (pilot @ pilot.T / 64 + np.eye(32)) @ free)

    fit = filters.survey(groups, 1)

    np.testing.assert_allclose(fit.rank, 3, atol=0.1)
    np.testing.assert_allclose(fit.sigma, 1, atol=0.05)
    assert fit.evidence[0] == pytest.approx(density.logpdf(given.T @ free).mean() / 31, abs=1e-3)


@pytest.mark.parametrize("name", ["low_rank", "shrink_core", "mix_members", "mix_pixels"])
def test_a_signal_far_above_the_noise_comes_through(name):
    groups = planted(32, 6)
    loud = groups.given + 3000 * groups.pilot

    fit = getattr(filters, name)(groups._replace(given=loud, pilot=loud), 1)

    assert np.abs(fit.values - loud).max() < 10
