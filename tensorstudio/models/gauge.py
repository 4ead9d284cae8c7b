"""Rotating the components of a rank, which changes no prediction but does change the bound."""

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models.model import Model


def can_rotate(model: Model, index: int) -> bool:
    """Say whether a rank's components can be mixed: it joins just two nodes, and neither is smooth."""
    ends = model.ends(index)
    plain = all(model.nodes[node].spectrum is None for node, _ in ends)
    return len(ends) == 2 and plain and model.ranks[index] > 1


def rotate(model: Model, index: int) -> None:
    """Mix the components so that both ends have diagonal second moments.

    A node with independent coefficients forgets the correlations that this makes, which leaves `error` stale.
    """
    (first, first_axis), (second, second_axis) = ends = model.ends(index)
    one, other = (model.nodes[node].gram(axis, model.prior_precision(node, index)) for node, axis in ends)
    root = np.linalg.cholesky(one)
    vectors = np.linalg.eigh(root.T @ other @ root)[1]
    # Each new component takes the place of the old one that it is most like, and so keeps its number.
    vectors = vectors[:, _matching(np.abs(vectors))]
    mixing = (root @ (vectors * np.where(vectors.diagonal() < 0, -1, 1))).T
    model.nodes[first] = model.nodes[first].mixed(first_axis, np.linalg.inv(mixing).T)
    model.nodes[second] = model.nodes[second].mixed(second_axis, mixing)
    model.balance(index)


def _matching(likeness: Array) -> Array:
    """Give each row its own column, the likest pairs first."""
    likeness, columns = likeness.copy(), np.empty(len(likeness), int)
    for _ in columns:
        row, column = divmod(likeness.argmax(), len(likeness))
        columns[row] = column
        likeness[row] = likeness[:, column] = -1
    return columns
