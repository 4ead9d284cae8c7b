import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorstudio as ts
from tensorstudio.cli import flags
from tensorstudio.cli.commands import build_parser
from tensorstudio.data.randomize import NOISES, PATTERNS
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.teaching.staging import SceneBuilder

DATA = ts.Dataset(np.arange(120.0).reshape(4, 5, 6))
SEEDS = st.integers(0, 2)


def test_flags_and_a_lessons_keys_make_the_same_steps():
    line = "--missing 0.3 --pattern rows --noise 0.1 --noise-kind rician --mark-outliers --noise-seed 9"
    options = build_parser().parse_args(f"restore a.png -o b.png {line}".split())
    keys = {"missing": 0.3, "pattern": "rows", "noise": 0.1, "noise_kind": "rician", "mark_outliers": True}
    scene = SceneBuilder().change({"tensor": "cp", "seed": 4, "noise_seed": 9, **keys}).scene
    gaps, noise = ts.RandomGaps(pattern="rows", share=0.3, seed=4), ts.RandomNoise(kind="rician", seed=9)
    assert flags.damage_plan(options).steps(DATA, 4) == scene.damage == (gaps, noise, ts.MarkOutliers())


@given(st.sampled_from(PATTERNS), st.sampled_from(NOISES), SEEDS, SEEDS, SEEDS, st.sets(st.integers(0, 2)))
def test_a_description_of_steps_makes_them_again(pattern, kind, first, second, seed, chosen):
    steps = ts.RandomGaps(pattern=pattern, seed=first), ts.RandomNoise(kind=kind, seed=second)
    steps = tuple((*steps, ts.MarkOutliers())[each] for each in sorted(chosen))
    assert DamagePlan.of(steps, seed).steps(DATA, seed) == steps


@pytest.mark.parametrize("key", [{"missing": 1}, {"noise": 11}])
def test_a_lesson_asks_for_no_more_than_the_window_can_show(key):
    with pytest.raises(ts.InputError, match="give a number from 0 to"):
        SceneBuilder().change({"tensor": "cp", **key})
