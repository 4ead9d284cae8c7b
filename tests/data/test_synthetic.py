import numpy as np
import pytest

from tensorstudio import InputError
from tensorstudio.data.synthetic import synthetic


@pytest.mark.parametrize(
    ("model", "ranks", "unfolded"),
    [("cp", 4, [4, 4, 4]), ("tucker", (2, 3, 4), [2, 3, 4]), ("ring", (1, 2, 3), [2, 6, 3])],
)
def test_unfoldings_have_the_ranks_that_the_model_implies(model, ranks, unfolded):
    values = synthetic(model, (9, 10, 11), ranks, 0).values
    found = [np.linalg.matrix_rank(np.moveaxis(values, mode, 0).reshape(9 + mode, -1)) for mode in range(3)]
    assert found == unfolded
    assert np.mean(values**2) == pytest.approx(1)


@pytest.mark.parametrize(
    "arguments",
    [("train", (4, 4), 2), ("cp", (4,), 2), ("cp", (4, 0), 2), ("cp", (4, 4), (2, 2)), ("tucker", (4, 4), 5)],
)
def test_impossible_tensors_are_refused(arguments):
    with pytest.raises(InputError):
        synthetic(*arguments)
