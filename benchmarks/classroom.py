"""How long a class waits for each lesson's scenes, and what keeping a run's history costs."""

from contextlib import nullcontext
from statistics import median
from unittest.mock import patch

from benchmarks.measure import print_header, print_row
from benchmarks.waits import watched_window
from tensorstudio.gui.state.inference import ActiveRun
from tensorstudio.project.samples import SAMPLES
from tensorstudio.teaching.history import History
from tensorstudio.teaching.lessons import bundled_lessons

_REPEATS = 5


def _seconds(watcher, act, until=None):
    watcher.time("", act, until)
    return watcher.rows.pop()[0]


def _slowest_scene(watcher, path):
    """Return the longest wait from "Do it for me" to the checked outcome, and that step's number."""
    tutor, waits = watcher.window.teaching.tutor, []
    _seconds(watcher, lambda: tutor.open(path))
    for number, step in enumerate(tutor.lesson.steps, 1):
        tutor.go_to(number)
        while step.action == "update" and not tutor.passed:
            waits.append((_seconds(watcher, tutor.perform), number))
        if not tutor.passed:
            waits.append((_seconds(watcher, tutor.perform, lambda: _judged(tutor)), number))
            assert tutor.passed, f"{path.name}, step {number}: {tutor.card.notice.text()}"
    return max(waits)


def _judged(tutor):
    return tutor.passed or tutor.card.notice.isVisible()


def _run(watcher, method, history):
    """Without a history only the reports are kept, and the solver's factors are not even fetched."""

    def report_only(live, _, report):
        live.news.append((report, None))

    with (
        nullcontext() if history else patch.object(ActiveRun, "_record", report_only),
        nullcontext() if history else patch.object(History, "record_picture"),
    ):
        seconds = _seconds(watcher, lambda: watcher.start(method))
    assert bool(watcher.window.shown.frames) == history
    return seconds


def _with_and_without(watcher, method):
    """Take turns, after a run that warms up, so that a drift in the machine's speed falls on both."""
    _run(watcher, method, True)
    pairs = [[_run(watcher, method, history) for history in (True, False)] for _ in range(_REPEATS)]
    return [median(times) for times in zip(*pairs, strict=True)]


def run_classroom() -> None:
    with watched_window() as (watcher, _):
        # The lessons come first, so that they wait for imports as a class would.
        scenes = {title: _slowest_scene(watcher, path) for path, title in bundled_lessons().items()}
        watcher.window.teaching.inside_action.setChecked(False)
        _seconds(watcher, lambda: watcher.window.opening.open_sample(next(iter(SAMPLES))))
        runs = {method: _with_and_without(watcher, method) for method in ("bcpf", "btc", "btrd", "nonlocal")}
    print_header("Lesson", "Slowest step", "Wait, s (target: 3)")
    for title, (seconds, number) in scenes.items():
        print_row(title, number, f"{seconds:.2f}")
    print_header("Run on the first sample", "With history, s", "Without, s", "Slower by (target: under 10%)")
    for method, (kept, bare) in runs.items():
        print_row(f"`{method}`", f"{kept:.2f}", f"{bare:.2f}", f"{kept / bare - 1:+.0%}")
