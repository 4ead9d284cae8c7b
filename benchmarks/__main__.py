"""Usage: python -m benchmarks [FOLDER] [--suite NAME...] [--only TEXT]. Prints Markdown tables."""

import argparse
from pathlib import Path

from benchmarks.cases import CASES, RANGE, run_cases
from benchmarks.classroom import run_classroom
from benchmarks.clips import run_clips
from benchmarks.commands import run_commands
from benchmarks.comparing import run_comparing
from benchmarks.corpus import Corpus
from benchmarks.coverage import run_coverage
from benchmarks.efforts import run_efforts
from benchmarks.features import run_features
from benchmarks.holes import run_hole_coverage, run_holes
from benchmarks.jobs import run_jobs
from benchmarks.noise import run_noise
from benchmarks.papers import run_papers
from benchmarks.sizes import run_sizes
from benchmarks.tensors import run_tensors
from benchmarks.waits import run_waits


def main() -> None:
    def chosen(cases):
        return [case for case in cases if arguments.only in case.name]

    suites = {
        "peers": lambda: run_cases(chosen(CASES), corpus, not arguments.alone),
        "range": lambda: run_cases(chosen(RANGE), corpus, not arguments.alone),
        "noise": lambda: run_noise(corpus, arguments.only),
        "efforts": lambda: run_efforts(corpus, arguments.only),
        "holes": lambda: run_holes(corpus, not arguments.alone),
        "hole-coverage": lambda: run_hole_coverage(corpus),
        "clips": lambda: run_clips(corpus),
        "jobs": lambda: run_jobs(corpus, arguments.only),
        "papers": lambda: run_papers(corpus, arguments.only),
        "tensors": lambda: run_tensors(arguments.only),
        "coverage": lambda: run_coverage(corpus),
        "sizes": lambda: run_sizes(arguments.only),
        "waits": lambda: run_waits(corpus, arguments.only),
        "commands": lambda: run_commands(corpus, arguments.only),
        "features": lambda: run_features(corpus, arguments.only),
        "classroom": run_classroom,
        "comparing": run_comparing,
    }
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("folder", nargs="?", type=Path, help=Corpus.__doc__)
    parser.add_argument("--suite", nargs="+", choices=suites, default=["peers"])
    parser.add_argument("--only", default="", help="only the rows whose name holds this text")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    arguments = parser.parse_args()
    corpus = Corpus(arguments.folder)
    for suite in arguments.suite:
        suites[suite]()


if __name__ == "__main__":
    main()
