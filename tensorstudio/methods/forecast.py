"""What a run will cost, and what would cost less."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tensorstudio.errors import InputError, TooLargeError
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Cost, Solver, Watch
from tensorstudio.methods.table import METHODS, Ability, Method

_SURELY_FITS = 256 << 20  # Bytes.
_RESULT_COPIES, _MASK_BYTES = 3, 8  # Measured: of the data, and for each value, as for a scan's background.
_SLACK = 64 << 20  # What the threads' allocators hold on to, and libraries yet to load. Up to half was seen.


@dataclass(frozen=True)
class Alternative:
    """A method and settings that could do the job, with their cost."""

    method: Method
    settings: Mapping[str, Any]
    cost: Cost

    @property
    def title(self) -> str:
        """The method's title, with the settings' values."""
        return self.method.title + "".join(f" ({value})" for value in self.settings.values())


def alternatives(problem: Problem) -> Iterator[Alternative]:
    """Yield each method that can do the job, at its quickest. A baseline counts only if it takes one pass."""
    needed = Ability.DENOISE if problem.denoise else Ability(0)
    if problem.has_gaps:
        needed |= Ability.FILL
    for method in METHODS.values():
        is_quick = not (method.can(Ability.ITERATE) or method.can(Ability.GROUPS))
        if method.can(needed) and (method.can(Ability.STD) or is_quick):
            kind = method.solver.settings_type
            settings = {"effort": "fast"} if "effort" in kind.described() else {}
            with suppress(InputError):
                yield Alternative(
                    method, settings, forecast(method.solver(problem, kind(**settings), Watch()))
                )


def forecast(solver: Solver[Any]) -> Cost:
    """Return the cost of a whole run: the solver's, and that of making a result of its estimate."""
    own, values = solver.cost(), solver.problem.values
    return Cost(own.seconds, own.bytes + _SLACK + _RESULT_COPIES * values.nbytes + _MASK_BYTES * values.size)


def check_memory(solver: Solver[Any], title: str) -> None:
    """Refuse a run that would not fit, naming what would."""
    needed = forecast(solver).bytes
    if needed <= _SURELY_FITS or needed <= (free := _free_memory()):
        return
    fitting = [each.method.name for each in alternatives(solver.problem) if each.cost.bytes <= free]
    others = f" These methods would fit: {', '.join(fitting)}." if fitting else ""
    raise TooLargeError(
        f"{title} would need about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
        f"Restore a part of the data, or lower its settings.{others}"
    )


def _free_memory() -> int:
    import psutil

    return psutil.virtual_memory().available
