"""Holes and lost frames in a clip, against scenes whose motion is planted."""

import numpy as np
import pytest
from scipy import ndimage

import tensorstudio as ts
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Watch
from tensorstudio.patches.fill.solver import Filling
from tensorstudio.patches.motion.flow import optical_flow
from tensorstudio.patches.motion.holes import holes_in
from tensorstudio.patches.settings import NonLocalSettings
from tests.patches.making import gain, normal, restored, rms


@pytest.fixture(scope="module")
def scene():
    return ts.sample("astronaut").values[20:180, 30:230].astype(np.float32) / np.float32(255)


@pytest.fixture(scope="module")
def other():
    return ts.sample("coffee").values[60:200, 60:220].astype(np.float32) / np.float32(255)


def pan(scene, frames, down=0.4, across=2.7):
    return np.array(
        [ndimage.shift(scene[:90, :170], (-down * t, -across * t, 0))[5:69, 5:85] for t in range(frames)]
    )


def still(scene, frames):
    return np.stack([scene[:64, :80]] * frames)


def logo(clip):
    known = np.ones(clip.shape[:3], bool)
    known[:, 22:42, 28:50] = False
    return known


def walker(clip):
    known = np.ones(clip.shape[:3], bool)
    for frame in range(len(clip)):
        known[frame, 14:50, 10 + 2 * frame : 32 + 2 * frame] = False
    return known


def filled(clip, known, **settings):
    return restored(np.where(known.T, clip.T, 0).T, "video", observed=known, **settings)


def error(clip, known, **settings):
    return rms((filled(clip, known, **settings).values - clip)[~known])


def test_the_flow_of_a_turn_is_found_and_carried_into_a_hole(scene):
    grey, (y, x) = scene[:96, :96].mean(-1), np.indices((96, 96)) - 48.0
    shifts = np.array([3.3 + 0.02 * x, -5.6 - 0.02 * y])
    first = ndimage.map_coordinates(grey, np.indices(grey.shape) + shifts, mode="nearest")
    first[36:60, 36:60] = np.nan
    flow, points = optical_flow(first, grey, 2), np.argwhere(np.isnan(first))
    truth = shifts[:, *points.T].T
    assert rms(flow.at(points) - truth) < 0.25
    assert rms(flow.of_camera().at(points) - truth) < 0.05


def test_black_bars_do_not_hide_a_cut(scene, other):
    clip = np.pad(
        0.6 + 0.3 * np.concatenate([still(scene, 2), still(other, 2)]), ((0, 0), (16, 16), (0, 0), (0, 0))
    )
    known = np.ones(clip.shape[:3], bool)
    known[1] = False
    np.testing.assert_array_equal(filled(clip, known).values, clip)


def test_a_fixed_camera_shows_what_a_walker_hides(scene):
    clip = still(scene, 20) + 0.004 * normal((20, 64, 80, 3))
    assert error(clip, walker(clip)) < 0.0052  # One frame's noise is 0.004, and a copy of another has 0.0057.


@pytest.mark.parametrize("holes", ["texture", "smooth"])
def test_a_pan_shows_what_a_logo_hides(scene, holes):
    clip = pan(scene, 18)
    result = filled(clip, logo(clip), holes=holes)
    assert rms((result.values - clip)[~logo(clip)]) < 0.008
    assert not result.textured


def test_a_frame_counts_however_far_away_it_is(scene):
    clip = still(scene, 60)[..., 1]
    known = logo(clip)
    known[-1] = True
    assert error(clip, known) < 0.002


def test_a_change_of_exposure_is_allowed_for(scene):
    clip = still(scene, 20) * np.linspace(0.6, 1, 20)[:, None, None, None]
    assert error(clip, walker(clip)) < 0.005


def test_a_subject_is_followed_against_its_background(scene, other):
    clip = np.stack([scene[:80, :150]] * 10)
    for frame in range(10):
        clip[frame, 18:62, 20 + 4 * frame : 70 + 4 * frame] = other[20:64, 40:90]
    known = np.ones(clip.shape[:3], bool)
    known[3:7, 32:48, 54:70] = False
    assert error(clip, known) < 0.01


def test_nothing_is_taken_across_a_cut(scene, other):
    """The second shot has the same surroundings, so the rim alone would be fooled."""
    first, second = np.stack([scene[:128, :160]] * 4), np.stack([other[:128, :160]] * 4)
    second[:, 12:52, 18:60] = first[:, 12:52, 18:60]
    second[:, 22:42, 28:50] = 0, 1, 0
    clip = np.concatenate([first, second])
    known = logo(clip)
    known[4:] = True
    inside = filled(clip, known, holes="smooth").values[~known]
    assert (inside[:, 1] - inside[:, 0]).max() < 0.2


def test_what_no_frame_shows_is_made_up_once():
    grain = 0.5 + 0.5 * ndimage.gaussian_filter(normal((64, 80)), 1)
    clip = np.stack([grain] * 12) + 0.003 * normal((12, 64, 80), 1)
    results = [filled(clip, logo(clip), **each) for each in ({}, {"seed": 1}, {"holes": "smooth"})]
    one, another, smooth = (each.values[:, 27:37, 33:45] for each in results)
    assert rms(np.diff(one, axis=0)) < 0.003
    picture = restored(clip[0], observed=logo(clip)[0]).values[27:37, 33:45]
    assert np.diff(one).std() > 0.7 * np.diff(picture).std() > 2 * np.diff(smooth).std()
    assert rms(one - another) > 0.03
    assert [bool(each.textured) for each in results] == [True, True, False]


