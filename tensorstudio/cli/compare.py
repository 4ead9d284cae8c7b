"""Score methods over files, damage and seeds. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from itertools import product
from typing import Any

from tensorstudio.cli import flags
from tensorstudio.cli.destinations import make_folder
from tensorstudio.cli.terminal import DONE, FAILED, complain, drive, say, show_table
from tensorstudio.comparing.experiment import Experiment, ExperimentRunner
from tensorstudio.comparing.ledger import Ledger
from tensorstudio.comparing.summary import results_table, save_report
from tensorstudio.errors import InputError
from tensorstudio.files import as_path, check_writable, expand_wildcards
from tensorstudio.methods.table import find_method
from tensorstudio.project.exports.factors import FACTOR_FORMATS
from tensorstudio.project.work import Recipe
from tensorstudio.settings import Settings, flag_name

USAGE = "%(prog)s FILE... --methods M... [--missing P...] [--noise S...] [--seeds N] -o FOLDER [options]"


def add_arguments(parser: ArgumentParser) -> None:
    """Add the flags of `compare`."""
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="clean pictures, videos, scans or arrays")
    about = "some of those below; one may have settings of its own, as in bcpf:smooth=false:max-rank=20"
    add("--methods", nargs="+", required=True, metavar="M", help=about)
    count = flags.number(int, "The count", 1, 10_000)
    add("--seeds", type=count, default=1, metavar="N", help="run seeds 0 to N-1 (default: 1)")
    add("-o", "--output", required=True, type=as_path, metavar="FOLDER", help="for the tables and figures")
    add("--factors", nargs="?", const="npz", choices=FACTOR_FORMATS, help="keep the models' factors too")
    add("--overwrite", action="store_true", help="drop the folder's runs that are not part of this command")
    flags.add_damage(parser, several=True)
    flags.add_load_options(parser)
    flags.add_settings(parser)


def run(options: Namespace) -> int:
    """Carry out the command, and return its exit code."""
    experiment, folder = _experiment(options), options.output
    make_folder(folder)
    check_writable(folder / "results.csv", overwrite=True)
    ledger = Ledger(folder, experiment.cases(lambda error: complain(str(error))), options.overwrite)
    total = len(ledger.cases)
    runner = ExperimentRunner(experiment, ledger, drive)
    if done := total - len(runner.pending):
        say(f"{done} of {total} runs are already done.")
    for number, (case, outcome) in enumerate(runner.carry_out(), done + 1):
        results_table(ledger).save(folder / "results.csv", overwrite=True)
        if "error" in outcome:
            complain(f"{number}/{total}  {case.title}: {outcome['error']}")
        else:
            say(f"{number}/{total}  {case.title}: {outcome['psnr']:.2f} dB in {outcome['seconds']:.1f} s")
    summary = save_report(ledger)
    say("")
    show_table(summary)
    say("")
    say(f"The tables and figures are in {folder}.")
    if failures := sum(row["failed"] for row in summary.rows):
        complain(f"{failures} of {total} runs failed; results.csv gives the reasons.")
    return FAILED if failures else DONE


def _experiment(options: Namespace) -> Experiment:
    shared = flags.given_settings(options)
    recipes = [_recipe(text, shared) for text in options.methods]
    for name in shared:
        if not any(name in _settings_of(recipe.method).described() for recipe in recipes):
            raise InputError(f"None of these methods has the setting {flag_name(name)}. Leave it out.")
    levels = dict.fromkeys(product(options.missing, options.noise))
    return Experiment(
        files=expand_wildcards(options.files),
        recipes=[recipe for place, recipe in enumerate(recipes) if recipe not in recipes[:place]],
        damages=[flags.damage_plan(options, missing=missing, noise=noise) for missing, noise in levels],
        seeds=options.seeds,
        denoise=options.denoise,
        load_options=flags.load_options(options),
        factors=options.factors,
    )


def _recipe(text: str, shared: dict[str, Any]) -> Recipe:
    method, *own = text.split(":")
    settings = {name: value for name, value in shared.items() if name in _settings_of(method).described()}
    for name, _, value in (each.partition("=") for each in own):
        settings[name.replace("-", "_")] = flags.value_of(value)
    return Recipe(method=method, settings=_settings_of(method).build(method, settings).changed())


def _settings_of(method: str) -> type[Settings]:
    return find_method(method, "image").solver.settings_type
