"""Each published update against a naive transcription of the thesis and the slides, one value at a time."""

from functools import reduce

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic
from tensorstudio.models import tuned
from tensorstudio.models.cp import CP
from tensorstudio.models.inference import Inference, Plan
from tensorstudio.models.likelihood import Likelihood
from tensorstudio.models.model import Options
from tensorstudio.models.regression import Observations
from tensorstudio.models.ring import Ring
from tensorstudio.models.tucker import Tucker
from tensorstudio.numerics.work import finish

SHAPE = (5, 4, 6)


def under_way(kind, ranks):
    """Return a model after one iteration, and its known values with their indices."""
    rng = np.random.default_rng(0)
    means = kind.random_start(SHAPE, ranks, rng)
    known = rng.random(SHAPE) < 0.8
    values = known * (3 * kind.product(kind.exported(means, 3)) + 0.1 * rng.standard_normal(SHAPE))
    data = Observations.of(kind.arrange(values), kind.arrange(1.0 * known))
    inference = Inference(kind(means, [False] * 3, Likelihood(data), 0.1, Options(full=True)), Plan(1, False))
    list(inference)
    assert inference.model.ranks == ranks
    return inference.model, [(at, values[at]) for at in zip(*np.nonzero(known), strict=True)]


def moment(q, row):
    """E[u uᵀ] of one row."""
    mean = q.mean[row].ravel()
    return np.outer(mean, mean) + q.covariance[row].reshape(len(mean), -1)


def assert_rows(model, mode, known, prior, features):
    """`features(at)` gives E[φ] and E[φφᵀ] for the value at one index. The error is checked too."""
    tau, expected = model.noise_precision.mean.item(), []
    terms = [(at[mode], y, *features(at)) for at, y in known]
    for row in range(SHAPE[mode]):
        covariance = np.linalg.inv(
            np.diag(prior) + tau * sum(second for i, _, _, second in terms if i == row)
        )
        expected.append(
            (tau * covariance @ sum(y * first for i, y, first, _ in terms if i == row), covariance)
        )
    finish(model.update_node(mode, 1))
    q = model.nodes[mode]
    for row, (mean, covariance) in enumerate(expected):
        np.testing.assert_allclose(q.mean[row].ravel(), mean, atol=1e-9)
        np.testing.assert_allclose(q.matrices[row], covariance, atol=1e-9)
    error = sum(
        y**2 - 2 * y * first @ q.mean[i].ravel() + np.sum(second * moment(q, i))
        for i, y, first, second in terms
    )
    model.update_noise(np.inf)  # (2.18)
    assert model.noise_precision.shape == pytest.approx(1e-6 + len(known) / 2)
    assert model.noise_precision.rate == pytest.approx(1e-6 + error / 2)


def squares(q):
    """E[w²], summed over the rows."""
    return sum(moment(q, row).diagonal() for row in range(len(q.mean))).reshape(q.mean.shape[1:])


@pytest.mark.parametrize("mode", range(3))
def test_bcpf(mode):
    model, known = under_way(CP, (3,))
    others = [(each, q) for each, q in enumerate(model.nodes) if each != mode]

    def features(at):  # (2.12), over the known values
        return np.prod([q.mean[at[k]] for k, q in others], 0), np.prod(
            [moment(q, at[k]) for k, q in others], 0
        )

    assert_rows(model, mode, known, model.precisions[0].mean, features)
    model.update_precision(0)  # (2.15)
    assert model.precisions[0].shape == pytest.approx(1e-6 + sum(SHAPE) / 2)
    np.testing.assert_allclose(model.precisions[0].rate, 1e-6 + sum(map(squares, model.nodes)) / 2)


def core_moment(core):
    covariance = core.matrices[0] if hasattr(core, "covariance") else np.diag(core.variance.ravel())
    return np.outer(core.mean, core.mean) + covariance


@pytest.mark.parametrize("full_core", [1000, 0])
@pytest.mark.parametrize("mode", range(3))
def test_btc_factors(mode, full_core, monkeypatch):
    monkeypatch.setattr(tuned, "FULL_CORE", full_core)
    model, known = under_way(Tucker, ranks := (2, 3, 2))
    core, rank = model.nodes[3], ranks[mode]
    others = [(each, q) for each, q in enumerate(model.nodes[:3]) if each != mode]
    both = np.moveaxis(core_moment(core).reshape(ranks * 2), (mode, 3 + mode), (0, 3)).reshape(
        rank, -1, rank, 12 // rank
    )

    def features(at):  # (3.10) to (3.13)
        first = np.moveaxis(core.mean, mode, 0).reshape(rank, -1) @ np.kron(
            *(q.mean[at[k]] for k, q in others)
        )
        return first, np.einsum("ajbk,jk->ab", both, np.kron(*(moment(q, at[k]) for k, q in others)))

    assert_rows(model, mode, known, model.precisions[mode].mean, features)
    model.update_precision(mode)  # (3.15)
    rest = np.kron(*(model.precisions[k].mean for k, _ in others))
    of_core = model.core_precision.mean * np.einsum("ajaj,j->a", both, rest)
    assert model.precisions[mode].shape == pytest.approx(1e-6 + (SHAPE[mode] + 12 / rank) / 2)
    np.testing.assert_allclose(model.precisions[mode].rate, 1e-6 + (squares(model.nodes[mode]) + of_core) / 2)


