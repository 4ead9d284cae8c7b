"""The one variational loop: sweep, regauge, prune, test, and at convergence look for a way on."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tensorstudio.models import moves, tuned
from tensorstudio.models.full_gaussian import FullGaussian
from tensorstudio.models.gauge import can_rotate, rotate
from tensorstudio.models.model import Model


class Update(NamedTuple):
    """What has just changed. One with no name closes an iteration."""

    name: str | None
    mode: int | None = None


Updates = Iterator[Update | None]
Attempt = Generator[Update | None, None, bool]  # It returns whether the model was changed.


@dataclass(frozen=True)
class Plan:
    """How far a fit is taken."""

    iterations: int
    thorough: bool  # Look for the exact ranks, as opposed to a good estimate soon.
    tolerance: float | None = None  # It has converged when an iteration gains less for each known value.
    may_grow_to: Callable[[moves.Ranks], bool] = lambda ranks: False
    affords_covariances: Callable[[moves.Ranks], bool] = lambda ranks: False
    seed: int = 0


class Inference:
    """Raises the bound of `model`. Iterating gives each update once made, and None as a chance to stop.

    Once it has stopped at the plan's limit, it can be given a longer plan and iterated again.
    """

    def __init__(self, model: Model, plan: Plan) -> None:
        self.model, self.plan = model, plan
        self.iteration, self.converged = 0, False
        data, thorough = model.likelihood.given, plan.thorough
        self._steps = tuned.THOROUGH_STEPS if thorough else tuned.QUICK_STEPS
        self._faint = tuned.THOROUGH_FAINT if thorough else tuned.QUICK_FAINT
        default = tuned.THOROUGH_TOLERANCE if thorough else tuned.QUICK_TOLERANCE
        self._tolerance = data.count * (default if plan.tolerance is None else plan.tolerance)
        self._highest = 1 / max(data.variance / tuned.LAST_NOISE_CAP, data.least_variance)
        gradual = thorough and not data.given_variance
        self._cap = min(tuned.FIRST_NOISE_CAP / data.variance, self._highest) if gradual else self._highest
        self._bound, self._gain = -np.inf, np.inf
        self._momentum, self._swept = tuned.FIRST_MOMENTUM, model.copy()
        self._weighed_at = 0
        self._searched, self._trial_sweeps = False, 0

    @property
    def finished(self) -> bool:
        """True once it has converged, or has reached the limit."""
        return self.converged or self.iteration >= self.plan.iterations

    def __iter__(self) -> Updates:
        while not self.finished:
            yield from self._iterate()
            gain, settled = self._gain / self.model.count, self._gain < self._tolerance
            # While much is unexplained, the misfit says nothing of the noise.
            is_due = (
                gain < tuned.WEIGHING_GAIN and self.iteration >= tuned.WEIGHING_BACKOFF * self._weighed_at
            )
            if (settled or is_due) and not self.model.likelihood.weights:
                self._weighed_at = self.iteration
                settled &= not (yield from self._reweigh(weigh=True))
            # A fit that crawls may be held up by a surplus component, so it is searched early too.
            if settled or (self.plan.thorough and not self._searched and gain < tuned.SEARCH_GAIN):
                moved = yield from self._search()
                self._searched, self.converged = not moved, settled and not moved
            self._bound = self.model.lower_bound()
            self.iteration += 1
            yield Update(None)

    def _iterate(self) -> Updates:
        if self.plan.affords_covariances(self.model.ranks):  # A wider family, so the bound can only rise.
            self.model.options = replace(self.model.options, full=True)
        yield from self._sweep()
        if self.model.options.ard:
            yield from self._regauge()
            yield from self._prune()
        if self.plan.thorough:
            yield from self._extrapolate()
        bound = self.model.lower_bound()
        self._gain, self._bound = bound - self._bound, bound

    def _sweep(self) -> Updates:
        model = self.model
        if model.has_core:
            yield from model.update_node(model.order, self._steps)
            yield Update("core")
        for mode in range(model.order):
            yield from model.update_node(mode, self._steps)
            yield Update("factor", mode)
        if model.options.ard:
            model.update_spectra()
            for index in range(len(model.ranks)):
                model.update_precision(index)
                yield Update("lambda", index if len(model.ranks) > 1 else None)
            if model.has_core:
                model.update_core_precision()
                yield Update("beta")
        yield from self._reweigh(weigh=bool(model.likelihood.weights))
        if not self.model.likelihood.given.given_variance:
            self.model.update_noise(self._cap)
            yield Update("tau")

    def _reweigh(self, weigh: bool) -> Attempt:
        """Update the likelihood's offsets and, if `weigh`, its weights. Return True if it then has weights.

        τ is updated with them, since they change what it means.
        """
        before = self.model.likelihood
        # Under the cap, weights over 1 would only be a way round it.
        weigh = weigh and before.may_weigh and not self._is_capped
        if weigh or before.offsets is not None:
            trial = self.model.copy()
            trial.update_likelihood(weigh)
            if before.weights or trial.likelihood.weights or before.offsets is not None:
                trial.update_noise(self._cap)
                yield Update("weights") if self._accept(trial) else None
        return bool(self.model.likelihood.weights)

    @property
    def _is_capped(self) -> bool:
        return self.model.noise_precision.mean.item() > 0.999 * self._cap

    def _regauge(self) -> Updates:
        """Jump along the directions that change no prediction, where sweeps only crawl."""
        before, indices = self.model, range(len(self.model.ranks))
        trial = self.model.copy()
        for index in indices:
            trial.balance(index)
        self._accept(trial)
        free = [index for index in indices if can_rotate(self.model, index)]
        if free and (self.plan.thorough or self.model.options.full):
            trial = self.model.copy()
            for index in free:
                rotate(trial, index)
            stale = [node for node, q in enumerate(trial.nodes) if not isinstance(q, FullGaussian)]
            yield from self._settle(trial, stale)
            self._accept(trial)
        if self.model is not before:
            yield Update("gauge")

    def _prune(self) -> Updates:
        trial = moves.without_faded(self.model, self._faint)
        if trial.ranks != self.model.ranks:
            yield from self._settle(trial, [0])
            if self._accept(trial):
                yield Update("prune")

    def _extrapolate(self) -> Updates:
        """Where components overlap, the sweeps zigzag down a long valley. Momentum carries them along it."""
        before, self._swept = self._swept, self.model.copy()
        if before.ranks != self.model.ranks or self._gain == np.inf:
            return
        trial = moves.extrapolated(self.model, before, self._momentum)
        yield from self._settle(trial, [0], self._steps)
        if self._accept(trial):
            self._momentum = min(self._momentum * tuned.MOMENTUM_RISE, tuned.MOST_MOMENTUM)
            yield Update("extrapolate")
        else:
            self._momentum /= tuned.MOMENTUM_FALL

    def _search(self) -> Attempt:
        """Look for a way on: with a component fewer, a higher cap on τ, or components more."""
        may_change = self.plan.thorough and self.model.options.ard
        for trial in moves.deletions(self.model) if may_change else ():
            if (yield from self._race(trial, "prune")):
                return True
        if self._cap < self._highest and self._is_capped:
            self._cap = self._highest
            self.model.update_noise(self._cap)
            yield Update("tau")
            return True
        if not may_change:
            return False
        rng = np.random.default_rng([self.plan.seed, self.iteration])
        before = self.model
        for _ in range(tuned.BIRTHS):
            trial = yield from moves.with_births(self.model, self.plan.may_grow_to, rng)
            if trial.ranks == self.model.ranks or not (yield from self._race(trial, "birth")):
                break
        return self.model is not before

    def _race(self, trial: Model, name: str) -> Attempt:
        """Iterate a changed model, and take it if it gets ahead of where this one would be by then."""
        rival = Inference(trial, self.plan)
        rival._cap, incumbent = self._cap, self.model.lower_bound()
        for sweeps in range(1, tuned.TRIAL_SWEEPS + 1):
            if self._trial_sweeps > tuned.FAILED_SWEEPS + tuned.FAILED_SWEEPS_AN_ITERATION * self.iteration:
                break
            self._trial_sweeps += 1
            yield from (None for _ in rival._iterate())
            behind = incumbent + sweeps * self._gain - rival._bound
            if rival.model.ranks == self.model.ranks and behind > -1:
                break  # It has undone the change.
            if behind < 0:
                self.model, self._swept = rival.model, rival._swept
                self._trial_sweeps -= sweeps  # Only failures are rationed.
                yield Update(name)
                return True
            if sweeps > 2 and behind > (rival._gain - self._gain) * (tuned.TRIAL_SWEEPS - sweeps):
                break
        return False

    def _settle(self, trial: Model, nodes: Iterable[int], steps: int = 0) -> Iterator[None]:
        """Bring a changed model's variances, error and precisions up to date."""
        for node in nodes:
            yield from trial.update_node(node, steps)
        if trial.options.ard:
            for index in range(len(trial.ranks)):
                trial.update_precision(index)
            if trial.has_core:
                trial.update_core_precision()
        trial.update_noise(self._cap)

    def _accept(self, trial: Model) -> bool:
        if better := trial.lower_bound() >= self.model.lower_bound():
            self.model = trial
        return better
