import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from tensorstudio.patches.fill.conditioning import GroupModel
from tensorstudio.patches.fill.tuned import FillPass
from tensorstudio.patches.search import Search

SMOOTHNESS, NUGGET, NOISE = 0.2, 0.05, 0.01
WIDTHS = [2, 3, 4, 5, 7, 8, 9, 17]  # Of a patch: within a vector, and past either width of one.


def prior(patch, channels):
    places = [(channel, *place) for channel in range(channels) for place in np.ndindex(patch)]

    def correlation(a, b):
        distance = np.sqrt(3) * np.linalg.norm(np.subtract(a[1:], b[1:])) / 2
        return (1 + distance) * np.exp(-distance) * (1 if a[0] == b[0] else 0.97)

    return np.array([[correlation(a, b) for b in places] for a in places])


def cut(block, corner, patch):
    start = np.unravel_index(corner, block.shape[1:])
    return block[:, *map(slice, start, np.add(start, patch))]


def group_model(block, patch, pooled):
    return GroupModel(block.shape, FillPass(Search(patch, 0, (), ()), 0, pooled, SMOOTHNESS, NUGGET), NOISE)


def scene(channels, patch, count, seed):
    rng = np.random.default_rng(seed)
    block = rng.normal(size=(channels, 4, 9, 22)).astype(np.float32)
    starts = rng.integers(np.subtract(block.shape[1:], patch) + 1, size=(count, 3))
    return rng, block, np.ravel_multi_index(tuple(starts.T), block.shape[1:])[None]


@given(
    channels=st.integers(1, 3),
    patch=st.tuples(st.integers(1, 2), st.integers(2, 4), st.sampled_from(WIDTHS)),
    count=st.integers(4, 20),
    pooled=st.booleans(),
    seed=st.integers(0, 99),
)
def test_members_get_the_textbook_conditional_gaussian(channels, patch, count, pooled, seed):
    rng, block, members = scene(channels, patch, count, seed)
    known = np.broadcast_to(rng.random(block.shape[pooled:]) < 0.6, block.shape).copy()
    known[:, *np.unravel_index(members[0, 0], block.shape[1:])] = True
    readings = block + rng.normal(size=block.shape).astype(np.float32)
    model = group_model(block, patch, pooled)
    fits = model.condition(block, readings, known, members, 3, every=True)

    planes = channels if pooled else 1
    rows = np.array([cut(block, corner, patch).reshape(planes, -1) for corner in members[0]], float)
    mean = rows.mean(0)
    centred = (rows - mean)[np.arange(count), np.arange(count) % planes]
    sample = centred.T @ centred / count
    contrast = sample.diagonal().mean()
    covariance = sample + SMOOTHNESS * contrast * prior(patch, channels // planes)
    total = covariance + (NOISE + NUGGET * contrast) * np.eye(len(sample))
    assert fits.ranks[0] == pytest.approx(np.trace(sample) ** 2 / np.square(sample).sum(), rel=1e-3)
    for member, corner in enumerate(members[0, :3]):
        seen = cut(known, corner, patch).reshape(planes, -1)[0]
        misfit = (cut(readings, corner, patch).reshape(planes, -1) - mean)[:, seen]
        gain = np.linalg.solve(total[np.ix_(seen, seen)], covariance[seen])
        assert fits.means[0, member] == pytest.approx(mean + misfit @ gain, abs=2e-3)
        assert fits.variances[0, member] == pytest.approx(
            np.diag(total - covariance[:, seen] @ gain), abs=1e-3
        )
        if member == 0:
            density = multivariate_normal(cov=total[np.ix_(seen, seen)]).logpdf(misfit).sum()
            assert fits.evidence[0] == pytest.approx([density, misfit.size], rel=1e-3)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("pooled", [False, True])
def test_members_are_added_back_weighted_by_their_precision(pooled, width):
    patch = (2, 3, width)
    rng, block, members = scene(3, patch, 12, 0)
    known = np.broadcast_to(rng.random(block.shape[1:]) < 0.5, block.shape).copy()
    model = group_model(block, patch, pooled)
    fits = model.condition(block, block, known, members, 5)
    sums, expected = np.zeros((2, 3, *block.shape), np.float32)
    model.add(fits, sums)
    for corner, mean, variance in zip(members[0], fits.means[0], fits.variances[0], strict=False):
        precision = 1 / variance.reshape(-1, *patch)
        for total, term in zip(expected, (precision, precision * mean.reshape(3, *patch), 1), strict=True):
            cut(total, corner, patch)[...] += term
    assert sums == pytest.approx(expected, abs=1e-4)
