"""What a lesson can measure in the window, and the checks that it makes on those measures."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.metrics import psnr_and_rrse, score_held_out
from tensorstudio.data.result import Group, Result
from tensorstudio.errors import InputError
from tensorstudio.teaching.history import Frame, History
from tensorstudio.teaching.insight import Errors, errors_at, gains, parameter_count, root_mean_square


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """What is on show. A measure that does not apply to it is None."""

    history: History
    frame: Frame  # Where the timeline stands.
    estimate: Array  # The latest.
    clean: bool
    revealed: bool = True
    group: Group | None = None
    std: Array | None = None
    result: Result | None = None  # Once the run has ended.

    def errors(self, frame: Frame) -> Errors:
        """Return the RMS errors of the fit at a frame."""
        return errors_at(self.history, frame.fit, self.clean) if frame.fit else Errors(None, None, None)

    def best_held_out_error(self) -> float | None:
        """Return the least held-out error so far."""
        errors = (self.errors(frame).held_out for frame in self.history.block_frames(self.frame))
        return min((error for error in errors if error is not None), default=None)

    def rank(self, index: int) -> int | None:
        """Return the rank of one mode or bond, counted from 0."""
        return dict(enumerate(self.frame.report.ranks)).get(index)

    def lambda_spread(self, frame: Frame) -> float | None:
        """Return the highest precision at a frame over the lowest, in the rank where they differ most."""
        return max((float(each.max() / each.min()) for each in frame.report.precisions), default=None)

    def widest_lambda_spread(self) -> float | None:
        """Return the greatest of those so far."""
        return max(filter(None, map(self.lambda_spread, self.history.block_frames(self.frame))), default=None)

    def complexity(self) -> float | None:
        """Return the divergence of the posterior from the prior: the fit minus the bound."""
        report = self.frame.report
        return None if report.fit is None or report.lower_bound is None else report.fit - report.lower_bound

    def least_gain(self) -> float | None:
        """Return the smallest rise of the bound so far."""
        rises = gains(self.history.block_reports(self.frame)) if self.frame.fit else []
        return min((gain for _, gain in rises), default=None)

    def sigma(self) -> float | None:
        """Return the standard deviation of the noise, as inferred."""
        precision = self.frame.report.noise_precision
        return precision**-0.5 if precision else None

    def psnr(self, values: Array) -> float | None:
        """Return the PSNR of `values` against the clean data."""
        return psnr_and_rrse(self.history.damaged.source, values)[0] if self.clean else None

    def gap_psnr(self) -> float | None:
        """Return the PSNR of the estimate in the gaps alone."""
        damaged = self.history.damaged
        scored = self.clean and damaged.missing_share
        return score_held_out(damaged.source, self.estimate, damaged.missing).psnr if scored else None

    def gap_detail(self) -> float | None:
        """Return the size of the steps from row to row in the gaps, as a share of the clean data's."""
        damaged = self.history.damaged
        inside = damaged.missing[1:] & damaged.missing[:-1]
        if not (self.clean and inside.any()):
            return None
        found, true = (
            root_mean_square(np.diff(v, axis=0)[inside]) for v in (self.estimate, damaged.source.values)
        )
        return found / true if found is not None and true else None

    def uncertainty(self, in_gaps: bool) -> float | None:
        """Return the RMS of the predictive standard deviation, in the gaps or outside them."""
        missing = self.history.damaged.missing
        return None if self.std is None else root_mean_square(self.std[missing == in_gaps])


MEASURES: dict[str, Callable[[Outcome], float | None]] = {
    "rank": lambda o: max(o.frame.report.ranks, default=None),
    **{f"rank_{index + 1}": partial(Outcome.rank, index=index) for index in range(8)},
    "parameters": lambda o: parameter_count(o.frame.fit) if o.frame.fit else None,
    "weakest_share": lambda o: min(map(min, o.frame.report.strengths), default=None),
    "lambda_spread": lambda o: o.lambda_spread(o.frame),
    "widest_lambda_spread": Outcome.widest_lambda_spread,
    "converged": lambda o: int(bool(o.result.converged)) if o.result else None,
    "outliers": lambda o: int(np.count_nonzero(o.result.outliers)) if o.result else None,
    "iterations": lambda o: sum(not report.update for report in o.history.reports[: o.frame.count]),
    "updates": lambda o: sum(bool(report.update) for report in o.history.reports[: o.frame.count]),
    "bound": lambda o: o.frame.report.lower_bound,
    "fit": lambda o: o.frame.report.fit,
    "best_fit": lambda o: max(filter(None, (r.fit for r in o.history.block_reports(o.frame))), default=None),
    "complexity": Outcome.complexity,
    "least_gain": Outcome.least_gain,
    "sigma": Outcome.sigma,
    "true_sigma": lambda o: o.history.damaged.noise_sigma,
    "training_error": lambda o: o.errors(o.frame).training,
    "held_out_error": lambda o: o.errors(o.frame).held_out,
    "best_held_out_error": Outcome.best_held_out_error,
    "true_error": lambda o: o.errors(o.frame).true,
    "psnr": lambda o: o.psnr(o.estimate),
    "input_psnr": lambda o: o.psnr(o.history.damaged.blanked()),
    "gap_psnr": Outcome.gap_psnr,
    "gap_detail": Outcome.gap_detail,
    "gap_uncertainty": lambda o: o.uncertainty(True),
    "known_uncertainty": lambda o: o.uncertainty(False),
    "group_size": lambda o: len(o.group.corners) if o.group else None,
    "group_rank": lambda o: o.group.rank if o.group else None,
    "revealed": lambda o: int(o.revealed),
}

