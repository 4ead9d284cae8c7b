"""Filling a picture's alpha where whole pixels are missing."""

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array, Dataset, Mask
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Watch
from tensorstudio.methods.table import find_method


class AlphaRepair:
    """Fills alpha smoothly, as a grey picture, by the default method whichever one fills the colours."""

    def __init__(self, alpha: Array, gaps: Mask, colours: Problem) -> None:
        self._alpha, self._gaps = alpha, gaps
        problem = Problem.pose(Dataset(alpha, colours.kind), ~gaps, False, colours.seed)
        solver = find_method("auto", colours.kind).solver
        self._solver = solver(problem, solver.settings_type.build("auto", {"holes": "smooth"}), Watch())

    @classmethod
    def of(cls, data: Dataset, colours: Problem) -> Self | None:
        """Return the repair that goes with that of the colours, if one is needed."""
        if (alpha := data.alpha) is None or not colours.has_gaps:
            return None
        gaps = np.asarray(colours.gaps.all(-1)) if data.has_colour else colours.gaps
        return cls(alpha, gaps, colours) if gaps.any() else None

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        return _rim_limits(self._alpha, self._gaps)

    def steps(self) -> Iterator[None]:
        """Do the work, unless the alpha around each hole is even and so settles it."""
        if not np.array_equal(*self._limits):
            with closing(self._solver.steps()) as steps:
                yield from (None for _ in steps)

    def estimate(self) -> Array:
        """Return the alpha with its gaps filled."""
        alpha, filled = self._alpha.copy(), self._solver.estimate()[self._gaps].clip(*self._limits)
        alpha[self._gaps] = filled if alpha.dtype.kind == "f" else np.rint(filled)
        return alpha


def _rim_limits(alpha: Array, gaps: Mask) -> tuple[Array, Array]:
    """Return, for each pixel in `gaps`, the least and the most alpha around its hole.

    A repair is held between them, so a hole in an opaque part comes back exactly opaque.
    """
    from scipy import ndimage

    holes, count = ndimage.label(gaps, np.ones((3,) * gaps.ndim))
    limits = []
    for sign in (-1, 1):
        nearby = ndimage.maximum_filter(np.where(gaps, -np.inf, sign * alpha.astype(np.float32)), 3)
        most = np.full(count + 1, -np.inf)
        np.maximum.at(most, holes[gaps], nearby[gaps])
        limits.append(sign * most[holes[gaps]])
    return limits[0], limits[1]
