"""Jumps that the updates cannot make. Each returns a changed copy, which is kept only if the bound agrees."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models import tuned
from tensorstudio.models.model import Model
from tensorstudio.numerics.multilinear import total
from tensorstudio.numerics.work import Work

Ranks = tuple[int, ...]


def extrapolated(model: Model, before: Model, momentum: float) -> Model:
    """Carry every mean on in the direction in which it has just moved."""
    trial = model.copy()
    trial.nodes = [
        replace(q, mean=q.mean + momentum * (q.mean - old.mean))
        for q, old in zip(model.nodes, before.nodes, strict=True)
    ]
    return trial


def without_faded(model: Model, faint: float) -> Model:
    """Delete each component whose energy in the known values is under `faint` times σ²."""
    trial, size = model.copy(), model.likelihood.given.weights.size
    for index in range(len(trial.ranks)):
        energies = trial.energies(index)
        kept = energies * trial.noise_precision.mean * trial.count / size > faint
        kept[energies.argmax()] = True
        if not kept.all():
            trial.prune(index, kept)
    return trial


def deletions(model: Model) -> Iterator[Model]:
    """Yield the model without the weakest component of each rank, and with its two likest ones merged."""
    for index in (index for index, rank in enumerate(model.ranks) if rank > 1):
        weakest, merger = int(model.energies(index).argmin()), _likest(model, index)
        if merger:
            yield _without(model, index, *merger)
        if not merger or merger[0] != weakest:
            yield _without(model, index, weakest)


def with_births(model: Model, allowed: Callable[[Ranks], bool], rng: np.random.Generator) -> Work[Model]:
    """Give each rank that may grow the one component that explains most of what is left."""
    trial, data = model.copy(), model.likelihood.data
    for index in range(len(model.ranks)):
        if not allowed(tuple(rank + (each == index) for each, rank in enumerate(trial.ranks))):
            continue
        residual = data.weights * (data.values - trial.mean(data.values.dtype))
        nodes, ends = [data.cast(q.entries) for q in trial.nodes], trial.ends(index)
        for node, axis in ends:
            nodes[node] = data.cast(rng.standard_normal(nodes[node].take([0], axis).shape))
        for node, _ in ends * tuned.POWER_STEPS:
            entries = trial.contract(residual, nodes, node)
            nodes[node] = entries / (np.linalg.norm(entries) or 1)
            yield
        part = trial.product(trial.exported(nodes, trial.order))
        if (explained := total(part, residual)) > 0:
            size = explained / total(part, data.weights * part)
            trial.grow(index, [nodes[node] * size ** (1 / len(ends)) for node, _ in ends])
    return trial


def _likest(model: Model, index: int) -> tuple[int, int, float] | None:
    """Return the weaker and the stronger of the two likest components, and the first's share in the second.

    None if no two are alike. Where a rank joins just two nodes, rotation keeps them orthogonal.
    """
    inner: Array = np.ones(1)
    for node, axis in model.ends(index):
        columns = np.moveaxis(model.nodes[node].mean, axis, 0).reshape(model.ranks[index], -1)
        inner = inner * (columns @ columns.T)
    energies = inner.diagonal() + 1e-300
    cosines = np.abs(inner) / np.sqrt(energies) / np.sqrt(energies[:, None]) - np.eye(len(inner))
    weak, strong = sorted(divmod(int(cosines.argmax()), len(inner)), key=lambda each: energies[each])
    return (weak, strong, inner[weak, strong] / energies[strong]) if cosines.max() > tuned.ALIKE else None


def _without(model: Model, index: int, position: int, heir: int = 0, share: float = 0) -> Model:
    """Delete one component, and add `share` of itself to the one at `heir`."""
    trial, places = model.copy(), np.arange(model.ranks[index])
    node, axis = model.ends(index)[0]
    trial.nodes[node] = trial.nodes[node].scaled(axis, np.where(places == heir, 1 + share, 1))
    trial.prune(index, places != position)
    return trial
