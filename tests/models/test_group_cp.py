import numpy as np
import pytest
from scipy import stats

from tensorstudio.models.group_cp import GroupCP
from tensorstudio.numerics import algebra


def planted(ranks, sigmas, shape=(30, 5, 4, 3)):
    rng = np.random.default_rng(0)
    clean = np.array(
        [
            np.einsum("ar,br,cr,dr->abcd", *(rng.normal(size=(side, rank)) for side in shape)) * 2
            for rank in ranks
        ]
    )
    return clean, (clean + rng.normal(size=clean.shape) * np.reshape(sigmas, (-1, 1, 1, 1, 1))).astype(
        np.float32
    )


def fitted(tensors, members, rank, sweeps):
    model = GroupCP(tensors, np.array(members), rank, 0, algebra)
    bounds = []
    for _ in range(sweeps):
        model.sweep()
        bounds.append(model.lower_bound())
    return model, np.array(bounds)


def test_each_tensor_gets_its_own_rank_and_noise():
    ranks, sigmas = [0, 1, 2, 3], [1, 0.5, 1.5, 0.8]
    clean, noisy = planted(ranks, sigmas)
    model, bounds = fitted(noisy, [30] * 4, 8, 150)
    assert model.ranks().tolist() == ranks
    assert model.noise_precision**-0.5 == pytest.approx(sigmas, rel=0.05)
    assert ((model.mean() - clean).std((1, 2, 3, 4)) < 0.35 * np.array(sigmas)).all()
    assert (np.diff(bounds, axis=0) > -1e-4 * np.abs(bounds[1:])).all()


def test_members_left_out_change_nothing():
    _, noisy = planted([2], [1])
    noisy[:, 12:] = 0
    (padded, bound), (short, same) = fitted(noisy, [12], 2, 60), fitted(noisy[:, :12].copy(), [12], 2, 60)
    assert padded.mean()[:, :12] == pytest.approx(short.mean(), abs=0.02)
    assert bound[-1] == pytest.approx(same[-1], rel=1e-3)


def test_the_bound_agrees_with_a_monte_carlo_estimate():
    _, noisy = planted([2], [1], (6, 4, 3, 2))
    model, bounds = fitted(noisy, [6], 2, 4)
    rng, draws = np.random.default_rng(1), 20_000
    prior, total, factors = stats.gamma(1e-6, scale=1e6), np.zeros(draws), []

    def precision(count, mean):
        q = stats.gamma(count / 2, scale=mean / (count / 2))
        drawn = q.rvs((draws, np.size(mean)), random_state=rng)
        total[:] += (prior.logpdf(drawn) - q.logpdf(drawn)).sum(1)
        return drawn

    columns, noise = precision(15, model.precisions[0]), precision(noisy.size, model.noise_precision)
    for (mean,), (moment,) in zip(model.means, model.moments, strict=True):
        q = stats.multivariate_normal(cov=(moment - mean.T @ mean) / len(mean))
        offsets = q.rvs((draws, len(mean)), rng)
        factors.append(mean + offsets)
        total += stats.norm.logpdf(factors[-1], 0, columns[:, None] ** -0.5).sum((1, 2)) - q.logpdf(
            offsets
        ).sum(1)
    product = np.einsum("sar,sbr,scr,sdr->sabcd", *factors).reshape(draws, -1)
    total += stats.norm.logpdf(noisy.ravel(), product, noise**-0.5).sum(1)
    assert bounds[-1, 0] == pytest.approx(total.mean(), abs=4 * total.std() / draws**0.5)
