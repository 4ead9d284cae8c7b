"""Carrying out one case of a comparison, in this process or in a worker."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tensorstudio.comparing.by_files import Returned, exporter
from tensorstudio.comparing.cases import Assignment, Case
from tensorstudio.comparing.held_out import HeldOut
from tensorstudio.comparing.ledger import Ledger
from tensorstudio.comparing.measures import measures
from tensorstudio.comparing.specimens import Specimen
from tensorstudio.data.damage import Damaged, apply_damage
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.metrics import Scores, score
from tensorstudio.data.pictures import previews
from tensorstudio.data.result import Result
from tensorstudio.errors import failure_text
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import Method
from tensorstudio.numerics.threads import thread_count
from tensorstudio.numerics.work import Stream
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.work import Recipe

Outcome = dict[str, Any]

MOST_PICTURED = 12  # Files; a cohort's rows of pictures would be a figure that nobody can read.
_WARM_UP_SIDE = 16  # Values along each axis: a rule of thumb, so that the run takes no time.


class Bench:
    """Runs and scores cases, and keeps their pictures and, in the form `factors`, their factors."""

    def __init__(self, ledger: Ledger, factors: str | None = None) -> None:
        self.ledger, self._factors = ledger, factors
        self._pictured = list(dict.fromkeys(case.assignment.specimen for case in ledger.cases))[
            :MOST_PICTURED
        ]
        self._warm: set[tuple[str, str]] = set()
        self._last: tuple[Specimen, Dataset] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Bench, (self.ledger, self._factors)

    def pending(self) -> list[Case]:
        """List what is left to do. What failed or was cut short comes last, in case it does so again."""

        def is_pending(case: Case) -> bool:
            outcome, form = self.ledger.outcome(case), self._factors
            if outcome is None or "error" in outcome:
                return True
            return bool(form and outcome["has_factors"] and not self.ledger.factors_path(case, form).exists())

        return sorted(filter(is_pending, self.ledger.cases), key=lambda case: bool(self.ledger.outcome(case)))

    def carry_out(self, case: Case) -> Stream[float | Outcome]:
        """Yield the share of a case that is done as it goes, and at last its measures or its error."""
        try:
            damaged = self._damaged(case.assignment)
            method, known = self._method(case, damaged)
            run, scores = self._start(case.assignment, damaged, method, case.entrant.settings)
            try:
                yield from (float(report.progress) if report else None for report in run.steps)
            finally:
                run.stop()
            result = run.result()
            outcome = measures(result, scores(result)) | known | {"has_factors": bool(result.factorizations)}
        except Exception as error:
            outcome = {"error": failure_text(error), "traceback": getattr(error, "trace", None) or None}
        else:  # A failure to write ends the whole comparison: the next run would be lost too.
            self._keep_extras(case, damaged, result)
        yield outcome

    def forecast(self, case: Case) -> Run:
        """Return a case's run, not begun, for the sake of its cost."""
        assert case.entrant.method
        return self._start(
            case.assignment, self._damaged(case.assignment), case.entrant.method, case.entrant.settings
        )[0]

    def export(self, assignment: Assignment, folder: Path) -> None:
        """Write an assignment's input to a file."""
        deque(self._start(assignment, self._damaged(assignment), exporter(folder, assignment), {})[0], 0)

    def _damaged(self, assignment: Assignment) -> Damaged:
        if not self._last or self._last[0] is not assignment.specimen:
            self._last = assignment.specimen, assignment.specimen.read()
        return apply_damage(self._last[1], assignment.damage.steps(self._last[1], assignment.seed))

    def _method(self, case: Case, damaged: Damaged) -> tuple[Method, Outcome]:
        """Return a case's method, ready to be timed, and what is known of how it is timed."""
        entrant = case.entrant
        if not (method := entrant.method):
            method, seconds = Returned(Path(str(entrant.source)), case.assignment).read(damaged.values.shape)
            return method, {"seconds": seconds}
        # Run on a corner first, so that loading a method's code is not timed as its first run.
        if (key := (entrant.name, damaged.source.axes)) not in self._warm:
            self._warm.add(key)
            corner = damaged.cropped((slice(_WARM_UP_SIDE),) * min(3, damaged.values.ndim))
            with suppress(Exception):  # Only the real run's failures count.
                run = _recipe(case.assignment, damaged, method, entrant.settings).start(corner, method=method)
                deque(run, 0)
        return method, {"cores": thread_count()}

    def _start(
        self, assignment: Assignment, damaged: Damaged, method: Method, settings: Any
    ) -> tuple[Run, Callable[[Result], Scores]]:
        recipe = _recipe(assignment, damaged, method, settings)
        if assignment.damage.is_random:
            return recipe.start(damaged, method=method), lambda result: score(damaged.source, result.values)
        held_out = HeldOut(recipe, damaged, method)
        return held_out.run, lambda _: held_out.scores()

    def _keep_extras(self, case: Case, damaged: Damaged, result: Result) -> None:
        if case.assignment.seed == 0 and case.assignment.specimen in self._pictured:
            self.ledger.keep_previews(case, previews(damaged, result.values))
        if self._factors and result.factorizations:
            path = self.ledger.factors_path(case, self._factors)
            path.parent.mkdir(exist_ok=True)
            save_factors(path, result, overwrite=True)


def _recipe(assignment: Assignment, damaged: Damaged, method: Method, settings: Any) -> Recipe:
    denoise = assignment.damage.denoises(damaged, assignment.denoise)
    return Recipe(method=method.name, settings=settings, denoise=denoise, seed=assignment.seed)
