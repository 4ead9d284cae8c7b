"""The one variational loop: sweep, regauge, prune, test."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensorstudio.models import tuned
from tensorstudio.models.model import Model
from tensorstudio.models.regression import Observations


class Update(NamedTuple):
    """What has just changed. One with no name closes an iteration."""

    name: str | None
    mode: int | None = None


@dataclass(frozen=True)
class Plan:
    """How far a fit is taken."""

    iterations: int
    thorough: bool  # Look for the exact ranks, as opposed to a good estimate soon.


class Inference:
    """Raises the bound of `model`. Iterating gives each update once made, and None as a chance to stop."""

    def __init__(self, model: Model, data: Observations, plan: Plan) -> None:
        self.model, self.data, self.plan = model, data, plan
        self._steps = tuned.THOROUGH_STEPS if plan.thorough else tuned.QUICK_STEPS
        self._faint = tuned.THOROUGH_FAINT if plan.thorough else tuned.QUICK_FAINT
        self._highest = 1 / max(data.variance / tuned.LAST_NOISE_CAP, data.least_variance)
        gradual = plan.thorough and not data.given_variance
        self._cap = min(tuned.FIRST_NOISE_CAP / data.variance, self._highest) if gradual else self._highest
        self.finished = False

    def __iter__(self) -> Iterator[Update | None]:
        bound = -np.inf
        for left in reversed(range(self.plan.iterations)):
            yield from self._sweep(self.model)
            if self.model.ard:
                yield from self._regauge()
                yield from self._prune()
            gain = self.model.lower_bound() - bound
            done = gain < tuned.TOLERANCE * self.data.count and not (yield from self._escape())
            bound = self.model.lower_bound()
            self.finished = done or not left
            yield Update(None)
            if done:
                return

    def _sweep(self, model: Model) -> Iterator[Update | None]:
        if model.has_core:
            yield from model.update_node(model.order, self.data, self._steps)
            yield Update("core")
        for mode in range(model.order):
            yield from model.update_node(mode, self.data, self._steps)
            yield Update("factor", mode)
        if model.ard:
            model.update_spectra()
            for index in range(len(model.ranks)):
                model.update_precision(index)
                yield Update("lambda", index if len(model.ranks) > 1 else None)
            if model.has_core:
                model.update_core_precision()
                yield Update("beta")
        if not self.data.given_variance:
            model.update_noise(self._cap)
            yield Update("tau")

    def _regauge(self) -> Iterator[Update | None]:
        """Jump along the directions that change no prediction, where sweeps only crawl."""
        before, indices = self.model, range(len(self.model.ranks))
        trial = self.model.copy()
        for index in indices:
            trial.balance(index)
        self._accept(trial)
        if self.plan.thorough and (free := list(filter(self.model.can_rotate, indices))):
            trial = self.model.copy()
            for index in free:
                trial.rotate(index)
            yield from self._settle(trial, range(len(trial.nodes)))
            self._accept(trial)
        if self.model is not before:
            yield Update("gauge")

    def _prune(self) -> Iterator[Update | None]:
        """Delete the components that have faded, if the bound agrees."""
        trial = self.model.copy()
        for index in range(len(trial.ranks)):
            energies = trial.energies(index)
            kept = energies * trial.noise_precision.mean * trial.count / self.data.weights.size > self._faint
            kept[energies.argmax()] = True
            if not kept.all():
                trial.prune(index, kept)
        if trial.ranks != self.model.ranks:
            yield from self._settle(trial, range(1))
            if self._accept(trial):
                yield Update("prune")

    def _escape(self) -> Generator[Update | None, None, bool]:
        """At convergence, look for a way on: without a weak component, or with a higher cap on τ."""
        if self.plan.thorough and self.model.ard:
            for index in [index for index, rank in enumerate(self.model.ranks) if rank > 1]:
                trial = self.model.copy()
                trial.prune(index, np.arange(trial.ranks[index]) != trial.energies(index).argmin())
                for _ in range(tuned.TRIAL_SWEEPS):
                    yield from (None for _ in self._sweep(trial))
                    if self._accept(trial):
                        yield Update("prune")
                        return True
        if capped := self._cap < self._highest and self.model.noise_precision.mean.item() > 0.999 * self._cap:
            self._cap = self._highest
            self.model.update_noise(self._cap)
            yield Update("tau")
        return capped

    def _settle(self, trial: Model, nodes: range) -> Iterator[None]:
        """Bring a changed model's variances, error and precisions up to date."""
        for node in nodes:
            yield from trial.update_node(node, self.data, steps=0)
        for index in range(len(trial.ranks)):
            trial.update_precision(index)
        if trial.has_core:
            trial.update_core_precision()
        trial.update_noise(self._cap)

    def _accept(self, trial: Model) -> bool:
        if better := trial.lower_bound() >= self.model.lower_bound():
            self.model = trial
        return better
