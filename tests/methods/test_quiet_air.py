"""The three models on scans whose air is quieter than their tissue."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

import tensorstudio as ts
from tensorstudio.models.tissue_noise import tissue_noise

MODELS = ["bcpf", "btc", "btrd"]
SIGMA = 0.1


@pytest.fixture(scope="module")
def head():
    """A textured ball, with far more air than tissue."""
    i, j, k = np.indices((48, 48, 12))
    tissue = (i - 16) ** 2 + (j - 16) ** 2 < 13**2
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=tissue.shape), 2)
    return tissue, (1 + 0.15 * texture / texture.std() + k / 50) * ndimage.gaussian_filter(1.0 * tissue, 1)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("block_size", [None, 28])
@pytest.mark.parametrize("air", ["quiet", "masked"])
def test_tissue_is_denoised_and_its_noise_is_reported(head, air, block_size, method):
    tissue, clean = head
    noisy = clean + np.random.default_rng(1).normal(0, np.where(tissue, SIGMA, SIGMA / 30))
    noisy = noisy * tissue if air == "masked" else noisy
    result = ts.restore(ts.Dataset(noisy, "volume"), method=method, block_size=block_size)

    assert rms((result.values - clean)[tissue]) < 0.6 * SIGMA
    assert result.noise_sigma == pytest.approx(SIGMA, rel=0.15)
    for before, after in pairwise(result.reports):
        assert before.block != after.block or after.lower_bound > before.lower_bound - 1e-2


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("around", [0, np.nan])
def test_the_rim_of_a_masked_scan_keeps_its_brightness(head, around, method):
    tissue, clean = head
    brain = ndimage.binary_erosion(tissue, np.ones((5, 5, 1)))
    rim = brain & ~ndimage.binary_erosion(brain, np.ones((3, 3, 1)))
    noisy = np.where(brain, clean + np.random.default_rng(1).normal(0, SIGMA, clean.shape), around)
    restored = ts.restore(ts.Dataset(noisy, "volume"), method=method).values
    assert restored[rim].mean() == pytest.approx(clean[rim].mean(), rel=0.01)


def test_neither_air_nor_edges_enter_the_measured_noise():
    rng = np.random.default_rng(0)
    clean = np.zeros((128, 128, 16))
    clean[:48] = 2 + 3 * (ndimage.gaussian_filter(rng.normal(size=(48, 128, 16)), 1.5) > 0)
    noisy = clean + rng.normal(0, np.where(clean, SIGMA, SIGMA / 30))
    assert tissue_noise(noisy, np.abs(noisy), range(3)) ** 0.5 == pytest.approx(SIGMA, rel=0.1)
