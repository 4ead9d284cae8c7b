import numpy as np

import tensorstudio as ts


def test_a_few_bright_voxels_do_not_make_real_denoising_count_as_nothing():
    values = np.random.default_rng(0).normal(100, 3, (20, 20, 20))
    values[10:] += 300
    values[0, 0, 0] = 30_000
    data = ts.Dataset(values, "volume")
    assert 300 < data.shown_range < 330
    assert not ts.restore(data, noise_sigma=3).removed_little
    assert ts.restore(data, noise_sigma=3, strength=0.05).removed_little


def test_the_account_tells_of_the_gaps_and_of_the_noise():
    data = ts.Dataset(np.random.default_rng(0).normal(100, 10, (20, 20)), "image")
    observed = np.ones(data.shape, bool)
    assert ts.restore(data, observed).account == "nothing to fill, so no value changed"
    observed[5, :8] = False
    assert ts.restore(data, observed).account == "filled 8 values (2%)"
    both = ts.restore(data, observed, denoise=True, noise_sigma=10).account
    assert both.startswith("filled 8 values (2%), assumed noise σ 10") and both.endswith("RMS")
