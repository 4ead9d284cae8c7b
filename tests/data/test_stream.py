import hashlib

import numpy as np
import pytest
from scipy import stats

from tensorstudio.data.stream import Stream


def test_a_seed_gives_the_numbers_that_it_gave_in_the_first_release():
    """The digest is that of the same calls to `default_rng([7, 2])` in NumPy 2.4."""
    stream = Stream(7, 2)
    drawn = [
        stream.random((3, 5)),
        [stream.uniform(-1, 9), stream.integer(4, 5), stream.integer(-3, 3_000_000_000)],
        stream.doubles(3),
        stream.permutation(1000),
        *(stream.standard_normal((count,)) for count in (0, 1, 200_001, 77)),
    ]
    numbers = np.concatenate([np.ravel(each) for each in drawn], dtype=float)
    # The last bit of a number beyond 3.65 is the C library's.
    numbers[-200_079:] = np.where(abs(normal := numbers[-200_079:]) > 3.65, normal.round(2), normal)
    assert hashlib.sha256(numbers.tobytes()).hexdigest()[:12] == "7529d66e4b52"


def test_normal_numbers_are_normal_out_into_the_tails():
    values = Stream(0).standard_normal((1_000_000,))
    assert stats.kstest(values, "norm").pvalue > 0.01
    for side in (values, -values):
        assert np.mean(side > 3.7) == pytest.approx(stats.norm.sf(3.7), rel=0.3)


def test_numbers_do_not_depend_on_how_many_are_taken_at_once():
    stream = Stream(1)
    in_parts = np.concatenate([stream.standard_normal((count,)) for count in range(200)])
    assert np.array_equal(in_parts, Stream(1).standard_normal(in_parts.shape))
