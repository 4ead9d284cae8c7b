import numpy as np
import pytest
from scipy.ndimage import binary_erosion, gaussian_filter
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic
from tensorstudio.methods import surroundings, uncertainty
from tensorstudio.methods.holdout import hold_out


def coverage(result, truth, observed):
    return np.mean((np.abs(result.values - truth) < 1.96 * result.std)[~observed])


@pytest.mark.parametrize(("method", "model"), [("bcpf", "cp"), ("btc", "tucker"), ("btrd", "ring")])
def test_intervals_cover_synthetic_data(method, model):
    rng = np.random.default_rng(0)
    values = synthetic(model, (20, 20, 20), 3, 0).values + rng.normal(0, 0.1, (20, 20, 20))
    observed = rng.random(values.shape) < 0.5
    assert 0.93 < coverage(ts.restore(ts.Dataset(values), observed, method), values, observed) < 0.97


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd", "nonlocal"])
def test_intervals_cover_a_photograph_and_follow_the_error(method):
    picture = ts.sample("astronaut").values[20:116, 64:160]
    observed = np.random.default_rng(0).random((96, 96)) < 0.3
    result = ts.restore(ts.Dataset(picture, "image"), observed, method)
    assert 0.9 < coverage(result, picture, observed) < 0.98
    assert (
        spearmanr(np.abs(result.values - picture)[~observed].ravel(), result.std[~observed].ravel())[0] > 0.4
    )


def test_large_data_is_calibrated_on_crops_and_mapped_in_tiles(monkeypatch):
    monkeypatch.setattr(uncertainty, "_HOLDOUT_VALUES", 10000)
    monkeypatch.setattr(uncertainty, "_TILE_VALUES", 5000)
    picture = ts.sample("camera").values[40:168, 60:188]
    observed = np.random.default_rng(0).random(picture.shape) < 0.3
    assert (
        0.9 < coverage(ts.restore(ts.Dataset(picture, "image"), observed, "bcpf"), picture, observed) < 0.98
    )


@pytest.mark.parametrize("method", ["btc", "nonlocal"])
def test_intervals_cover_what_a_stopped_run_has_not_reached(method):
    picture = np.tile(ts.sample("astronaut").values[60:100, 64:160], (1, 5, 1))
    observed = np.random.default_rng(0).random(picture.shape[:2]) < 0.5
    run = ts.Run(
        ts.Dataset(picture, "image"), observed, method, **{"block_size": 60} if method == "btc" else {}
    )
    next(iter(run))
    assert coverage(run.result(), picture, observed) > 0.9


def test_calibration_can_be_abandoned():
    run = ts.Run(synthetic("cp", (9, 9, 9), 2, 0), np.random.default_rng(0).random((9, 9, 9)) < 0.7, "bcpf")
    list(run)
    answers = iter([False, False, True])
    assert uncertainty.predictive_std(run.solver, lambda: next(answers)) is None


def test_held_out_values_are_known_and_shaped_like_the_gaps():
    pixels = np.repeat(np.random.default_rng(0).random((60, 60, 1)) < 0.3, 3, 2)
    held = hold_out(pixels, "yxc", 0)
    assert not (held & ~pixels).any()
    assert (held.all(2) == held.any(2)).all()
    assert held.sum() / pixels.sum() == pytest.approx(0.1, abs=0.03)

    rows = np.ones((200, 60), bool)
    rows[[20, 21, 22, 90, 91, 92]] = False
    held = hold_out(rows, "yx", 0)
    assert held.any() and (held.all(1) == held.any(1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_leaves_something_in_every_channel(seed):
    for observed in (np.ones((1, 1, 3), bool), np.ones((3, 2, 3), bool), np.eye(3, dtype=bool)[None]):
        assert (observed & ~hold_out(observed, "yxc", seed)).any((0, 1)).all()


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd", "nonlocal"])
def test_intervals_cover_a_hole_in_rough_ground_when_most_of_the_picture_is_calm(method):
    rng, observed = np.random.default_rng(0), np.ones((72, 72), bool)
    picture = rng.normal(0.5, 0.005, observed.shape)
    picture[:36, :36] += gaussian_filter(rng.normal(size=(36, 36)), 0.8)
    observed[4:28, 4:28] = False
    result = ts.restore(ts.Dataset(picture, "image"), observed, method)
    assert coverage(result, picture, observed) > 0.8
    assert result.std[10:20, 10:20].mean() == pytest.approx(picture[:32, :32].std(), rel=0.5)


def test_the_surroundings_are_weighted_by_the_fourth_power_of_their_distance():
    values, known = ts.sample("camera").values[40:140, 60:150], np.ones((100, 90), bool)
    known[30:70, 25:65] = False
    deep = binary_erosion(~known, iterations=5)
    weights = cdist(np.argwhere(deep), np.argwhere(known)) ** -4
    weights /= weights.sum(1, keepdims=True)
    mean = weights @ values[known]
    found, variance = surroundings.moments_around(values, known, deep)
    assert np.abs(found - mean).mean() < 0.1 * values.std()
    assert np.median(variance / (weights @ values[known] ** 2 - mean**2)) == pytest.approx(1, abs=0.2)