_SECRET = "true_sigma"  # No verdict gives its value while the truth is hidden.
_TESTS = {"==": operator.eq, "<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
_CHECK = re.compile(
    rf"(?P<measure>\w+)(?P<test>{'|'.join(_TESTS)})"
    rf"(?:(?:(?P<factor>{_NUMBER})\*)?(?P<other>[a-z]\w*)(?:@(?P<step>\d{{1,4}}))?(?=[+-]|$))?"
    rf"(?P<offset>[+-]?{_NUMBER})?"
)

Readings = Mapping[str, float | None]


@dataclass(frozen=True)
class Check:
    """A claim such as `rank == 3`, `sigma < 1.05 * true_sigma` or `psnr > psnr@2 + 1`, 2 being a step."""

    measure: str
    test: str
    factor: float
    other: str | None
    step: int | None
    offset: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a check from a lesson's text, or raise InputError."""
        found = _CHECK.fullmatch("".join(text.split()))
        if not found or not (found["other"] or found["offset"]):
            raise InputError(f"{text!r} is not a check. Write one like 'rank == 3' or 'psnr > psnr@1 + 2'.")
        for name in {found["measure"], found["other"] or "rank"} - MEASURES.keys():
            raise InputError(f"there is no measure {name!r}. Choose {', '.join(MEASURES)}.")
        factor, offset = float(found["factor"] or 1), float(found["offset"] or 0)
        step = int(found["step"]) if found["step"] else None
        return cls(found["measure"], found["test"], factor, found["other"], step, offset)

    def complaint(self, now: Readings, earlier: Mapping[int, Readings], hidden: bool = False) -> str:
        """Say what is amiss, or nothing if the claim holds. `hidden`: the truth is not to be told."""
        if self.step is not None and self.step not in earlier:
            return f"this is compared with step {self.step}, so do that step first"
        value = now[self.measure]
        other = (now if self.step is None else earlier[self.step])[self.other] if self.other else 0
        if value is None or other is None:
            return f"there is no {in_words(self.measure if value is None else self.other or '')} to check"
        limit = self.factor * other + self.offset
        if _TESTS[self.test](value, limit):
            return ""
        if hidden and _SECRET in (self.measure, self.other):
            return f"the {in_words(self.measure)} is not what it should be"
        words = {"==": "", "<=": "at most ", ">=": "at least ", "<": "below ", ">": "above "}[self.test]
        return f"the {in_words(self.measure)} is {_rounded(value)}, and should be {words}{_rounded(limit)}"

    def reference_text(self, now: Readings, earlier: Mapping[int, Readings]) -> str:
        """Name the measure that this one is compared with, and its value. Shared words are left out."""
        assert self.other
        value = (now if self.step is None else earlier[self.step])[self.other]
        own = in_words(self.measure).split()
        words = [word for word in in_words(self.other).split() if word not in own or word == "σ"]
        if self.step:
            words.append(f"step {self.step}:")
        return " ".join([*words, _rounded(value or 0)])


def account(checks: Sequence[Check], now: Readings, earlier: Mapping[int, Readings], hidden: bool) -> str:
    """List what some checks that hold have measured, each beside what it was compared with."""
    parts, untold = [], {None, "revealed", "converged", _SECRET if hidden else None}
    for name in dict.fromkeys(check.measure for check in checks if check.measure not in untold):
        compared = (check for check in checks if check.measure == name and check.other not in untold)
        references = (check.reference_text(now, earlier) for check in compared)
        others, text = ", ".join(dict.fromkeys(references)), f"{in_words(name)} {_rounded(now[name] or 0)}"
        parts.append(f"{text} ({others})" if others else text)
    return "  ·  ".join(parts)


def in_words(measure: str) -> str:
    """Return a measure's name as a student reads it: true_sigma is "true σ"."""
    for name, words in (
        ("held_out", "held-out"),
        ("psnr", "PSNR"),
        ("sigma", "σ"),
        ("lambda", "λ"),
        ("_", " "),
    ):
        measure = measure.replace(name, words)
    return re.sub(r" (\d)", lambda digit: chr(ord("₀") + int(digit[1])), measure)


def _rounded(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    if abs(value) <= 1e-7:
        return f"{value:.3g}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")
