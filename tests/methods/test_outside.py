"""A user's own function as a method."""

import sys
import threading
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.cli import main
from tensorstudio.errors import MethodError, NotLoadedError
from tensorstudio.methods.outside import loading
from tensorstudio.methods.outside.fingerprint import fingerprint
from tensorstudio.methods.table import LOADED
from tensorstudio.project.exports.reproduce import Reproduction
from tensorstudio.project.keeping import run_again
from tensorstudio.project.work import Recipe, Trial
from tensorstudio.teaching.staging import SceneBuilder

DATA = ts.Dataset(np.arange(1.0, 21).reshape(4, 5))
KNOWN = DATA.values % 3 > 0
FLAT = """
import numpy as np
from pathlib import Path
Path("imported").touch()
def flat(values, observed, level=1, scale=1.0):
    return np.full(values.shape, level * scale)
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("mine.py").write_text(FLAT)
    np.save("in.npy", np.where(KNOWN, DATA.values, np.nan))


def test_it_gets_copies_of_the_known_values_alone_and_its_keywords():
    seen = {}

    def spoiling(values, observed, level=1, how: Literal["a", "b"] = "a", *, seed, denoise):
        seen.update(values=values.copy(), observed=observed.copy(), rest=(how, seed, denoise))
        values[:], observed[:] = level, False
        return values

    result = ts.restore(DATA, KNOWN, spoiling, seed=4, level=0.5)
    assert np.array_equal(seen["values"], DATA.values * KNOWN) and np.array_equal(seen["observed"], KNOWN)
    assert np.array_equal(result.values, np.where(KNOWN, DATA.values, 0.5))
    assert (seen["rest"], result.settings, result.std) == (("a", 4, False), {"level": 0.5}, None)
    assert ts.restore(DATA, KNOWN, partial(spoiling, level=7), denoise=True).values.max() == 7
    for wrong, cause in (
        ({"how": "c"}, "one of a, b"),
        ({"level": "x"}, "a number"),
        ({"y": 1}, "level, how"),
    ):
        with pytest.raises(ts.InputError, match=cause):
            ts.restore(DATA, KNOWN, spoiling, **wrong)


def test_the_seed_fixes_numpys_global_generator_and_leaves_it_as_it_was():
    def draw(values, observed):
        return np.random.rand(*values.shape)  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (ts.restore(DATA, KNOWN, draw, seed=seed).values for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.array_equal(before, np.random.get_state()[1])  # noqa: NPY002


def test_a_generator_is_followed_and_stopped():
    closed = []

    def doubling(values, observed):
        try:
            values[:] = 1
            while True:
                yield values
                values *= 2
        finally:
            closed.append(True)

    run = ts.Run(DATA, KNOWN, doubling)
    assert [report.change for _, report in zip(range(3), run, strict=False)] == [None, 1, 1]
    result = run.result()
    assert (result.values[0, 2], result.finished, closed) == (4, False, [True])


def test_off_the_main_thread_a_function_that_never_returns_can_be_left():
    release = threading.Event()
    run = ts.Run(DATA, KNOWN, lambda values, observed: release.wait() * values)
    thread = threading.Thread(target=lambda: (next(run.steps), run.stop()))
    thread.start()
    thread.join(60)
    assert not thread.is_alive() and not run.finished
    release.set()


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda values, observed: 1 // 0, r"ZeroDivisionError.*test_outside.py, line"),
        (lambda values, observed: sys.exit(3), "SystemExit: 3"),
        (lambda values, observed: next(iter(())), "StopIteration"),
        (lambda values, observed: values.T, r"shape \(5, 4\)"),
        (lambda values, observed: np.where(observed, values, np.nan), "NaN or infinity for 6 of 20"),
        (lambda values, observed: None, "gave None"),
        (lambda values, observed: (values, 1), "cannot be made an array"),
        (lambda values, observed: values * 1j, "real numbers"),
        (lambda values, observed: (each for each in ()), "no estimate"),
    ],
)
def test_a_failure_is_told_as_the_functions_own(function, cause):
    with pytest.raises(MethodError, match=cause) as caught:
        ts.restore(DATA, KNOWN, function)
    assert "function.py" not in caught.value.trace
    assert ("lambda values" in caught.value.trace) == ("failed with" in str(caught.value))


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("mine.py:other", "no function 'other'"),
        ("absent.py:flat", "Cannot open"),
        ("absent:flat", "No module named 'absent'"),
        (lambda values: values, r"\(values, observed\)"),
        (3, "function of"),
    ],
)
def test_what_is_no_method_is_refused(method, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.restore(DATA, KNOWN, method)


def test_the_command_takes_a_file_a_module_and_an_entry_point(monkeypatch, request):
    Path("plugged_in.py").write_text(FLAT)
    (info := Path("plug-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tensorstudio.methods]\nlevel = plugged_in:flat\n")
    monkeypatch.syspath_prepend(Path.cwd())
    loading.installed_methods.cache_clear()
    request.addfinalizer(loading.installed_methods.cache_clear)
    assert loading.installed_methods() == {"level": "plugged_in:flat"} and not Path("imported").exists()
    for method in ("mine.py:flat:scale=2 --level 3", "plugged_in:flat:level=6", "level --level 6"):
        assert main(f"restore in.npy -o out.npy --overwrite --method {method}".split()) == 0
        assert np.load("out.npy")[0, 2] == 6
    method = loading.load_method("mine.py:flat")
    scene = ts.Scene(data=ts.load("in.npy"), path="in.npy")
    made = Reproduction(
        scene, Recipe(method=method.name, settings={"scale": 9}), ts.apply_damage(scene.data, [])
    )
    assert main(made.command().split()[1:]) == 0 and np.load("in-restored.npy")[0, 2] == 9


def test_a_project_shows_its_results_but_never_runs_its_code(capsys):
    scene = ts.Scene(data=ts.load("in.npy"))
    trial = Trial(scene=scene, result=ts.restore(scene.data, method="mine.py:flat", level=5))
    ts.save_project("a.tsproj", ts.Project(scene=scene, recipe=trial.recipe, trials=(trial,)))
    LOADED.clear()
    loading._files.clear()
    Path("imported").unlink()

    project = ts.load_project("a.tsproj")
    (opened,) = project.trials
    assert (opened.result.values[0, 2], opened.result.std, opened.result.posterior_variance) == (
        5,
        None,
        None,
    )
    assert project.recipe.storable(scene.data).settings == {"level": 5}
    assert "<b>flat</b>" in opened.result._repr_html_()
    with pytest.raises(NotLoadedError):
        run_again(opened)
    with pytest.raises(ts.InputError, match="method cannot be"):
        SceneBuilder().change({"method": "mine.py:flat"})
    assert main(["restore", "a.tsproj", "-o", "out.npy"]) == 1 and "--method" in capsys.readouterr().err
    assert not Path("imported").exists()

    assert main(["restore", "a.tsproj", "-o", "out.npy", "--method", "mine.py:flat"]) == 0
    assert np.load("out.npy")[0, 2] == 5


SOURCE = """
import functools, numpy as np
STEP, UNUSED, WEIGHTS = 1, 2, np.ones(3)
class Model:
    def fit(self): return 3
@functools.cache
def helper(): return 4
def other(values, observed): return 5
def mine(values, observed, rank=6):  # A comment.
    import sibling
    return [STEP * helper() + Model().fit() for _ in WEIGHTS], 7
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        *((digit, "9", True) for digit in "13467"),
        ("ones", "zeros", True),
        ("= 8", "= 9", True),
        ("2", "9", False),
        ("5", "9", False),
        ("# A comment.", "\n\n", False),
        ("class", "\n\nclass", False),
    ],
)
def test_the_fingerprint_follows_what_the_function_uses(old, new, counts):
    def after(edit):
        Path("mine.py").write_text(edit(SOURCE))
        Path("sibling.py").write_text(edit("X = 8"))
        return fingerprint(vars(loading.load_method("mine.py:mine").solver)["function"])

    assert (after(str) != after(lambda text: text.replace(old, new))) == counts
