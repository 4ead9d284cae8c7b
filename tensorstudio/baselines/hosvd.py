"""`nonlocal-hosvd` (Rajwade, Rangarajan and Banerjee): threshold the HOSVD core of each group of patches."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.patches.denoise.group_tensors import Fitted, GroupSettings, GroupTensors


class NonLocalHOSVD(GroupTensors[GroupSettings]):
    """Thresholds each group's core at σ √(2 ln size). It has no probabilistic model, and so no evidence."""

    settings_type = GroupSettings
    picture_patch = 8
    seconds_a_value = 3e-6
    has_evidence = False

    @staticmethod
    def fit(settings: GroupSettings, seed: int, tensors: Array, members: Array) -> Fitted:
        size = members * tensors[0, 0].size
        fitted, ranks = threshold_hosvd(tensors, np.sqrt(2 * np.log(size)))
        return fitted, ranks, np.ones_like(size), np.zeros_like(size)


def threshold_hosvd(tensors: Array, thresholds: Array) -> tuple[Array, Array]:
    """Zero the small entries of each tensor's core. Return the tensors, and their ranks in the first mode."""
    from tensorstudio.numerics.algebra import gram, product

    count, *sides = tensors.shape
    core, bases = tensors, []
    # Each product takes the first mode and leaves it last, so a round of them restores the order.
    for side in sides:
        unfolding = core.reshape(count, side, -1).transpose(0, 2, 1).copy()
        bases.append(np.linalg.eigh(gram(unfolding))[1])
        core = product(unfolding, bases[-1])
    core = core.reshape(count, sides[0], -1)
    kept = np.abs(core) > thresholds[:, None, None]
    core *= kept
    for side, basis in zip(sides, bases, strict=True):
        core = product(core.reshape(count, side, -1), basis.transpose(0, 2, 1), transpose_left=True)
    return core.reshape(tensors.shape), np.count_nonzero(kept.any(2), axis=1)
