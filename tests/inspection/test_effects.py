"""What a run did to a plane, against planted noise and fills."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import tensorstudio as ts
from tensorstudio.data.damage import Damaged
from tensorstudio.inspection.effects import RestoredPlane

SHAPE = 256, 256, 3


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=SHAPE)


@pytest.mark.parametrize("share", [0, 0.5])
def test_white_noise_lies_flat_at_its_sigma_whatever_is_missing(share):
    missing = np.random.default_rng(1).random(SHAPE) < share
    lines = RestoredPlane(7 * noise(), np.zeros(SHAPE), missing).noise_spectrum().lines
    assert lines["removed"] == pytest.approx(7, rel=0.2)
    assert lines["colour"] == pytest.approx(7, rel=0.2)


def test_a_grey_ripple_peaks_at_its_frequency_and_has_no_colour():
    ripple = np.broadcast_to(np.cos(2 * np.pi * (np.arange(256) + 0.5) / 8)[:, None], SHAPE)
    x, lines = RestoredPlane(ripple, np.zeros(SHAPE), np.zeros(SHAPE, bool)).noise_spectrum()
    assert x[lines["removed"].argmax()] == 1 / 8
    assert lines["colour"].max() < 1e-9


def test_shot_noise_grows_as_the_root_of_the_brightness():
    clean = np.broadcast_to(np.linspace(20, 200, 256)[:, None], SHAPE)
    plane = RestoredPlane(clean + clean**0.5 * noise(), clean, np.zeros(SHAPE, bool), clean[..., :1] ** 0.5)
    x, lines = plane.noise_by_brightness()
    assert lines["removed"] == pytest.approx(x**0.5, rel=0.05)
    assert lines["found"] == pytest.approx(x**0.5, rel=0.02)


@pytest.fixture
def hole():
    missing = np.zeros(SHAPE, bool)
    missing[100:140, 90:160] = True
    return missing


def test_a_blurred_fill_has_little_detail_and_a_shifted_one_a_seam_and_other_tones(hole):
    texture = noise()

    def filled(fill):
        return RestoredPlane(texture, np.where(hole, fill, texture), hole)

    alike, blurred = (
        filled(each).fill_detail().lines for each in (noise(1), ndimage.uniform_filter(texture, 9))
    )
    assert alike["around"][0] == pytest.approx(2 / np.pi**0.5, rel=0.05)  # E|a − b| of two unit Gaussians.
    assert alike["fill"][0] == pytest.approx(alike["around"][0], rel=0.05)
    assert blurred["fill"][0] < 0.1 * blurred["around"][0]
    x, lines = filled(noise(1) + 9).fill_detail()
    assert x[lines["detail"].argmax()] == 1
    x, lines = filled(noise(1) + 9).fill_tones()
    assert x @ lines["fill"] - x @ lines["around"] == pytest.approx(9, abs=0.2)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 50, 3), (40, 40, 1)])
def test_a_plane_with_nothing_to_measure_gives_no_curves(shape, gaps):
    plane = RestoredPlane(np.full(shape, np.nan), np.ones(shape), np.full(shape, gaps))
    measures = plane.noise_spectrum, plane.noise_by_brightness, plane.fill_detail, plane.fill_tones
    assert [measure() for measure in measures] == [None] * 4


def test_the_plane_is_the_one_on_screen():
    data = ts.Dataset(np.random.default_rng(0).random((9, 10, 11, 4)), "volume")
    focus = slice(2, 8), slice(4, 5), slice(0, 11), slice(3, 4)
    plane = RestoredPlane.of(Damaged.untouched(data), data.values, focus)
    assert np.array_equal(plane.restored[..., 0], data.values[2:8, 4, :, 3])


def test_a_lost_slice_is_measured_across():
    data = ts.Dataset(np.random.default_rng(0).random((9, 10, 11)), "volume")
    missing = np.broadcast_to(np.arange(11) == 5, data.shape)
    lost = replace(Damaged.untouched(data), missing=missing)
    plane = RestoredPlane.of(lost, data.values, (slice(0, 9), slice(0, 10), slice(5, 6)))
    assert np.array_equal(plane.restored[..., 0], data.values[4])
    assert plane.fill_detail()
