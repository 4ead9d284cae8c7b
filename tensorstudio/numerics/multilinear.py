"""Products of tensors with matrices, each a few large matrix multiplications."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from tensorstudio.data.dataset import Array


def total(first: Array, second: Array) -> float:
    """Return ∑ first · second, losing few digits in float32, and alike on any number of threads."""
    axes = list(range(first.ndim))
    kept = axes.copy()
    kept.remove(int(np.argmax(first.shape)))
    return float(np.einsum(first, axes, second, axes, kept).sum(dtype=np.float64))


def along(vector: Array, axis: int, ndim: int) -> Array:
    """Shape a vector so that it broadcasts along one axis."""
    return vector.reshape([-1 if each == axis else 1 for each in range(ndim)])


def unfold(tensor: Array, mode: int) -> Array:
    """Return the matrix that has a row for each index of one mode."""
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)


def stored_as(tensor: Array, order: Sequence[int]) -> Array:
    """Return the same tensor with its axes laid out in memory in this order."""
    return np.ascontiguousarray(tensor.transpose(order)).transpose(np.argsort(order))


def _slabs(tensor: Array, mode: int, order: list[int]) -> Array:
    before = math.prod(tensor.shape[axis] for axis in order[: order.index(mode)])
    return tensor.transpose(order).reshape(before, tensor.shape[mode], -1)


def _memory_order(tensor: Array) -> list[int]:
    return sorted(range(tensor.ndim), key=lambda axis: -tensor.strides[axis])


def mode_product(tensor: Array, matrix: Array, mode: int) -> Array:
    """Multiply one mode by a (new size, old size) matrix, keeping the tensor's layout in memory."""
    order = _memory_order(tensor)
    slabs = _slabs(tensor, mode, order)
    product = slabs[..., 0] @ matrix.T if slabs.shape[2] == 1 else matrix @ slabs
    shape = [len(matrix) if axis == mode else tensor.shape[axis] for axis in order]
    return product.reshape(shape).transpose([order.index(axis) for axis in range(tensor.ndim)])


def mode_products(tensor: Array, matrices: Sequence[Array], skip: int | None = None) -> Array:
    """Multiply every mode but `skip` by its matrix, those that shrink most first."""
    for mode in sorted(range(tensor.ndim), key=lambda mode: len(matrices[mode]) / tensor.shape[mode]):
        if mode != skip:
            tensor = mode_product(tensor, matrices[mode], mode)
    return tensor


def mode_inner(first: Array, second: Array, mode: int) -> Array:
    """Return unfold(first) unfold(second)ᵀ, without moving either."""
    order = _memory_order(first)
    left, right = _slabs(first, mode, order), _slabs(second, mode, order)
    if left.shape[2] == 1:
        return left[..., 0].T @ right[..., 0]
    return (left @ right.transpose(0, 2, 1)).sum(0)


def leading_vectors(matrix: Array, count: int) -> Array:
    """Return the first left singular vectors, from the Gram matrix of the shorter side."""
    if len(matrix) > matrix.shape[1]:
        return np.linalg.qr(matrix @ leading_vectors(matrix.T, count))[0]
    return np.linalg.eigh((matrix @ matrix.T).astype(np.float64))[1][:, ::-1][:, :count]


def balanced_split(shape: Sequence[int]) -> int:
    """Return where to cut the modes in two, so that the tensor is as square a matrix as it can be."""
    return min(range(1, len(shape)), key=lambda cut: math.prod(shape[:cut]) + math.prod(shape[cut:]))


def khatri_rao(factors: Sequence[Array]) -> Array:
    """Return the column-wise Kronecker product."""
    return reduce(lambda left, right: (left[:, None] * right).reshape(-1, right.shape[1]), factors)


def cp_tensor(factors: Sequence[Array]) -> Array:
    """Return the sum of the outer products of the factors' columns."""
    shape = [len(factor) for factor in factors]
    cut = balanced_split(shape)
    return (khatri_rao(factors[:cut]) @ khatri_rao(factors[cut:]).T).reshape(shape)


def cp_contract(tensor: Array, factors: Sequence[Array], mode: int) -> Array:
    """Contract every mode but one with its factor, column by column: the adjoint of `cp_tensor`."""
    cut = balanced_split(tensor.shape)
    matrix = tensor.reshape(math.prod(tensor.shape[:cut]), -1)
    if mode < cut:
        half, near = matrix @ khatri_rao(factors[cut:]), factors[:cut]
    else:
        half, near, mode = matrix.T @ khatri_rao(factors[:cut]), factors[cut:], mode - cut
    rank = half.shape[1]
    if before := near[:mode]:
        leading = khatri_rao(before)
        half = np.einsum("pir,pr->ir", half.reshape(len(leading), -1, rank), leading)
    if after := near[mode + 1 :]:
        trailing = khatri_rao(after)
        half = np.einsum("ipr,pr->ir", half.reshape(-1, len(trailing), rank), trailing)
    return half


def chain(cores: Sequence[Array]) -> Array:
    """Multiply (left rank, size, right rank) cores into one, whose middle axis runs over all of theirs."""

    def link(left: Array, right: Array) -> Array:
        product = left.reshape(-1, len(right)) @ right.reshape(len(right), -1)
        return product.reshape(len(left), -1, right.shape[2])

    return reduce(link, cores)


def close_ring(first: Array, second: Array) -> Array:
    """Return the matrix of trace(first[i] second[j])."""
    return unfold(first, 1) @ unfold(second.T, 1).T


def ring_tensor(cores: Sequence[Array]) -> Array:
    """Return the trace of the product of the cores' slices, at every index."""
    shape = [core.shape[1] for core in cores]
    cut = balanced_split(shape)
    return close_ring(chain(cores[:cut]), chain(cores[cut:])).reshape(shape)
