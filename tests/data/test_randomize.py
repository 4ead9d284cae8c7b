import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensorstudio import Dataset
from tensorstudio.data.damage import apply_damage
from tensorstudio.data.randomize import PATTERNS, RandomGaps, RandomNoise
from tensorstudio.data.replay import Replayer

PICTURE = Dataset(np.full((120, 150, 3), 100, np.uint8), "image")
KINDS = [
    PICTURE,
    Dataset(np.zeros((20, 60, 70, 3)), "video"),
    Dataset(np.zeros((50, 60, 10, 2)), "volume"),
    Dataset(np.zeros((40, 40, 20))),
]


@pytest.mark.parametrize("data", KINDS, ids=lambda data: data.kind)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_gaps_cover_their_share_and_follow_their_seed(data, pattern):
    first, again, other = (
        apply_damage(data, (RandomGaps(pattern=pattern, share=0.3, seed=seed),)).missing for seed in (0, 0, 1)
    )
    assert first.mean() == pytest.approx(0.3, abs=0.03)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    if data.has_colour:
        assert (first.all(-1) == first.any(-1)).all() == (pattern != "entries")


@pytest.mark.parametrize(("data", "within"), [(KINDS[1], (1, 2, 3)), (KINDS[2], (0, 1))])
def test_slices_and_frames_go_whole(data, within):
    missing = apply_damage(data, (RandomGaps(pattern="slices"),)).missing
    assert np.array_equal(missing.all(within), missing.any(within))


@given(st.lists(st.integers(1, 5), min_size=1, max_size=4), st.sampled_from([0, 0.5, 0.99, 1]))
def test_every_pattern_fits_any_shape(shape, share):
    for pattern in PATTERNS:
        missing = apply_damage(Dataset(np.zeros(shape)), (RandomGaps(pattern=pattern, share=share),)).missing
        assert missing.shape == tuple(shape)
        assert share or not missing.any()


@pytest.mark.parametrize(("pattern", "expected"), [("lines", "9c2dd6f3ca7d"), ("text", "5a3315ac438f")])
def test_a_seed_draws_the_same_marks_for_good(pattern, expected):
    masks = [apply_damage(data, RandomGaps(pattern=pattern, share=0.2, seed=3)).missing for data in KINDS]
    assert hashlib.sha256(b"".join(mask.tobytes() for mask in masks)).hexdigest()[:12] == expected


def test_gaussian_noise_is_a_share_of_the_range():
    noisy = apply_damage(PICTURE, (RandomNoise(level=0.1),))
    assert noisy.noise_sigma == pytest.approx(25.5)
    assert noisy.values.std() == pytest.approx(25.5, rel=0.01)


def test_rician_noise_lifts_black_to_the_rayleigh_mean():
    black = Dataset(np.zeros((300, 300), np.uint8), "image")
    noisy = apply_damage(black, (RandomNoise(kind="rician", level=0.1),))
    assert noisy.values.mean() == pytest.approx(25.5 * np.sqrt(np.pi / 2), rel=0.01)


def test_salt_and_pepper_sets_whole_pixels_to_the_extremes():
    values = apply_damage(PICTURE, (RandomNoise(kind="salt-and-pepper", level=0.2),)).values
    assert [(values == end).all(-1).mean() for end in (0, 255)] == pytest.approx([0.1, 0.1], abs=0.01)


def test_the_replayer_agrees_with_applying_every_step():
    steps = (RandomGaps(share=0.2), RandomNoise(), RandomGaps(pattern="rows", share=0.1), RandomNoise(seed=3))
    replay = Replayer()
    for damage in (steps[:2], steps, steps[:1], steps[1:], (), steps):
        cached, plain = replay(PICTURE, damage), apply_damage(PICTURE, damage)
        assert np.array_equal(cached.values, plain.values)
        assert np.array_equal(cached.missing, plain.missing)
        assert (cached.noise_sigma, cached.is_noisy) == (plain.noise_sigma, plain.is_noisy)
