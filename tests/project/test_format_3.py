"""A project that release 0.3 saved, with runs of `btc` on a scan in one fit, and on a tensor at its limit."""

from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.project.keeping import run_again

PATH = Path(__file__).with_name("format-3") / "btc.tsproj"


@pytest.mark.parametrize("number", [0, 1], ids=["scan", "tensor"])
def test_an_old_run_has_its_scores_and_is_repeated(number, tmp_path):
    ts.save_project(tmp_path / "now.tsproj", ts.load_project(PATH))
    trial = ts.load_project(tmp_path / "now.tsproj").trials[number]
    assert ts.score(trial.scene.data, trial.result).rrse == pytest.approx(trial.scores.rrse)
    again = run_again(trial).result()
    assert [fit.shape for fit in again.factorizations] == [trial.scene.data.shape]
    np.testing.assert_allclose(again.values, trial.result.values, atol=0.01)


def test_the_next_run_takes_the_present_defaults():
    assert ts.load_project(PATH).recipe.settings == {}
