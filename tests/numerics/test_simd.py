"""Kernels must not leave their rounding to the compiler, which may link in several copies of one."""

import numpy as np

from tensorstudio.numerics.simd import kernel


def total(values):
    added = np.float32(0)
    for index in range(len(values)):
        added += values[index]
    return added


def test_a_kernel_adds_in_the_order_that_it_was_written_in():
    values = np.random.default_rng(0).normal(size=1000).astype(np.float32)
    assert kernel(total)(values) == total(values)
