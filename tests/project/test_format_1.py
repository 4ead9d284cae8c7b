"""Projects that the first release saved, each with every kind of step.

digests.json has what that release made of them: a digest of the mask and the values after each step.
"""

import hashlib
import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import tensorstudio as ts
from tensorstudio.data.patterns import WORDS

FOLDER = Path(__file__).with_name("format-1")
DIGESTS = json.loads((FOLDER / "digests.json").read_text())


def digests(scene):
    damaged, found = ts.apply_damage(scene.data, ()), []
    for step in scene.damage:
        damaged = step.apply(damaged)
        found.append(hashlib.sha256(damaged.missing.tobytes() + damaged.values.tobytes()).hexdigest()[:8])
    return found


def font_digest():
    sheet = Image.new("1", (400, 14))
    ImageDraw.Draw(sheet).text((200.4, 7.7), " ".join(WORDS), 1, ImageFont.load_default(9), anchor="mm")
    return hashlib.sha256(sheet.tobytes()).hexdigest()[:8]


@pytest.mark.parametrize("name", DIGESTS)
def test_the_damage_and_the_scores_are_the_very_same(name, tmp_path, monkeypatch):
    monkeypatch.delattr(np.random, "default_rng")
    first = ts.load_project(FOLDER / f"{name}.tsproj")
    ts.save_project(tmp_path / "again.tsproj", first)
    monkeypatch.delattr("PIL.ImageFont.load_default")
    monkeypatch.delattr("PIL.ImageDraw.Draw")
    again = ts.load_project(tmp_path / "again.tsproj")
    monkeypatch.undo()
    then = DIGESTS[name].split()
    if font_digest() != "44c90a1b":  # With this Pillow, the first release itself drew other text.
        text = [getattr(step, "pattern", "") for step in first.scene.damage].index("text")
        then[text] = digests(first.scene)[text]
    for project in (first, again):
        (trial,) = project.trials
        assert digests(project.scene) == then
        assert trial.scene is project.scene
        assert astuple(ts.score(trial.scene.data, trial.result)) == pytest.approx(astuple(trial.scores))
        assert project.truth_hidden == (name == "tensor")
    assert again.scene.path is None
