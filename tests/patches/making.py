"""Noise for the tests, and measures of what is left of it."""

import numpy as np
from scipy import ndimage

import tensorstudio as ts


def normal(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def gain(before, after):
    return 20 * np.log10(rms(before) / rms(after))


def restored(values, kind="image", **settings):
    return ts.restore(ts.Dataset(values, kind), **settings)


def under_coils(head, level):
    """Rician noise that is twice as strong in the middle, and all but suppressed in the air."""
    y, x = np.ogrid[-1 : 1 : 1j * head.shape[0], -1 : 1 : 1j * head.shape[1]]
    near = ndimage.gaussian_filter(1.0 * ndimage.maximum_filter(head > 0.1, (7, 7, 1)), (2, 2, 0))
    sigma = level * (1 + np.exp(-5 * (x**2 + y**2)))[..., None] * np.maximum(near, 0.05)
    return np.hypot(head + sigma * normal(head.shape), sigma * normal(head.shape, 1)), sigma


def grain(shape, width, seed=0):
    blurred = ndimage.gaussian_filter(normal(shape, seed), (width, width, 0))
    return blurred / blurred.std()
