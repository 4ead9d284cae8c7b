"""The bound and the updates, against sampling from q and densities from SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.fft import idct

from tensorstudio.models import tuned
from tensorstudio.models.cp import CP
from tensorstudio.models.distributions import Gamma, GammaPrior
from tensorstudio.models.full_gaussian import FullGaussian
from tensorstudio.models.gauge import can_rotate, rotate
from tensorstudio.models.inference import Inference, Plan
from tensorstudio.models.likelihood import Likelihood
from tensorstudio.models.model import Options
from tensorstudio.models.regression import Observations
from tensorstudio.models.ring import Ring
from tensorstudio.models.smoothness import spectra
from tensorstudio.models.tucker import Tucker
from tensorstudio.numerics.work import finish

# Each model, its ranks, and its definition over a leading axis of samples.
CASES = {
    "cp": (CP, (3,), "Sir,Sjr,Skr->Sijk"),
    "cp-4": (CP, (2,), "Sir,Sjr,Skr,Slr->Sijkl"),
    "tucker": (Tucker, (3, 2, 2), "Sia,Sjb,Skc,Sabc->Sijk"),
    "tucker-2": (Tucker, (3, 2), "Sia,Sjb,Sab->Sij"),
    "ring": (Ring, (2, 3, 2), "Siab,Sjbc,Skca->Sijk"),
    "ring-2": (Ring, (2, 2), "Siab,Sjba->Sij"),
    "ring-4": (Ring, (2, 1, 2, 2), "Siab,Sjbc,Skcd,Slda->Sijkl"),
}


def product(formula, nodes):
    return np.einsum(formula, *nodes, optimize=("greedy", 2**30))


def begin(case, smooth=False, weighted=False, share=0.8, **options):
    kind, ranks, formula = CASES[case]
    shape = (6, 5, 4, 2)[: len(formula.split("->")[1]) - 1]
    rng = np.random.default_rng(1)
    means = kind.random_start(shape, ranks, rng)
    values = product(formula, [mean[None] for mean in means])[0]
    values = values / values.std() + 0.2 * rng.standard_normal(shape)
    if weighted:  # Gross errors, and a slice that is far noisier than the rest.
        values[0] += rng.standard_normal(shape[1:])
        values.flat[30::40] = 40
    known = (rng.random(shape) < share).astype(float)
    data = Observations.of(kind.arrange(values * known), kind.arrange(known))
    flags = [smooth and mode < 2 for mode in range(len(shape))]
    offsets = np.zeros((1, 5) + (1,) * (len(shape) - 2)) if weighted else None
    model = kind(means, flags, Likelihood(data, weighted, weighted, offsets), 0.2, Options(**options))
    if weighted:
        model.update_likelihood(weigh=True)
        model.update_noise(np.inf)
    return model


def under_way(case, smooth=False, **options):
    inference = Inference(begin(case, smooth, **options), Plan(2, thorough=True))
    list(inference)
    return inference.model, inference.model.likelihood.data


def sample(model, formula, count=20000):
    """Return tensors drawn from q, the noise precisions, and ln prior − ln q of each draw."""
    rng, ratio = np.random.default_rng(2), np.zeros(count)

    def precision(q):
        if not isinstance(q, Gamma):
            return np.tile(q.mean, (count, 1))
        drawn = rng.gamma(q.shape, 1 / q.rate, (count, len(q.rate)))
        ratio[:] += (
            stats.gamma.logpdf(drawn, q.prior.shape, scale=1 / q.prior.rate)
            - stats.gamma.logpdf(drawn, q.shape, scale=1 / q.rate)
        ).sum(1)
        return drawn

    noise, beta = precision(model.noise_precision), precision(model.core_precision)
    lambdas, nodes = [precision(q) for q in model.precisions], []
    for q, links in zip(model.nodes, model.indices, strict=True):
        if isinstance(q, FullGaussian):
            rows = [*map(stats.multivariate_normal, q.mean.reshape(len(q.matrices), -1), q.matrices)]
            parts = [row.rvs(count, rng).reshape(count, -1) for row in rows]
            ratio -= sum(row.logpdf(part) for row, part in zip(rows, parts, strict=True))
            drawn = np.hstack(parts).reshape(count, *q.mean.shape)
        else:
            drawn = rng.normal(q.mean, np.sqrt(q.variance), (count, *q.mean.shape))
            ratio -= stats.norm.logpdf(drawn, q.mean, np.sqrt(q.variance)).reshape(count, -1).sum(1)
        if q.spectrum is not None:  # Each column's spectrum is one of a list, all equally likely.
            ratio -= q.mean[0].size * np.log(spectra(len(q.mean)).shape[1])
        prior = np.ones(drawn.shape) * (1 if q.spectrum is None else q.spectrum)
        factors = [(axis, lambdas[index]) for axis, index in enumerate(links) if index is not None]
        for axis, each in factors + ([] if None in links else [(0, beta)]):
            prior *= np.expand_dims(each, [other + 1 for other in range(len(links)) if other != axis])
        ratio += stats.norm.logpdf(drawn, 0, prior**-0.5).reshape(count, -1).sum(1)
        nodes.append(drawn if q.spectrum is None else idct(drawn, axis=1, norm="ortho"))
    return product(formula, nodes), noise, ratio


@pytest.mark.parametrize(
    ("case", "options"),
    [
        *((case, {"smooth": case in ("cp", "tucker", "ring")}) for case in CASES),
        *((case, {"full": True}) for case in CASES),
        ("tucker", {}),
        ("tucker", {"full": True, "large_core": True}),
        ("cp", {"ard": False}),
        ("tucker", {"prior": GammaPrior(2, 3), "noise_prior": GammaPrior(5, 0.4)}),
    ],
)
def test_bound_and_variance_agree_with_monte_carlo(case, options, monkeypatch):
    if options.pop("large_core", False):
        monkeypatch.setattr(tuned, "FULL_CORE", 0)
    model, data = under_way(case, **options)
    tensors, noise, ratio = sample(model, CASES[case][2])
    known = data.weights > 0
    fits = stats.norm.logpdf(data.values[known], tensors[:, known], noise**-0.5).sum(1)

    assert abs(model.fit() - fits.mean()) < 3.5 * stats.sem(fits)
    assert abs(model.lower_bound() - np.mean(fits + ratio)) < 3.5 * stats.sem(fits + ratio) < 0.5
    np.testing.assert_allclose(model.variance(np.dtype(float)), tensors.var(0), rtol=0.08)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"smooth": True},
        {"full": True},
        {"weighted": True},
        {"weighted": True, "full": True},
        {"share": 1},
    ],
)
@pytest.mark.parametrize("case", CASES)
def test_no_update_lowers_the_bound(case, options):
    inference = Inference(begin(case, **options), Plan(12, thorough="smooth" not in options))
    bounds = [inference.model.lower_bound() for update in inference if update]
    assert np.diff(bounds).min() > -1e-9 * abs(bounds[-1])
    assert bounds[-1] > bounds[0]


def exact_error(model, data, formula):
    mean = product(formula, [q.entries[None] for q in model.nodes])[0]
    return np.sum(data.weights * ((data.values - mean) ** 2 + model.variance(np.dtype(float))))


@pytest.mark.parametrize(("smooth", "share"), [(False, 0.8), (True, 0.8), (False, 1), (True, 1)])
@pytest.mark.parametrize("case", CASES)
def test_each_gaussian_update_maximises_the_bound(case, smooth, share):
    model, data = under_way(case, smooth, share=share)
    rng = np.random.default_rng(3)
    for node in range(len(model.nodes)):
        finish(model.update_node(node, steps=200))
        assert model.error == pytest.approx(exact_error(model, data, CASES[case][2]))
        q = model.nodes[node]
        nudge = 0.01 * rng.standard_normal(q.mean.shape)
        for sign in (-1, 1):
            for change in (
                {"mean": q.mean * (1 + sign / 1000)},
                {"mean": q.mean + sign * nudge * np.sqrt(q.variance)},
                {"variance": q.variance * (1 + sign / 100)},
                {"variance": q.variance * (1 + sign * nudge)},
            ):
                other = model.copy()
                other.nodes[node] = replace(q, **change)
                other.error = exact_error(other, data, CASES[case][2])
                assert other.lower_bound() < model.lower_bound()


def nudged(q):
    for scale in (0.99, 1.01):
        yield from (
            Gamma(q.shape * scale, q.rate),
            Gamma(q.shape, q.rate * scale),
            Gamma(q.shape * scale, q.rate * scale),
        )


@pytest.mark.parametrize("case", ["cp", "tucker", "ring"])
def test_each_gamma_update_maximises_the_bound(case):
    model, _ = under_way(case, smooth=True)
    for index in range(len(model.ranks)):
        model.update_precision(index)
        for q in nudged(model.precisions[index]):
            other = model.copy()
            other.precisions[index] = q
            assert other.lower_bound() < model.lower_bound()
    updates = {"noise_precision": lambda: model.update_noise(np.inf)}
    if model.has_core:
        updates["core_precision"] = model.update_core_precision
    for name, update in updates.items():
        update()
        for q in nudged(getattr(model, name)):
            other = model.copy()
            setattr(other, name, q)
            assert other.lower_bound() < model.lower_bound()


@pytest.mark.parametrize("case", ["cp", "tucker", "ring"])
def test_gauge_steps_change_no_prediction_and_balancing_is_optimal(case):
    model, _ = under_way(case)
    formula = CASES[case][2]
    before = product(formula, [q.entries[None] for q in model.nodes])
    for index in range(len(model.ranks)):
        if can_rotate(model, index):
            rotate(model, index)
    model.balance(0)
    np.testing.assert_allclose(product(formula, [q.entries[None] for q in model.nodes]), before, atol=1e-10)

    (first, first_axis), (second, second_axis), *_ = model.ends(0)
    for scale in (0.98, 1.02):
        other, scales = model.copy(), np.full(model.ranks[0], scale)
        other.nodes[first] = other.nodes[first].scaled(first_axis, scales)
        other.nodes[second] = other.nodes[second].scaled(second_axis, 1 / scales)
        other.update_precision(0)
        assert other.lower_bound() < model.lower_bound()


@pytest.mark.parametrize("case", ["tucker", "ring"])
def test_rotating_full_covariances_changes_neither_mean_nor_variance(case):
    model, _ = under_way(case, full=True)
    before = model.mean(np.dtype(float)), model.variance(np.dtype(float))
    rng = np.random.default_rng(0)
    for index, rank in enumerate(model.ranks):
        mixing = np.eye(rank) + rng.uniform(0, 0.5, (rank, rank))
        for (node, axis), matrix in zip(model.ends(index), (mixing, np.linalg.inv(mixing).T), strict=True):
            model.nodes[node] = model.nodes[node].mixed(axis, matrix)
    rotate(model, 0)
    np.testing.assert_allclose(
        (model.mean(np.dtype(float)), model.variance(np.dtype(float))), before, atol=1e-9
    )
    for node, axis in model.ends(0):
        gram = model.nodes[node].gram(axis, model.prior_precision(node, without=0))
        np.testing.assert_allclose(gram, np.diag(gram.diagonal()), atol=1e-9)
