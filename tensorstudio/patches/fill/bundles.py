"""Group the volumes of a series into bundles that are filled together, or predict one from the others."""

from dataclasses import dataclass, field

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.pyramid import Level
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.patches.fill import tuned
from tensorstudio.patches.fill.gaps import SAMPLES, some_places

_ROUNDING = 1e-5  # Directions weaker than this share of the strongest are not fitted.


@dataclass(frozen=True, eq=False)
class Bundle:
    """Channels that are modelled jointly. A lone volume may have a trend: a regression on other volumes."""

    own: tuple[int, ...]
    predictors: tuple[int, ...] = ()
    weights: Array = field(default_factory=lambda: np.zeros(0))

    def trend(self, values: Array) -> Array | float:
        """Return what the other volumes of a stack predict of the own one, or 0."""
        return values[..., self.predictors] @ self.weights.astype(values.dtype) if self.predictors else 0

    def of(self, values: Array, known: Array) -> Level:
        """Return what is to be filled: the own channels of a stack, less their trend."""
        if self.own == tuple(range(values.shape[3])):
            return Level(values, known)
        own, seen = values[..., self.own], known[..., self.own]
        if self.predictors:
            own[..., 0] -= self.trend(values)
            seen[..., 0] &= known[..., self.predictors].all(-1)
        return Level(own, seen)


def bundles(values: Array, known: Array, usable: Array) -> list[Bundle]:
    """Bundle the `usable` volumes of a series that have gaps: alone with a trend, or else with their like."""
    places = some_places(known)
    likeness = _correlations(values[places].astype(np.float64), known[places].astype(np.float64))
    np.fill_diagonal(likeness, np.inf)
    left, found = usable & ~known.all((0, 1, 2)), []
    while left.any():
        checkpoint()
        first = int(left.argmax())
        nearest = [each for each in np.argsort(-likeness[first], kind="stable").tolist() if usable[each]]
        bundle = _with_trend(values, known, first, nearest[1:])
        found.append(bundle or Bundle(tuple(each for each in nearest if left[each])[: tuned.BUNDLE_VOLUMES]))
        left[list(found[-1].own)] = False
    return found


def _with_trend(values: Array, known: Array, own: int, others: list[int]) -> Bundle | None:
    """Regress a volume, around its gaps, on the others that are known in them, if many are."""
    gaps, rng = np.nonzero(~known[..., own]), np.random.default_rng(0)
    whole = known[gaps].min(0)
    candidates = [each for each in others if whole[each]]
    if 2 * len(candidates) < max(len(others), 1):
        return None
    reach = tuned.TREND_REACH
    near = rng.choice(np.transpose(gaps), SAMPLES) + rng.integers(-reach, reach + 1, (SAMPLES, 3))
    places = tuple(np.unique(near.clip(0, np.subtract(known.shape[:3], 1)), axis=0).T)
    # Each further predictor's own gaps leave fewer places to fit on.
    shared = np.logical_and.accumulate(known[places][:, [own, *candidates]], 1)
    counts = shared.sum(0)
    enough = (2 * counts >= counts[0]) & (counts >= tuned.PLACES_A_PREDICTOR * np.arange(len(counts)))
    if not (predictors := candidates[: np.count_nonzero(enough[1:])]):
        return None
    samples = values[places][shared[:, len(predictors)]][:, [own, *predictors]].astype(np.float64)
    samples -= samples.mean(0)
    weights = np.linalg.lstsq(samples[:, 1:], samples[:, 0], rcond=_ROUNDING)[0]
    return Bundle((own,), tuple(predictors), weights)


def _correlations(values: Array, known: Array) -> Array:
    """Return the columns' correlations, each pair over the rows where both are known."""
    centred = (values - values.sum(0) / known.sum(0).clip(1)) * known
    energies = np.square(centred).T @ known
    norms = np.sqrt(energies * energies.T)
    return np.divide(centred.T @ centred, norms, out=np.zeros_like(norms), where=norms > 0)
