"""Gather each group, filter it and add it back in one go, while it is in the nearest cache."""

import math
from functools import lru_cache, reduce

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics import Triple
from tensorstudio.numerics.simd import LANES, kernel, padded, scratch, with_room
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.numerics.tiles import cut
from tensorstudio.numerics.transforms import cosines, haar
from tensorstudio.patches.denoise import tuned
from tensorstudio.patches.denoise.interface import Pass
from tensorstudio.patches.denoise.mixers import centre, level_out, low_rank, posterior_mean, shrink_core
from tensorstudio.patches.groups import Patches, add_group, fed_back, gather_group

FILTERS = ("low_rank", "shrink_core", "mix_members", "mix_pixels", "shrink_to_zero", "members_to_zero")
_LOW_RANK, _SHRINK_CORE, _MIX_MEMBERS, _MIX_PIXELS, _SHRINK_TO_ZERO, _MEMBERS_TO_ZERO = range(len(FILTERS))
_WORK_AT_ONCE = 1 << 27  # Multiplications for the Gram matrices in one call, which cannot be stopped.


class Mixer:
    """Filters groups of a block with one of `FILTERS`, and averages them.

    `mix_members` rebuilds each member from the others, and `mix_pixels` each value from the rest of its
    patch. `members_to_zero` and `shrink_to_zero` do the same for members whose mean is zero too: nothing is
    borrowed from the group's mean, so what some of its members share cannot leak into the others.
    """

    def __init__(self, each: Pass, patch: Triple, block: Array, pilot: Array) -> None:
        self.each, self.parts = each, []
        for share in cut(block.shape[3:], [each.channels]):
            given, guide = (array[..., share.core[0]] for array in (block, pilot))
            given, guide = fed_back(given, guide, each.feedback), with_room(guide)
            self.parts.append((given, guide, Patches(given.shape, patch)))

    def add(self, members: Array, levels: Array) -> None:
        """Add the groups (group, member), whose noise has these sigmas."""
        each, count = self.each, members.shape[1]
        variances = np.float32(each.noise_scale * each.feedback**2) * np.square(levels, dtype=np.float32)
        chosen = FILTERS.index(each.filter)
        for given, pilot, patches in self.parts:
            size = len(patches.rows) * patches.run
            edge = (math.sqrt(count) + math.sqrt(size)) ** 2
            ridges: dict[int, float] = {_LOW_RANK: edge, _SHRINK_CORE: 1, _MIX_MEMBERS: size}
            noises = variances * ridges.get(chosen, float(count))
            shape = (*patches.patch, given.shape[3])
            bases = _bases(count, shape) if chosen == _SHRINK_CORE else scratch(3, 1)
            batch = _WORK_AT_ONCE // (count * size * min(count, size)) + 1
            work = scratch(7, padded(count) * padded(size) + LANES), scratch(3, padded(max(count, size)))
            for first in range(0, len(members), batch):
                checkpoint()
                _mix(
                    given, pilot, patches.total, patches.corner_weights.reshape(-1),
                    members[first : first + batch], patches.rows, patches.run, noises[first : first + batch],
                    chosen, np.float32(each.neglected), tuned.SHARPENINGS, bases,
                    *work, work[1][1].view(np.int32),
                )  # fmt: skip

    def mean(self) -> Array:
        """Return the average of the groups so far, and the pilot where there is none."""
        means = [patches.mean(pilot) for _, pilot, patches in self.parts]
        return np.concatenate(means, -1) if len(means) > 1 else means[0]


@lru_cache(8)
def _bases(count: int, shape: tuple[int, ...]) -> Array:
    """Return Haar's basis across members, and the matrices that take a patch to its cosines and back."""
    basis = reduce(np.kron, [*map(cosines, shape[:3]), np.eye(shape[3], dtype=np.float32)])
    size, width = len(basis), padded(len(basis))
    bases = scratch(3, padded(max(count * count, size * width)))
    bases[0, : count * count] = haar(count).ravel()
    for flat, matrix in zip(bases[1:], (basis.T, basis), strict=True):
        flat[: size * width].reshape(size, width)[:, :size] = matrix
    return bases


@kernel
def _mix(
    given: Array, pilot: Array, total: Array, corner_weights: Array, members: Array, rows: Array, run: int,
    noises: Array, chosen: int, neglected: float, sharpenings: int, bases: Array,
    matrices: Array, vectors: Array, bits: Array,
) -> None:  # fmt: skip
    group, guide, mean, weights = matrices[0], matrices[1], vectors[0], vectors[2]
    count, size, channels = members.shape[1], len(rows) * run, given.shape[3]
    width, centred = padded(size), chosen not in (_SHRINK_TO_ZERO, _MEMBERS_TO_ZERO)
    by_members = chosen in (_MIX_MEMBERS, _MEMBERS_TO_ZERO)
    for index in range(len(members)):
        corners, noise = members[index], noises[index]
        gather_group(given, corners, channels, rows, run, group, width)
        if chosen == _LOW_RANK:
            centre(group, count, width, centred, mean)
            low_rank(matrices, vectors, count, size, noise, sharpenings)
        else:
            gather_group(pilot, corners, channels, rows, run, guide, width)
            if chosen == _SHRINK_CORE:
                level_out(group, guide, count, size, channels, mean)
                shrink_core(matrices, vectors, bases, count, size, noise)
            else:
                centre(guide, count, width, centred, mean)
                centre(group, count, width, centred, mean)
                posterior_mean(matrices, vectors, bits, count, size, by_members, noise, neglected)
        if not centred:
            for member in range(count):
                weights[member] = 1
        add_group(total, corner_weights, corners, channels, rows, run, group, width, weights, np.float32(1))
