import numpy as np
import pytest
from scipy import stats

from tensorstudio.models.smoothness import best_spectra, cosine_basis, spectra
from tensorstudio.models.tissue_noise import first_noise_variance
from tensorstudio.numerics.rough_fill import rough_fill
from tensorstudio.numerics.work import finish


def test_cosines_diagonalise_first_differences():
    differences = np.diff(np.eye(9), axis=0) @ cosine_basis(9)
    np.testing.assert_allclose(
        differences.T @ differences, np.diag(2 - 2 * np.cos(np.pi * np.arange(9) / 9)), atol=1e-12
    )


@pytest.mark.parametrize("precision", [0.01, 50])
def test_the_chosen_prior_is_the_likeliest_whatever_the_precision(precision):
    column = cosine_basis(40).T @ np.random.default_rng(0).standard_normal(40).cumsum()
    likelihoods = stats.norm.logpdf(column[:, None], 0, (precision * spectra(40)) ** -0.5).sum(0)
    np.testing.assert_array_equal(best_spectra(column**2), spectra(40)[:, likelihoods.argmax()])


def test_a_rough_fill_follows_the_axis_along_which_nothing_changes():
    still = np.tile(np.random.default_rng(0).random((12, 12)), (7, 1, 1))
    known = np.ones_like(still)
    known[3] = 0
    np.testing.assert_allclose(finish(rough_fill(still * known, known, range(3))), still, atol=1e-2)


def test_the_first_noise_is_half_the_true_variance_whatever_the_slope():
    noisy = np.add.outer(np.arange(90), np.arange(91)) + np.random.default_rng(0).normal(0, 0.2, (90, 91))
    assert first_noise_variance(noisy, range(2), variance=1) == pytest.approx(0.2**2 / 2, rel=0.2)
