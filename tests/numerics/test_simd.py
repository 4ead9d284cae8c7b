"""Kernels must not leave their rounding to the compiler, which may link in several copies of one."""

import numpy as np

from tensorstudio.numerics import simd
from tensorstudio.numerics.simd import kernel


def total(values):
    added = np.float32(0)
    for index in range(len(values)):
        added += values[index]
    return added


def test_only_an_array_with_room_behind_it_goes_uncopied():
    roomy, tight = simd.scratch(5, 3), np.arange(60, dtype=np.float32).reshape(20, 3)
    assert simd.with_room(roomy) is roomy
    for each in (tight, tight[10:], roomy[:, :2], np.ones(99)[:9]):
        assert not np.shares_memory(simd.with_room(each), each)
        np.testing.assert_array_equal(simd.with_room(each), each)


def test_a_kernel_adds_in_the_order_that_it_was_written_in():
    values = np.random.default_rng(0).normal(size=1000).astype(np.float32)
    assert kernel(total)(values) == total(values)
