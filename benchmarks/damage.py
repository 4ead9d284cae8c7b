"""The damage of each case, as functions from clean values to (damaged values, observed)."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter


def entries(share):
    return lambda clean, rng: (clean, rng.random(clean.shape) >= share)


def pixels(share):
    return lambda clean, rng: (clean, _all_channels(rng.random(clean.shape[:-1]) >= share))


def noise(sigma, missing=0.0):
    return lambda clean, rng: (clean + rng.normal(0, sigma, clean.shape), rng.random(clean.shape) >= missing)


def rician(sigma):
    def magnitude(clean, rng):
        real, imaginary = rng.normal(0, sigma, (2, *clean.shape))
        return np.hypot(clean + real, imaginary), np.ones(clean.shape, bool)

    return magnitude


def photons(peak):
    return lambda clean, rng: (rng.poisson(peak * clean) / peak, np.ones(clean.shape, bool))


def strokes(clean, rng, count=14, widths=(2, 6)):
    height, width = clean.shape[:2]
    sheet = Image.new("1", (width, height), 1)
    for _ in range(count):
        ends = rng.uniform(0, (width, height), (2, 2))
        ImageDraw.Draw(sheet).line(ends.ravel().tolist(), 0, int(rng.integers(widths[0], widths[1] + 1)))
    return clean, _all_channels(np.asarray(sheet))


def row_bands(clean, rng):
    """Eight bands of three whole rows, one in each eighth of the picture."""
    observed, eighth = np.ones(clean.shape, bool), len(clean) // 8
    for top in eighth * np.arange(8) + rng.integers(3, eighth - 6, 8):
        observed[top : top + 3] = False
    return clean, observed


def camera_noise(clean, rng):
    """Noise of 0.05, blurred by 0.6 pixels, with four fifths of its variance shared by the channels."""
    white = 2 * rng.normal(size=(*clean.shape[:2], 1)) + rng.normal(size=clean.shape)
    blurred = gaussian_filter(white, (0.6, 0.6, 0))
    return clean + 0.05 * blurred / blurred.std(), np.ones(clean.shape, bool)


def _all_channels(observed):
    return np.repeat(observed[..., None], 3, -1)
