"""Score methods over files, damage and seeds. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from inspect import signature

from tensorstudio.cli import flags, interruption
from tensorstudio.cli.terminal import DONE, FAILED, complain, say, show_table, show_trace
from tensorstudio.comparing.experiment import JOBS, SEEDS, compare
from tensorstudio.comparing.measures import score_text, scores_for
from tensorstudio.comparing.statistics import by_damage
from tensorstudio.comparing.tables import Row
from tensorstudio.errors import InputError
from tensorstudio.files import as_path
from tensorstudio.project.exports.factors import FACTOR_FORMATS
from tensorstudio.settings import value_of

USAGE = "%(prog)s FILE... --methods M... [--missing P...] [--noise S...] [--seeds N] -o FOLDER [options]"
# The flags that are keywords of `compare` as they stand.
_PASSED: tuple[str, ...] = ("missing", "noise", "seeds", "pattern", "noise_kind", "mark_outliers", "denoise")
_PASSED += ("overwrite", "factors", "baseline", "inset", "export_inputs", "jobs")


def add_arguments(parser: ArgumentParser) -> None:
    """Add the flags of `compare`."""
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="clean pictures, videos, scans or arrays")
    about = (
        "some of those below, or FOLDER/ for results made elsewhere; one may have a name for the tables "
        "and settings of its own, as in Plain=bcpf:published=true:max-rank=20"
    )
    add("--methods", nargs="+", default=[], metavar="M", help=about)
    count = flags.number(int, "The count", SEEDS.minimum, SEEDS.maximum)
    add("--seeds", type=count, default=1, metavar="N", help="run seeds 0 to N-1 (default: 1)")
    add("-o", "--output", type=as_path, metavar="FOLDER", help="for the tables and figures")
    add("--baseline", metavar="NAME", help="the method that differences are taken from (default: the first)")
    about = "enlarge a part of each picture: the most detailed, or that at these shares of its size"
    add("--inset", nargs="?", const=True, type=value_of, metavar="X,Y[,SIDE]", help=about)
    about = "write each damaged input as a MAT file, for methods that run elsewhere"
    add("--export-inputs", type=as_path, metavar="FOLDER", help=about)
    about = "runs at once, each on one core; 1 makes them in turn (default: whichever is faster)"
    add("--jobs", type=flags.number(int, "The count", JOBS.minimum, JOBS.maximum), metavar="N", help=about)
    add("--factors", nargs="?", const="npz", choices=FACTOR_FORMATS, help="keep the models' factors too")
    add("--overwrite", action="store_true", help="drop the folder's runs that are not part of this command")
    flags.add_damage(parser, several=True)
    flags.add_load_options(parser)
    flags.add_settings(parser, reserved=signature(compare).parameters)


def run(options: Namespace) -> int:
    """Carry out the command, and return its exit code."""
    if options.methods and not options.output:
        raise InputError("There is no folder for the tables and figures. Give one with -o.")
    lines = _Lines()
    runs = compare(
        options.files,
        options.methods,
        load_options=flags.load_options(options),
        folder=options.output,
        progress=True,
        on_record=lines.tell,
        on_progress=lambda _: interruption.check(),
        **{name: getattr(options, name) for name in _PASSED},
        **flags.given_settings(options),
    )
    if options.export_inputs:
        say(f"The damaged inputs are in {options.export_inputs}.")
    if not runs:
        return DONE
    if not lines.count:
        say(f"{len(runs)} of {len(runs)} runs are already done.")
    for table in (runs.table(scores_for(runs)[0].key, "seconds"), runs.differences()):
        if table.rows:
            say("")
            show_table(table)
    say("")
    say(f"The tables and figures are in {options.output}.")
    if runs.failures:
        complain(f"{len(runs.failures)} of {len(runs)} runs failed; results.csv gives the reasons.")
    return FAILED if runs.failures else DONE


class _Lines:
    """Prints a line as each run ends, and each traceback once."""

    def __init__(self) -> None:
        self.count = 0
        self._traces = {None}

    def tell(self, row: Row, done: int, total: int) -> None:
        if not self.count and done > 1:
            say(f"{done - 1} of {total} runs were already done.")
        self.count += 1
        (damage,) = by_damage([row])
        name = row["name"] if row["variant"] in row["name"] else f"{row['name']} ({row['variant']})"
        title = f"{done}/{total}  {row['file']}, {damage}, seed {row['seed']}, {name}"
        if row["traceback"] not in self._traces:
            self._traces.add(row["traceback"])
            show_trace(row["traceback"])
        if row["error"]:
            complain(f"{title}: {row['error']}")
            return
        time = "" if row["seconds"] is None else f" in {row['seconds']:.1f} s"
        unsettled = ", not converged" * (row["converged"] is False)
        limited = f", rank {row['ranks']} is at its limit" if row["rank_at_limit"] else ""
        say(f"{title}: {score_text(row)}{time}{unsettled}{limited}")
