import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tensorstudio.numerics.algebra import gram, invert, product
from tensorstudio.numerics.transforms import cosines, haar

sizes = st.integers(1, 40)


@given(sizes, sizes, sizes, st.booleans())
def test_products_match_numpy(rows, inner, columns, shared):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(1 if shared else 3, rows, inner)), rng.normal(size=(3, inner, columns))

    np.testing.assert_allclose(product(left, right), left @ right, atol=1e-4)
    np.testing.assert_allclose(product(left.mT, right, transpose_left=True), left @ right, atol=1e-4)


@given(sizes)
def test_inverses_and_determinants_match_numpy(size):
    matrices = gram(np.random.default_rng(0).normal(size=(3, 20, size))) + np.eye(size, dtype=np.float32)
    inverses = matrices.copy()

    logs = invert(inverses)

    np.testing.assert_allclose(inverses, np.linalg.inv(matrices), atol=1e-4)
    np.testing.assert_allclose(logs, np.linalg.slogdet(matrices)[1], rtol=1e-4)


@given(sizes)
def test_bases_are_orthonormal_with_the_mean_first(size):
    for basis in cosines(size), haar(size):
        np.testing.assert_allclose(basis @ basis.T, np.eye(size), atol=1e-5)
        np.testing.assert_allclose(basis[0], size**-0.5, rtol=1e-5)