def test_texture_comes_from_a_source_painted_in_any_frame():
    grain = 0.5 + 0.05 * normal((64, 160))
    grain[:, :120] = 0.5
    clip, source = np.stack([grain] * 3), np.zeros((3, 64, 160), bool)
    source[0, :, 125:] = True
    plain, grainy = (
        filled(clip, logo(clip), texture_source=each).values[~logo(clip)] for each in (None, source)
    )
    assert grainy.std() > 0.01 > plain.std()


def test_what_is_made_up_moves_with_the_camera():
    grain = 0.5 + 0.5 * ndimage.gaussian_filter(normal((64, 90)), 1)
    clip = np.stack([grain[:, frame : frame + 80] for frame in range(6)])
    values = filled(clip, logo(clip)).values
    assert rms(values[1:, 22:42, 28:50] - values[:-1, 22:42, 29:51]) < 0.01


@pytest.mark.parametrize("lost", [[4], [3, 4]])
def test_a_lost_frame_has_no_double_image(scene, other, lost):
    clip = np.stack([scene[:96, :160]] * 8)
    for frame in range(8):
        clip[frame, 25:65, 10 + 10 * frame : 50 + 10 * frame] = other[30:70, 50:90]
    known = np.ones(clip.shape[:3], bool)
    known[lost] = False
    shares = np.linspace(0, 1, len(lost) + 2)[1:-1, None, None, None]
    faded = clip[lost[0] - 1] * (1 - shares) + clip[5] * shares
    assert gain(faded - clip[lost], (filled(clip, known).values - clip)[lost]) > 6


def test_a_lost_frame_of_a_still_scene_is_the_mean_of_its_neighbours(scene):
    clip = still(scene, 3) * np.array([0.98, 0.99, 1])[:, None, None, None]
    known = np.ones(clip.shape[:3], bool)
    known[1] = False
    assert error(clip, known) < 0.001


def test_lost_frames_at_a_cut_or_an_end_repeat_the_nearest(scene, other):
    clip = np.concatenate([still(scene, 4), still(other, 4)])
    known = np.ones(clip.shape[:3], bool)
    known[[0, 3, 4, 7]] = False
    np.testing.assert_array_equal(filled(clip, known).values, clip)


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
def test_scattered_gaps_are_no_holes(share):
    assert not holes_in(np.random.default_rng(0).random((200, 300, 1)) > share).any()


def test_scattered_and_thin_gaps_are_left_to_the_patches(scene):
    clip = pan(scene, 4)[:, :40, :40]
    known = np.random.default_rng(0).random(clip.shape[:3]) > 0.3
    known[:, :, 20:24] = False
    patches = Filling(Problem.pose(ts.Dataset(clip, "video"), known, None, 0), NonLocalSettings(), Watch())
    list(patches.steps())
    np.testing.assert_array_equal(filled(clip, known).values, patches.estimate())


def test_a_hole_among_scattered_gaps_and_noise(scene):
    clip = still(scene, 16)[:, 8:56, :64, 1]
    hole, noisy = ~walker(clip), clip + 0.04 * normal(clip.shape)
    result = filled(
        noisy, ~hole & (np.random.default_rng(1).random(clip.shape) > 0.2), denoise=True, effort="fast"
    )
    assert max(rms((result.values - clip)[part]) for part in (hole, ~hole)) < 0.025
    assert result.noise_sigma == pytest.approx(0.04, rel=0.2)


def test_the_intervals_in_a_hole_are_honest(scene):
    clip = still(scene, 20)[..., 1] + 0.01 * normal((20, 64, 80))
    result, hole = filled(clip, walker(clip)), ~walker(clip)
    assert np.mean(np.abs(result.values - clip)[hole] <= 1.96 * result.std[hole]) > 0.9
    assert np.median(result.std[hole]) < 0.02


@pytest.mark.parametrize("shape", [(2, 1, 1), (3, 1, 40), (3, 13, 13), (2, 30, 2), (4, 30, 30, 3)])
@pytest.mark.parametrize("kept", [np.s_[0, 0, 0], np.s_[-1], np.s_[:, 0, 0], np.s_[::2, 0]])
def test_a_clip_that_is_tiny_or_all_but_missing_stays_in_range(shape, kept):
    clip, known = 1e9 + 1e6 * normal(shape), np.zeros(shape[:3], bool)
    known[kept] = True
    values = filled(clip, known, denoise=False).values
    assert clip[known].min() <= values.min() and values.max() <= clip[known].max()


def test_progress_rises_to_one_and_a_stopped_run_has_a_result(scene):
    clip = pan(scene, 8)
    known = logo(clip)
    known[3], known[5, 5, 5] = False, False
    progress = [report.progress for report in filled(clip, known, holes="smooth").reports]
    assert progress == sorted(progress) and progress[-1] == 1 and np.diff(progress).max() < 0.5
    run = ts.Run(ts.Dataset(clip, "video"), known)
    next(report for report in run if report.progress > 0.6)
    assert np.isfinite(run.result().values).all() and not run.finished
