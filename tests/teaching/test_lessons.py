import re

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.assets import RESOURCES
from tensorstudio.teaching.lessons import load_lesson
from tensorstudio.teaching.outcome import MEASURES, Check
from tensorstudio.teaching.staging import SceneBuilder

START = 'title = "Mine"\n[[step]]\nset = { tensor = "cp", shape = [6, 5, 4] }\ndo = "Run."\n'
NEXT = '[[step]]\ndo = "Again."\n'


def lesson_from(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    return load_lesson(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title = ", "mine.toml: it is not valid TOML"),
        ('title = "Mine"', "mine.toml: step is missing"),
        ('title = "Mine"\nstep = []', "give 1 to 100 steps"),
        ('title = "Mine"\n' + NEXT, "step 1: the first step must name its data"),
        (START + "[[step]]\ndo = 3", "step 2: do must be text"),
        (START + 'notise = "x"', "no key 'notise'"),
        (START + 'show = "plots"', "show cannot be 'plots': give one of update"),
        (START + 'expect = ["rank is 3"]', "'rank is 3' is not a check"),
        (START + 'expect = ["rank == rnak"]', "no measure 'rnak'"),
        (START + 'expect = ["rank < rank@1"]', "only be compared with an earlier step"),
        (START + 'action = "pick"\nat = [9, 0, 0]', "at cannot be [9, 0, 0]"),
        (START + NEXT + "ask = { missing = 50 }", "step 2: missing cannot be 50"),
        (START + NEXT + "ask = { max_rank = 0 }", "max_rank cannot be 0"),
        (START + NEXT + "ask = { ADR = true }", "nothing called 'ADR'"),
        (START + NEXT + "ask = { hole = [0, 7] }", "hole cannot be [0, 7]"),
        (START + NEXT + 'set = { sample = "cat", tensor = "cp" }', "each name the data"),
        (START + NEXT + 'set = { file = "gone.png" }', "gone.png"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(ts.InputError, match=re.escape(message)):
        lesson_from(tmp_path, text)


def test_a_lesson_opens_as_editors_save_it(tmp_path):
    assert (
        lesson_from(tmp_path, START.replace("Mine", "Été").replace("\n", "\r\n"), "utf-8-sig").title == "Été"
    )
    for encoding in ("utf-16", "cp1252"):
        with pytest.raises(ts.InputError, match="Save it again as UTF-8"):
            lesson_from(tmp_path, START.replace("Mine", "Été"), encoding)


def test_steps_carry_over_and_a_file_is_found_beside_the_lesson(tmp_path):
    np.save(tmp_path / "own.npy", np.arange(24.0).reshape(4, 6))
    text = START + "ask = { missing = 0.5, max_rank = 2 }\n" + NEXT + "ask = { ard = false }\n"
    first, second, third = lesson_from(
        tmp_path, text + NEXT + 'set = { file = "own.npy", method = "btc" }'
    ).steps
    assert second.opening == first.asked != first.opening
    assert second.asked.recipe.settings == {"max_rank": 2, "ard": False}
    scene, recipe = third.opening.scene, third.opening.recipe
    assert (scene.data.values[3, 5], scene.damage, scene.true_ranks, recipe.settings) == (23, (), (), {})


def test_a_synthetic_scene_has_the_ranks_and_the_snr_asked_for():
    scene = SceneBuilder().change({"tensor": "tucker", "ranks": [2, 3, 4], "snr": 6}).scene
    values = scene.data.values
    noise = ts.apply_damage(scene.data, scene.damage).values - values
    assert 10 * np.log10(np.mean(values**2) / np.mean(noise**2)) == pytest.approx(6, abs=0.15)
    ranks = tuple(np.linalg.matrix_rank(np.moveaxis(values, mode, 0).reshape(30, -1)) for mode in range(3))
    assert ranks == scene.true_ranks == (2, 3, 4)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("rank == 3", ""),
        ("rank>-1e-6", ""),
        ("rank < 3", "the rank is 3, and should be below 3"),
        ("psnr >= 1.5 * psnr@1", ""),
        ("psnr > 2 * psnr@1 - 10", "the PSNR is 30, and should be above 30"),
        ("psnr < rank + 27.5", ""),
        ("psnr > psnr@2", "this is compared with step 2, so do that step first"),
        ("sigma > 0", "there is no σ to check"),
    ],
)
def test_checks(text, complaint):
    assert Check.parse(text).complaint({"rank": 3, "psnr": 30, "sigma": None}, {1: {"psnr": 20}}) == complaint


def test_the_manual_s_lesson_opens_and_every_measure_is_listed(tmp_path):
    manual = (RESOURCES.parent / "docs" / "teaching.md").read_text("utf-8")
    assert len(lesson_from(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]).steps) == 2
    assert [name for name in MEASURES if f"`{name}`" not in manual and not name[-1].isdigit()] == []
