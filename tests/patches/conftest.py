import numpy as np
import pytest

import tensorstudio as ts


@pytest.fixture(scope="module")
def photo():
    return ts.sample("astronaut").values[:160, 32:192].astype(float)


@pytest.fixture(scope="module")
def head():
    """A slab from 0 to 1, with air around it."""
    values = ts.sample("head").values
    slab = np.pad(values[..., values.shape[2] // 2 :][..., :12], ((6, 6), (6, 6), (0, 0)))
    return slab / np.quantile(slab, 0.995)
