"""`compare`: data by methods by damage by seeds. Python, the command and the window all come here."""

import shutil
import tempfile
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

from tensorstudio.comparing.bench import Bench
from tensorstudio.comparing.by_files import Returned
from tensorstudio.comparing.cases import Assignment, Case
from tensorstudio.comparing.comparison import Comparison, results_table
from tensorstudio.comparing.entrants import Entrant, entrants_of
from tensorstudio.comparing.inset import InsetLike, checked_inset
from tensorstudio.comparing.ledger import Ledger
from tensorstudio.comparing.paper import chosen_baseline
from tensorstudio.comparing.specimens import specimens_of
from tensorstudio.comparing.tables import Row
from tensorstudio.comparing.workers import carry_out, staffing_for
from tensorstudio.data.dataset import Kind
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path, check_writable
from tensorstudio.progress import progress_bar
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.exports.factors import FACTOR_FORMATS
from tensorstudio.settings import Setting

SEEDS = Setting(int, 1, "Seeds", "Each method runs with seeds 0 to N-1.", minimum=1, maximum=10_000)
JOBS = Setting(int, None, "Jobs", "Runs at once, each on one core.", minimum=1, maximum=256)
_DENOISE = Setting(bool, None, "Denoise", "")
_FACTORS = Setting(str, None, "Factors", "", choices=tuple(FACTOR_FORMATS))


