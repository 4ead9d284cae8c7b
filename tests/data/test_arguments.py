"""A wrong argument gets an InputError that names it; a reasonable one works."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 9, 3), np.uint8)
PHOTO = ts.Dataset(PIXELS, "image")
CALLS = {
    "file's name": [
        ts.load,
        ts.load_project,
        lambda x: ts.save(x, PHOTO),
        lambda x: ts.load_mask(x, PHOTO),
        lambda x: ts.save_project(x, ts.Project(scene=ts.Scene(data=PHOTO))),
    ],
    "data": [lambda x: ts.save("b.png", x), lambda x: ts.Scene(data=x)],
    "overwrite": [lambda x: ts.save("a.png", PHOTO, x)],
    "kind": [lambda x: ts.Dataset(PIXELS, x), lambda x: ts.load("a.png", kind=x)],
    "axes": [lambda x: ts.Dataset(PIXELS, axes=x), lambda x: ts.load("a.png", axes=x)],
    "affine": [lambda x: ts.Dataset(PIXELS, "volume", x)],
    "fps": [lambda x: ts.Dataset(PIXELS, "video", fps=x)],
    "bits": [lambda x: ts.Dataset(PIXELS, "image", bits=x)],
    "clean": [lambda x: ts.score(x, PIXELS)],
    "estimate": [lambda x: ts.score(PHOTO, x)],
    "source": [lambda x: ts.apply_damage(x, [])],
    "damage": [lambda x: ts.apply_damage(PHOTO, x)],
    "like": [lambda x: ts.load_mask("a.png", x)],
    "project": [lambda x: ts.save_project("a.tsproj", x)],
    "result": [lambda x: ts.save_factors("a.npz", x)],
    "sample": [ts.sample],
}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ts.save("a.png", PHOTO)


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_argument_is_named_in_a_short_message(name):
    for call in CALLS[name]:
        for value in (-1.5, [[1], [2, 3]], PIXELS.transpose(2, 0, 1), print):
            with pytest.raises(ts.InputError, match=name) as caught:
                call(value)
            assert len(str(caught.value)) < 300


def test_reasonable_forms_work():
    brighter = PHOTO.with_values((PIXELS.clip(0, 254) + 1).tolist())
    assert ts.score(PHOTO, brighter) == ts.score(PHOTO, brighter.values.tolist())
    assert ts.apply_damage(PHOTO, ts.RandomGaps(share=1)).missing.all()
    assert ts.Scene(data=PHOTO, damage=[ts.RandomGaps()]).damage == (ts.RandomGaps(),)
    assert ts.Dataset(PIXELS, "volume", np.eye(4).tolist()).affine.shape == (4, 4)
    assert ts.Dataset(PIXELS, "video", fps=Fraction(25, 2)).fps == 12.5
    assert ts.Dataset(np.ma.masked_less(PIXELS, 99), "image").peak == 255


def test_an_estimate_with_gaps_gets_no_score():
    with pytest.raises(ts.InputError, match="NaN"):
        ts.score(PHOTO, np.ma.masked_less(PIXELS, 99))


@pytest.mark.parametrize("name", ["~draft.png", "~draft.nii", "~draft.hdr"])
def test_a_name_may_start_with_a_tilde(name):
    ts.save(name, PHOTO if name.endswith("png") else ts.Dataset(PIXELS, "volume"))
    assert Path(name).exists()
    assert np.array_equal(ts.load(name).values, PIXELS)
