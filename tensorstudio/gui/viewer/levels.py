"""The levels that suit each volume of a scan."""

from functools import cached_property

import numpy as np

from tensorstudio.data.dataset import Dataset
from tensorstudio.gui.viewer.content import auto_levels
from tensorstudio.gui.viewer.shading import Layer

Levels = tuple[float, float]
_ASKED = 9  # Volumes whose median levels are the usual ones: enough to outvote a few b0s.
# Of the usual window: how far a volume's ends may lie from it. Set by eye: a functional series then keeps one
# window, so that its changes are seen, and each shell of a diffusion scan gets its own.
_ALIKE = 0.2


class SeriesLevels:
    """Volumes that are alike share their levels, and one that stands out has its own."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._own: dict[tuple[tuple[int, ...], bool], Levels] = {}

    def of(self, volume: tuple[int, ...] | None, projected: bool) -> Levels:
        """Return the levels for a volume's index or, with None, the usual ones.

        A projection is made of the brightest values, so its levels leave none out.
        """
        usual = np.median([self._of_volume(each, projected) for each in self._asked], 0)
        own = usual if volume is None else np.array(self._of_volume(volume, projected))
        low, high = usual if np.abs(own - usual).max() <= _ALIKE * np.ptp(usual) else own
        return float(low), float(high)

    @cached_property
    def _asked(self) -> list[tuple[int, ...]]:
        if self.data.axes != "ijkt":
            return [()]
        return [
            (at,) for at in np.unique(np.linspace(0, self.data.shape[3] - 1, _ASKED).astype(int)).tolist()
        ]

    def _of_volume(self, volume: tuple[int, ...], projected: bool) -> Levels:
        if (volume, projected) not in self._own:
            layer = Layer("", self.data.values[:, :, :, volume[0]] if volume else self.data.values)
            self._own[volume, projected] = auto_levels(layer, 0) if projected else auto_levels(layer)
        return self._own[volume, projected]