@pytest.mark.parametrize("full_core", [1000, 0])
def test_btc_core(full_core, monkeypatch):
    monkeypatch.setattr(tuned, "FULL_CORE", full_core)
    model, known = under_way(Tucker, (2, 3, 2))
    tau, factors = model.noise_precision.mean.item(), model.nodes[:3]
    relevance = reduce(np.kron, [q.mean for q in model.precisions])
    seconds = sum(reduce(np.kron, map(moment, factors, at)) for at, _ in known)
    firsts = sum(
        y * reduce(np.kron, [q.mean[i] for q, i in zip(factors, at, strict=True)]) for at, y in known
    )
    precision = np.diag(model.core_precision.mean * relevance) + tau * seconds  # (3.8)

    finish(model.update_node(3, 100))
    core = model.nodes[3]
    np.testing.assert_allclose(
        core.mean.ravel(), tau * np.linalg.solve(precision, firsts), atol=1e-6
    )  # (3.7)
    covariance = np.linalg.inv(precision) if full_core else np.diag(1 / precision.diagonal())
    np.testing.assert_allclose(core_moment(core) - np.outer(core.mean, core.mean), covariance, atol=1e-9)
    error = sum(y**2 for _, y in known) - 2 * firsts @ core.mean.ravel() + np.sum(seconds * core_moment(core))
    assert model.error == pytest.approx(error)
    model.update_core_precision()
    assert model.core_precision.rate == pytest.approx(1e-6 + relevance @ core_moment(core).diagonal() / 2)


@pytest.mark.parametrize("mode", range(3))
def test_btrd(mode):
    model, known = under_way(Ring, ranks := (2, 3, 2))
    after, before = (mode + 1) % 3, (mode - 1) % 3
    one, two, lambdas = model.nodes[after], model.nodes[before], [q.mean for q in model.precisions]

    def features(at):  # x = tr(G Q), with Q the product of the other slices, so φ = vec(Qᵀ).
        moments = [moment(q, at[k]).reshape(q.mean.shape[1:] * 2) for k, q in ((after, one), (before, two))]
        first = (one.mean[at[after]] @ two.mean[at[before]]).T.ravel()
        return first, np.einsum("bcBC,caCA->abAB", *moments).reshape(len(first), -1)

    assert_rows(model, mode, known, np.kron(lambdas[mode], lambdas[after]), features)
    model.update_precision(mode)
    count = SHAPE[mode] * ranks[after] + SHAPE[before] * ranks[before]
    weighted = squares(model.nodes[mode]) @ lambdas[after] + lambdas[before] @ squares(two)
    assert model.precisions[mode].shape == pytest.approx(1e-6 + count / 2)
    np.testing.assert_allclose(model.precisions[mode].rate, 1e-6 + weighted / 2)


def test_the_published_ring_finds_its_ranks_with_nine_tenths_missing():
    found = []
    for seed in range(4):
        rng = np.random.default_rng([seed, 99])
        noisy = synthetic("ring", (10,) * 4, 3, seed).values + rng.normal(0, 0.1, (10,) * 4)
        known = rng.random(noisy.shape) < 0.1
        found.append(ts.restore(ts.Dataset(noisy), known, "btrd", published=True, seed=seed).ranks)
    assert found.count((3, 3, 3, 3)) >= 2


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
def test_a_published_model_fills_a_picture_but_knows_nothing_of_its_neighbours(method):
    picture = ts.sample("astronaut").values[20:116:3, 64:160:3]
    known = np.random.default_rng(0).random(picture.shape) < 0.6
    known[7] = False
    result = ts.restore(ts.Dataset(picture, "image"), known, method, published=True, max_iterations=8)
    rest = np.arange(32) != 7
    assert np.std((result.values - picture)[rest][~known[rest]]) < 0.4 * picture.std()
    np.testing.assert_allclose(result.values[7], picture[known].mean(), atol=0.01)
    assert result.factorizations[0].published
