"""From a block's factors back to its values."""

from dataclasses import replace

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Factorization
from tensorstudio.numerics.multilinear import cp_tensor, mode_products, ring_tensor


def rebuild(factorization: Factorization) -> Array:
    """Return the model's estimate of the block."""
    if factorization.core is not None:
        product = mode_products(factorization.core, factorization.factors)
    else:
        product = (cp_tensor if factorization.model == "cp" else ring_tensor)(factorization.factors)
    return product.reshape(factorization.shape) + factorization.offset


def component(factorization: Factorization, index: int, position: int) -> Array:
    """Return the part of the estimate that passes through one live component of rank `index`.

    The parts of any one rank add up to the estimate less its offset.
    """
    one = slice(position, position + 1)
    factors, core = list(factorization.factors), factorization.core
    if core is not None:
        factors[index], core = factors[index][:, one], core.take([position], index)
    elif factorization.model == "cp":
        factors = [factor[:, one] for factor in factors]
    else:
        factors[index] = factors[index][one]
        factors[index - 1] = factors[index - 1][..., one]
    return rebuild(replace(factorization, factors=tuple(factors), core=core, offset=0.0))
