"""Random numbers that a seed fixes for good.

NumPy promises the bits of PCG64, but not what its `Generator` makes of them. Projects and commands name
their damage by a seed, so the distributions are made here. They agree bit for bit with those of NumPy 2.4,
with which the first projects were saved, and must never change.
"""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import cache

import numpy as np

from tensorstudio.data.dataset import Array

_CHUNK = 1 << 16  # Numbers made at once, so that the work stays in the processor's cache.
# Marsaglia and Tsang (2000), "The ziggurat method for generating random variables", with 256 layers.
_TAIL = 3.6541528853610088  # Their r, where the tail begins.
_TAIL_WORDS = 128  # A try at the tail takes two words and fails once in 16, so these always suffice.


class Stream:
    """The random numbers that belong to a seed, which is one or more whole numbers."""

    def __init__(self, *seed: int) -> None:
        self._bits = np.random.PCG64(seed)
        self._spare: Array = np.empty(0, np.uint32)

    def doubles(self, count: int) -> Array:
        """Return float64 numbers from 0 up to 1."""
        return (self._bits.random_raw(count) >> 11) * 2.0**-53

    def uniform(self, low: float, high: float) -> float:
        """Return one number from `low` up to `high`."""
        return low + (high - low) * ((self._bits.random_raw() >> 11) * 2.0**-53)

    def random(self, shape: tuple[int, ...]) -> Array:
        """Return float32 numbers from 0 up to 1."""
        return _filled(shape, lambda count: _unit(self._words(count)))

    def standard_normal(self, shape: tuple[int, ...]) -> Array:
        """Return float32 numbers with mean 0 and variance 1."""
        return _filled(shape, self._ziggurat)

    def integer(self, low: int, high: int) -> int:
        """Return a whole number from `low` up to `high`, by Lemire's method. They are under 2³² apart."""
        span = high - low
        while span > 1:
            number, rest = divmod(self._words(1).item() * span, 2**32)
            if rest >= 2**32 % span:
                return low + number
        return low

    def permutation(self, count: int) -> Array:
        """Return the numbers below `count` in a random order, by the Fisher–Yates shuffle."""
        order, last = list(range(count)), count - 1
        while last > 0:
            for word in self._words(min(last, _CHUNK)).tolist():
                if (other := word % (1 << last.bit_length())) <= last:
                    order[last], order[other] = order[other], order[last]
                    last -= 1
        return np.array(order)

    def _words(self, count: int) -> Array:
        """Take 32-bit words: the low half of each of PCG64's outputs, and then its high half."""
        words = self._spare
        if count > len(words):
            outputs = self._bits.random_raw((count - len(words) + 1) // 2)
            words = np.concatenate([words, outputs.astype("<u8", copy=False).view("<u4")])
        self._spare = words[count:]
        return words[:count]

    def _ziggurat(self, tries: int) -> Array:
        """Return the normal numbers that about `tries` words give. Each names a layer, a sign and a place."""
        steps, inner, density = _layers()
        words = self._words(tries + _TAIL_WORDS)
        layers, places = (words[:tries] & 255).astype(np.intp), words[:tries] >> 9
        values = places.astype(np.float32) * steps.take(layers)
        values.view(np.uint32)[...] |= (words[:tries] & 256) << 23
        # A place that may lie above the curve is settled by the words after it, which are then used up.
        kept, wedges, free = np.ones(len(words), bool), [], 0
        unsure = np.flatnonzero(places >= inner.take(layers))
        for at, layer in zip(unsure.tolist(), layers[unsure].tolist(), strict=True):
            if at >= free and layer:
                wedges.append(at)
                free = at + 2
            elif at >= free:
                value, used = _from_the_tail(words[at + 1 : at + 1 + _TAIL_WORDS])
                values[at], free = -value if places[at] & 256 else value, at + 1 + used
                kept[at + 1 : free] = False
        wedge = np.array(wedges, np.intp)
        top, bottom = density[layers[wedge] - 1], density[layers[wedge]]
        heights = (top - bottom) * _unit(words[wedge + 1]) + bottom
        kept[wedge], kept[wedge + 1] = heights < np.exp(-0.5 * values[wedge].astype(float) ** 2), False
        self._spare = np.concatenate([words[max(free, tries) :], self._spare])
        return values[kept[:tries]]


def _filled(shape: tuple[int, ...], draw: Callable[[int], Array]) -> Array:
    """Fill an array from `draw`, which gives at most as many numbers as it is asked for."""
    values, done = np.empty(math.prod(shape), np.float32), 0
    while done < len(values):
        part = draw(min(len(values) - done, _CHUNK))
        values[done : done + len(part)] = part
        done += len(part)
    return values.reshape(shape)


def _unit(words: Array) -> Array:
    return (words >> 8).astype(np.float32) * np.float32(2**-24)


@cache
def _layers() -> tuple[Array, Array, Array]:
    """Return, for each layer, the width of one place, the places wholly under the curve, and the density."""

    def curve(x: float) -> float:
        return math.exp(-x * x / 2)

    area = _TAIL * curve(_TAIL) + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [_TAIL]
    for _ in range(254):
        edges.insert(0, math.sqrt(-2 * math.log(area / edges[0] + curve(edges[0]))))
    widths = np.array([area / curve(_TAIL), *edges])  # Layer 0 is the base, with the tail.
    inner = np.rint(np.array([_TAIL, 0, *edges[:-1]]) / widths * 2**23).astype(np.uint32)
    return (widths / 2**23).astype(np.float32), inner, np.array([1, *map(curve, edges)], np.float32)


def _from_the_tail(words: Array) -> tuple[np.float32, int]:
    """Return a normal number beyond `_TAIL`, and how many of the words it took."""
    exponentials = (-np.float32(_log1pf()(-unit)) for unit in _unit(words))
    used = 0
    while True:
        x, y, used = np.float32(1 / _TAIL) * next(exponentials), next(exponentials), used + 2
        if y + y > x * x:
            return np.float32(_TAIL) + x, used


@cache
def _log1pf() -> Callable[[np.float32], float]:
    """C's own, since NumPy's and Python's round otherwise, and would change one value in a million."""
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    return ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)(("log1pf", library))