def compare(
    data: Any,
    methods: Any = (),
    *,
    missing: float | Iterable[float] = 0.0,
    noise: float | Iterable[float] = 0.0,
    seeds: int = 1,
    pattern: str = DamagePlan.pattern,
    noise_kind: str = DamagePlan.noise_kind,
    mark_outliers: bool = False,
    denoise: bool | None = None,
    kind: Kind | None = None,
    load_options: Mapping[str, Any] | None = None,
    folder: PathLike | None = None,
    overwrite: bool = False,
    factors: str | None = None,
    baseline: str | None = None,
    inset: InsetLike = None,
    export_inputs: PathLike | None = None,
    jobs: int | None = None,
    progress: bool = False,
    on_record: Callable[[Row, int, int], object] | None = None,
    on_progress: Callable[[float], object] | None = None,
    **settings: Any,
) -> Comparison:
    """Run every method on every dataset, with every pair of `missing` and `noise` and every seed.

    Parameters
    ----------
    data : array, Dataset or path; or a list of them, or a dict of them by name
        The clean data. With no damage, methods are scored on known values that are held out.
    methods : list, or dict by the names for the tables
        Each is a method as for `restore`; a pair of one and its settings, such as
        ``("bcpf", {"published": True})``; or the `Path` of a folder of results that were made elsewhere.
    missing, noise : float or list of float
        The share of values to drop, and the level of noise to add as a share of the value range.
    seeds : int
        Seeds 0 to `seeds` - 1 are run. A seed fixes the damage and the method alike.
    pattern, noise_kind, mark_outliers
        As for `RandomGaps`, `RandomNoise` and `MarkOutliers`.
    denoise : bool, optional
        As for `restore`. By default noise is removed where it was added.
    kind : {"tensor", "image", "video", "volume"}, optional
        What the arrays are. By default a bare array is a plain tensor.
    load_options : dict, optional
        Keywords of `load`, for the files.
    folder : path, optional
        Keeps each run, the tables and the figures. Calling again makes only the runs that are not there.
    overwrite : bool
        Drop the folder's runs that this call would not make, and do not refuse it.
    factors : {"npz", "mat"}, optional
        Keep the models' factors in the folder too.
    baseline, inset
        For the tables and figures: see `Comparison.differences` and `Comparison.pictures`.
    export_inputs : path, optional
        A folder for each damaged input as a MAT file, for methods that run elsewhere.
    jobs : int, optional
        Make this many runs at once, each on one core. With 1, all are made in turn in this very process.
        By default, whichever is forecast to be faster.
    progress : bool
        Show a progress bar, in a notebook or a terminal.
    on_record : callable, optional
        Called as each run ends, with its record, the count of runs done, and the count of all.
    on_progress : callable, optional
        Called often with the share that is done. An error that it raises ends the comparison.
    **settings
        Each applies to the methods that have it.

    Returns
    -------
    Comparison
        A record for each run. One that failed has its `error`, and does not stop the others.

    Raises
    ------
    InputError
        If an argument is wrong, or the folder holds a different comparison.

    Examples
    --------
    >>> def mean(values, observed):
    ...     return np.full(values.shape, values[observed].mean())
    >>> cat = ts.Dataset(ts.sample("cat").values[::8, ::8], "image")
    >>> runs = ts.compare([cat], [mean, "biharmonic"], missing=[0.5, 0.7], jobs=1)
    >>> len(runs), runs[0]["name"], runs[0]["psnr"] < runs[1]["psnr"]
    (4, 'mean', True)
    """
    seeds, jobs = SEEDS.checked("seeds", seeds), JOBS.checked("jobs", jobs)
    denoise, inset = _DENOISE.checked("denoise", denoise), checked_inset(inset)
    if _FACTORS.checked("factors", factors) and folder is None:
        raise InputError("factors are kept in the folder, and none is given. Give a folder too.")
    kinds: Any = {"pattern": pattern, "noise_kind": noise_kind, "mark_outliers": mark_outliers}
    amounts = product(_amounts("missing", missing), _amounts("noise", noise))
    damages = dict.fromkeys(DamagePlan(missing=share, noise=level, **kinds) for share, level in amounts)
    specimens = specimens_of(data, {**(load_options or {}), **({"kind": kind} if kind else {})})
    entrants = entrants_of(methods, settings, {each.kind for each in specimens if each.digest})
    if not (entrants or export_inputs):
        raise InputError("There are no methods to compare. Give some, such as bcpf.")
    baseline = baseline and chosen_baseline(baseline, {each.name: each.short_name for each in entrants})
    assignments = [
        Assignment(one, damage, seed, denoise)
        for one, damage, seed in product(specimens, damages, range(seeds))
    ]
    cases = [
        Case(assignment, each, _code(assignment, each)) for assignment, each in product(assignments, entrants)
    ]

    kept = _made(folder) if folder is not None and cases else None
    home = kept or Path(tempfile.mkdtemp(prefix="tensorstudio-"))
    bench = Bench(Ledger(home, cases, overwrite), factors)
    comparison = Comparison([], home, baseline, inset)
    if not kept:
        weakref.finalize(comparison, shutil.rmtree, home, ignore_errors=True)
    for assignment in assignments if export_inputs else ():
        bench.export(assignment, _made(export_inputs or ""))
    with progress_bar(f"Comparing: {len(cases)} runs", progress) as advance:
        _run(bench, jobs, kept, on_record, [advance, *filter(None, [on_progress])])
    comparison.records = bench.ledger.rows()
    if kept:
        comparison.save(kept, overwrite=True)
    if (failed := comparison.failures) and not on_record:
        first = f"{failed[0]['name']} on {failed[0]['file']}: {failed[0]['error']}"
        warnings.warn(f"{len(failed)} of {len(cases)} runs failed. The first is {first}", stacklevel=2)
    return comparison


def _run(
    bench: Bench,
    jobs: int | None,
    folder: Path | None,
    on_record: Callable[[Row, int, int], object] | None,
    followers: Sequence[Callable[[float], object]],
) -> None:
    ledger, pending = bench.ledger, bench.pending()
    total = len(ledger.cases)
    done, share = total - len(pending), 0.0
    with closing(carry_out(bench, pending, staffing_for(bench, pending, jobs))) as steps:
        for news in steps:
            if isinstance(news, Case):
                done, share = done + 1, 0.0
                if folder:
                    results_table(ledger.rows()).save(folder / "results.csv", overwrite=True)
                if on_record:
                    on_record(ledger.row(news), done, total)
            elif news:
                share = news
            for follow in followers:
                follow((done + share) / total)


def _amounts(name: str, given: Any) -> list[Any]:
    amounts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not amounts:
        raise InputError(f"{name} is empty. Give a number, or several.")
    return amounts


def _code(assignment: Assignment, entrant: Entrant) -> str:
    return entrant.code if entrant.method else Returned(Path(str(entrant.source)), assignment).digest()


def _made(folder: PathLike) -> Path:
    path = as_path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. Choose another.") from error
    check_writable(path / "results.csv", overwrite=True)
    return path
