"""Means and paired differences of a comparison's records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorstudio.comparing.tables import Row
from tensorstudio.project.damage_plan import DamagePlan

CONFIDENCE = 0.95


class Difference(NamedTuple):
    """By how much a method's score exceeds another's on the same inputs."""

    mean: float | None
    low: float | None  # The ends of the confidence interval, if there are two units or more.
    high: float | None
    units: tuple[float, ...]  # The difference on each file or, with only one file, for each seed.


def grouped(rows: Sequence[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    """Gather the rows that agree in these keys, in their order."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def by_damage(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Gather the rows under the titles of their damage."""
    groups = grouped(rows, "missing", "noise").items()
    return {DamagePlan(missing=missing, noise=noise).title: own for (missing, noise), own in groups}


def by_name(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Gather the rows under the names of their methods."""
    return {name: own for (name,), own in grouped(rows, "name").items()}


def mean_and_sd(rows: Sequence[Row], key: str) -> tuple[float | None, float | None]:
    """Return the mean and the sample SD over the rows that have this measure."""
    values = np.array([row[key] for row in rows if row[key] is not None])
    has_sd = values.size > 1 and np.isfinite(values).all()
    return float(values.mean()) if values.size else None, float(values.std(ddof=1)) if has_sd else None


def unit_of(rows: Sequence[Row]) -> str:
    """Return the key of what counts as independent. Seeds of one file are not, beside other files."""
    return "file" if len(grouped(rows, "file")) > 1 else "seed"


def paired_difference(own: Sequence[Row], other: Sequence[Row], key: str, unit: str) -> Difference:
    """Subtract run from run on the same input, average within each unit, and take Student's t interval."""
    theirs = {(row["file"], row["seed"]): row[key] for row in other}
    units: dict[Any, list[float]] = {}
    for row in own:
        if None not in (pair := (row[key], theirs.get((row["file"], row["seed"])))):
            units.setdefault(row[unit], []).append(0.0 if pair[0] == pair[1] else pair[0] - pair[1])
    means = tuple(sum(each) / len(each) for each in units.values())
    mean = sum(means) / len(means) if means else None
    if mean is None or len(means) < 2 or not np.isfinite(mean):
        return Difference(mean, None, None, means)
    from scipy.special import stdtrit

    half = float(stdtrit(len(means) - 1, (1 + CONFIDENCE) / 2) * np.std(means, ddof=1) / len(means) ** 0.5)
    return Difference(mean, mean - half, mean + half, means)
