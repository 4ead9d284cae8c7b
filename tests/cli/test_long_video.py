"""Holes in a video that is restored in chunks."""

import numpy as np
import pytest
from scipy import ndimage

import tensorstudio as ts
from tensorstudio.cli import look_ahead
from tensorstudio.files import save_mask


@pytest.fixture
def scene():
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(48, 120)), 1)
    return (128 + 100 * grain).round().astype(np.uint8)


def in_chunks(command, clip, missing):
    data = ts.Dataset(np.where(missing.T, 0, clip.T).T, "video")
    ts.save("holed.mkv", data)
    save_mask("mask.tif", missing, data)
    done = command("restore holed.mkv -o out.mkv --mask mask.tif --chunk 10")
    values = ts.load("out.mkv").values
    assert done.code == 0 and "noise" not in done.out
    np.testing.assert_array_equal(values[~missing], clip[~missing])
    return values


@pytest.mark.parametrize(("shown", "most_chunks"), [(0, 64), (27, 64), (14, 2)])
def test_a_hole_is_filled_from_a_frame_in_another_chunk(command, scene, monkeypatch, shown, most_chunks):
    monkeypatch.setattr(look_ahead, "_MOST_CHUNKS", most_chunks)
    clip = np.stack([np.dstack([scene[:, :64], scene[:, 20:84], scene[:, 40:104]])] * 28)
    missing = np.zeros(clip.shape[:3], bool)
    missing[:, 14:34, 20:44] = True
    missing[shown] = False
    np.testing.assert_allclose(in_chunks(command, clip, missing), clip, atol=1)


def test_what_is_made_up_does_not_jump_between_chunks(command, scene):
    clip = np.stack([scene[:, :64]] * 22)
    missing = np.zeros(clip.shape, bool)
    missing[:, 14:34, 20:44] = True
    values = in_chunks(command, clip, missing)[:, 18:30, 24:40]
    assert np.ptp(values, axis=0).max() <= 1
    assert np.diff(values).std() > 0.3 * np.diff(scene.astype(float)).std()


def test_a_frame_lost_at_the_end_of_a_chunk_follows_the_motion(command, scene):
    clip = np.stack([scene[:, 2 * frame : 2 * frame + 64] for frame in range(16)])
    missing = np.zeros(clip.shape, bool)
    missing[9] = True
    assert np.abs(in_chunks(command, clip, missing) - clip)[9].mean() < 1
