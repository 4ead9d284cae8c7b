"""What can be done with any model's exported factors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Factorization
from tensorstudio.errors import InputError
from tensorstudio.methods.table import METHODS, Ability
from tensorstudio.models import tuned
from tensorstudio.models.model import Links, Model
from tensorstudio.models.notation import Notation
from tensorstudio.models.solver import BayesianSolver


def model_of(fit: Factorization) -> type[Model]:
    """Return the model that made a factorization."""
    for solver in (method.solver for method in METHODS.values() if method.can(Ability.FACTORS)):
        if issubclass(solver, BayesianSolver) and solver.model_type.name == fit.model:
            return solver.model_type
    raise InputError(f"There is no model {fit.model[:40]!r}.")


def notation_of(fit: Factorization) -> Notation:
    """Return how a fit's model is written down: as its authors do, if it is the published one."""
    notation = model_of(fit).notation
    return notation.paper if fit.published and notation.paper else notation


def has_covariance(fit: Factorization, of_core: bool) -> bool:
    """Say whether q has full covariances for the rows of the factors, or for the core."""
    return fit.full_covariance and not (of_core and fit.nodes[-1].size > tuned.FULL_CORE)


def linked_nodes(fit: Factorization) -> list[tuple[Array, Links]]:
    """Return each node with the rank index of each of its axes. A factor's first axis runs along the data."""
    model = model_of(fit)
    nodes = [np.moveaxis(factor, model.data_axis, 0) for factor in fit.factors]
    return list(zip((*nodes, *fit.nodes[len(nodes) :]), model.links(len(nodes)), strict=True))


def rebuild(fit: Factorization) -> Array:
    """Return the model's estimate of the block."""
    return (model_of(fit).product(fit.nodes) + fit.offset).reshape(fit.shape)


def component(fit: Factorization, index: int, position: int) -> Array:
    """Return the part of the estimate that passes through one live component of rank `index`.

    The parts of any one rank add up to the estimate less its offset.
    """
    model = model_of(fit)
    nodes = [
        node.take([position], links.index(index)) if index in links else node
        for node, links in linked_nodes(fit)
    ]
    return model.product(model.exported(nodes, len(fit.factors))).reshape(fit.shape)


def restricted(fit: Factorization, indices: Sequence[Array]) -> Factorization:
    """Return the fit of the sub-tensor that has these indices along each axis."""
    axis = model_of(fit).data_axis
    factors = [factor.take(chosen, axis) for factor, chosen in zip(fit.factors, indices, strict=False)]
    offset = np.broadcast_to(fit.offset, fit.shape)[np.ix_(*indices)] if np.ndim(fit.offset) else fit.offset
    # A vector is fitted as a matrix of one column, and so has a factor more than it has axes.
    factors += fit.factors[len(indices) :]
    return replace(
        fit,
        factors=tuple(factors),
        offset=offset,
        shape=tuple(map(len, indices)),
        variances=(),
        covariances=(),
    )
