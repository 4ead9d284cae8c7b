"""The lowest frequencies of a picture's noise, which only a reduced copy shows."""

from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.pyramid import binned
from tensorstudio.patches.noise import tuned
from tensorstudio.patches.noise.cells import FEWEST_CELLS, SIDE, Cells
from tensorstudio.patches.noise.floor import Floor, steadiness
from tensorstudio.patches.noise.model import REDUCTION, Noise

_CELLS = 4000
_COARSE = REDUCTION - 1  # Rings of the reduced copy that lie below the first of the picture's own.


def with_blotches(noise: Noise, planes: Array, fine_cells: Cells, most_cells: int) -> Noise:
    """Return the noise with its spectrum measured at the coarser scale of its `planes` too.

    The `fine_cells` are those of the planes themselves, with their level divided out.

    Where noise is correlated it goes on rising, as far as the floor allows. Beyond that only blotches of
    colour are believed: in brightness, any texture is steady at this scale.
    """
    if min(planes.shape[1:3]) < 3 * SIDE * REDUCTION:
        return noise
    height, width = (length // REDUCTION * REDUCTION for length in planes.shape[1:3])
    small = binned(planes[:, :height, :width], (1, 2), REDUCTION) / REDUCTION**2
    cells = Cells.of(small, small, None, False, min(_CELLS, most_cells // 3), (small.min(), small.max()))
    if np.count_nonzero(cells.live) < FEWEST_CELLS:
        return noise
    floor, fine = Floor.of(cells.unshared[cells.live] / noise.typical_level**2), noise.spectra[:, _COARSE:]
    flattest, first = REDUCTION**2 * floor.flattest[:, :_COARSE], fine[:, :1]
    rise = (first / fine[:, 2:3]).clip(1, 2)
    coarse = np.where(rise > 1, np.minimum(first * rise, np.sqrt(2 * flattest)), first)
    if len(flattest) > 1:
        first_ring = _in_colour(Floor.of(fine_cells.unshared[fine_cells.live]), 1) - 2 * first[1:].max() ** 2
        implied = np.minimum(flattest[1:], tuned.BLOTCH_GAIN * first_ring)
        sure = np.maximum(REDUCTION**2 * _in_colour(floor, _COARSE), implied)
        coarse[1:] = np.where(sure > 2 * coarse[1:] ** 2, np.sqrt(sure.clip(0)), coarse[1:])
    return replace(noise, spectra=np.c_[coarse, fine])


def _in_colour(floor: Floor, rings: int) -> Array:
    """Return the energy in the first rings that is steady in both colours, and not a texture's."""
    flattest = floor.flattest[:, :rings]
    steady = flattest * np.c_[steadiness(floor.excess(1, rings))]
    return (steady[1:] - tuned.TEXTURE_IN_COLOUR * flattest[0]).min(0)
