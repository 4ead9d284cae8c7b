import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tensorstudio.patches.denoise.interface import Groups, Pass
from tensorstudio.patches.denoise.mixing import FILTERS, Mixer
from tensorstudio.patches.denoise.survey import survey
from tensorstudio.patches.search import Search


def planted(members, side, rank=3, count=4):
    """Return groups of this rank about a mean, with unit noise, whose pilot is the truth."""
    rng = np.random.default_rng(0)
    clean = 2 * rng.normal(size=(count, members, rank)) @ rng.normal(size=(count, rank, side**2)) + 7
    given = clean + rng.normal(size=clean.shape)
    return Groups(given.astype(np.float32), clean.astype(np.float32), None, (1, side, side, 1))


def filtered(name, groups, **settings):
    """Lay the members out as the planes of a block, so that none overlap, and filter them there."""
    count, members, size = groups.given.shape
    patch, shape = groups.shape[:3], (count * members, *groups.shape[1:])
    each = Pass(name, Search(patch, members, (0, 0, 0), patch), **settings)
    mixer = Mixer(each, patch, groups.given.reshape(shape), groups.pilot.reshape(shape))
    mixer.add(size * np.arange(count * members).reshape(count, members), np.ones(count))
    return mixer.mean().reshape(groups.given.shape)


def centred(rows):
    return rows - rows.mean(-2, keepdims=True)


@pytest.mark.parametrize(("members", "side"), [(24, 8), (60, 5)])
def test_low_rank_is_nearly_the_truncated_svd(members, side):
    groups = planted(members, side)
    left, values, right = np.linalg.svd(centred(groups.given), full_matrices=False)
    truncated = left[..., :3] * values[:, None, :3] @ right[:, :3] + groups.given.mean(1, keepdims=True)

    assert np.std(filtered("low_rank", groups, noise_scale=1.2) - truncated) < 0.15


@pytest.mark.parametrize(("side", "rank"), [(4, 3), (7, 40)])
def test_mixing_pixels_is_the_gaussian_posterior_mean(side, rank):
    groups = planted(30, side, rank)
    covariance = centred(groups.pilot).mT @ centred(groups.pilot) / 30
    expected = groups.given - centred(groups.given) @ np.linalg.inv(covariance + np.eye(side**2))

    np.testing.assert_allclose(filtered("mix_pixels", groups, neglected=1e-4), expected, atol=5e-3)


def test_mixing_members_is_the_gaussian_posterior_mean():
    groups = planted(12, 6)
    covariance = centred(groups.pilot) @ centred(groups.pilot).mT / 36
    expected = groups.given - np.linalg.solve(covariance + np.eye(12), centred(groups.given))

    np.testing.assert_allclose(filtered("mix_members", groups, neglected=1e-4), expected, atol=1e-3)


def test_shrinking_to_zero_takes_no_mean_out():
    groups = planted(16, 5)
    covariance = groups.pilot.mT @ groups.pilot.astype(float) / 16
    expected = groups.given - groups.given @ np.linalg.inv(covariance + np.eye(25))

    np.testing.assert_allclose(filtered("shrink_to_zero", groups, neglected=1e-4), expected, atol=5e-3)


def test_mixing_members_to_zero_takes_no_mean_out():
    groups = planted(16, 5)
    covariance = groups.pilot.astype(float) @ groups.pilot.mT / 16
    expected = groups.given - np.linalg.solve(covariance + np.eye(16), groups.given)

    np.testing.assert_allclose(filtered("members_to_zero", groups, neglected=1e-4), expected, atol=5e-3)


def test_a_pilot_that_is_flat_within_the_neglected_share_gives_the_mean():
    groups = planted(30, 4)
    faint = groups._replace(pilot=0.01 * groups.pilot)

    np.testing.assert_allclose(filtered("mix_pixels", faint), groups.given - centred(groups.given), atol=1e-4)


def test_shrinking_the_core_keeps_what_the_pilot_has_and_drops_the_rest():
    wave = 20 * np.tile(np.cos(np.pi * (np.arange(6) + 0.5) / 6), 6)
    clean = np.broadcast_to(wave + 3, (4, 16, 36)).astype(np.float32)
    given = clean + np.random.default_rng(0).standard_normal(clean.shape, np.float32)

    fit = filtered("shrink_core", Groups(given, clean, None, (1, 6, 6, 1)))

    assert np.std(fit - clean) < 0.1


def test_the_survey_finds_the_rank_the_noise_and_the_gaussian_evidence():
    groups = planted(32, 8)
    pilot, given = centred(groups.pilot[0]), centred(groups.given[0])
    free = np.linalg.svd(centred(np.eye(32)))[0][:, :31]
    density = multivariate_normal(cov=free.T @ (pilot @ pilot.T / 64 + np.eye(32)) @ free)

    fit = survey(groups)

    np.testing.assert_allclose(fit.rank, 3, atol=0.1)
    np.testing.assert_allclose(fit.sigma, 1, atol=0.05)
    assert fit.evidence[0] == pytest.approx(density.logpdf(given.T @ free).mean() / 31, abs=1e-3)


@pytest.mark.parametrize("name", FILTERS)
def test_a_signal_far_above_the_noise_comes_through(name):
    groups = planted(32, 6)
    loud = groups.given + 3000 * groups.pilot

    fit = filtered(name, groups._replace(given=loud, pilot=loud))

    assert np.abs(fit - loud).max() < 10
