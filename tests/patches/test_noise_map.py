import numpy as np

import tensorstudio as ts
from tensorstudio.patches.noise import finding


def test_a_large_scan_keeps_a_thinned_map_of_its_uneven_noise(monkeypatch):
    monkeypatch.setattr(finding, "_MAP_PLACES", 10_000)
    level = np.broadcast_to(np.linspace(2, 8, 48)[:, None, None], (48, 40, 40))
    noisy = 100 + level * np.random.default_rng(0).standard_normal(level.shape)

    result = ts.restore(ts.Dataset(noisy, "volume"), effort="fast")

    assert result.noise.sigmas.size <= 10_000
    np.testing.assert_allclose(result.noise_map[8:-8].mean((1, 2)), level[8:-8, 0, 0], rtol=0.2)
