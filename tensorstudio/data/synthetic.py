"""Tensors whose ranks are known."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.settings import Setting

_MODEL = Setting(str, "cp", "Model", "", choices=("cp", "tucker", "ring"))
_SIZES = Setting(tuple, 1, "Sizes", "", minimum=1)
_SEED = Setting(int, 0, "Seed", "")
_MOST_AXES, _MOST_VALUES = 8, 10**8


def synthetic(
    model: Literal["cp", "tucker", "ring"], shape: Sequence[int], ranks: int | Sequence[int], seed: int = 0
) -> Dataset:
    """Return a clean tensor with standard normal factors, scaled to a mean square of 1.

    Parameters
    ----------
    model : {"cp", "tucker", "ring"}
        How the factors are multiplied.
    shape : sequence of int
        The sizes of 2 to 8 modes.
    ranks : int or sequence of int
        One number, or one for each mode (Tucker) or bond (ring).
    seed : int
        The same seed gives the same tensor.

    Returns
    -------
    Dataset
        Of the kind "tensor".

    Examples
    --------
    >>> from tensorstudio.data.synthetic import synthetic
    >>> int(np.linalg.matrix_rank(synthetic("cp", (10, 12), 3).values))
    3
    """
    _MODEL.checked("model", model)
    shape = tuple(np.atleast_1d(_SIZES.checked("shape", shape)).tolist())
    ranks = tuple(np.atleast_1d(_SIZES.checked("ranks", ranks)).tolist())
    if not 2 <= len(shape) <= _MOST_AXES or math.prod(shape) > _MOST_VALUES:
        raise InputError(
            f"shape cannot be {shape}: give 2 to {_MOST_AXES} sizes, with up to 10⁸ values in all."
        )
    count = 1 if model == "cp" else len(shape)
    if len(ranks) not in (1, count):
        raise InputError(f"ranks cannot be {ranks}: give one number{f', or {count}' if count > 1 else ''}.")
    ranks *= count // len(ranks)
    if model == "tucker" and any(rank > size for rank, size in zip(ranks, shape, strict=True)):
        raise InputError(f"ranks cannot be {ranks}: a Tucker rank is at most its mode's size, here {shape}.")
    values = _draw(model, shape, ranks, np.random.default_rng([_SEED.checked("seed", seed), 4]))
    name = f"{'CP' if model == 'cp' else model.title()} tensor {'×'.join(map(str, shape))}"
    return Dataset(values / np.sqrt(np.mean(values**2)), "tensor", name=name)


def _draw(model: str, shape: tuple[int, ...], ranks: tuple[int, ...], rng: np.random.Generator) -> Array:
    order = len(shape)
    operands: list = [rng.standard_normal(ranks), range(order)] if model == "tucker" else []
    for mode, size in enumerate(shape):
        links = {"cp": [0], "tucker": [mode], "ring": [mode, (mode + 1) % order]}[model]
        operands += [rng.standard_normal([size, *(ranks[link] for link in links)]), [order + mode, *links]]
    return np.einsum(*operands, range(order, 2 * order), optimize=("greedy", 2**40))
