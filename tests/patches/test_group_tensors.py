import numpy as np
import pytest

import tensorstudio as ts

METHODS = ["nonlocal-bcpf", "nonlocal-hosvd"]
CROPS = {
    "astronaut": np.s_[40:104, 90:154],
    "bunny": np.s_[:4, 40:80, 60:100],
    "head": np.s_[30:54, 40:64, 30:54],
}


@pytest.mark.parametrize("grouping", ["count", "threshold"])
@pytest.mark.parametrize("name", CROPS)
@pytest.mark.parametrize("method", METHODS)
def test_noise_is_found_and_removed(method, name, grouping):
    sample = ts.sample(name)
    clean, sigma = sample.values[CROPS[name]], 0.1 * sample.peak
    noisy = clean + np.random.default_rng(0).normal(0, sigma, clean.shape)
    result = ts.restore(ts.Dataset(noisy, sample.kind), method=method, grouping=grouping)
    assert (result.values - clean).std() < 0.55 * sigma
    assert result.noise_sigma == pytest.approx(sigma, rel=0.15)
    assert (result.reports[-1].evidence is None) == (method == "nonlocal-hosvd") == (result.std is None)


@pytest.mark.parametrize("method", METHODS)
def test_gaps_are_refused(method):
    with pytest.raises(ts.InputError, match=r"only removes noise.*nonlocal"):
        ts.restore(ts.Dataset(np.ones((9, 9)), "image"), ~np.eye(9, dtype=bool), method)
