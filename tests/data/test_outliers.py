import numpy as np
import pytest

import tensorstudio as ts


def scene():
    """Grey shading with a black area, a white area and a thin black line."""
    values = np.repeat(np.linspace(60, 190, 96)[None], 96, 0).astype(np.uint8)
    values[10:40, 10:40], values[50:80, 50:80], values[90, 5:90] = 0, 255, 0
    return values


@pytest.mark.parametrize("level", [0.02, 0.2, 0.5])
@pytest.mark.parametrize(
    ("kind", "shaped"),
    [
        ("image", lambda plane: plane),
        ("image", lambda plane: np.stack([plane] * 3, -1)),
        ("video", lambda plane: np.stack([plane] * 2)),
        ("volume", lambda plane: np.stack([plane] * 2, -1)),
    ],
)
def test_specks_are_marked_and_black_and_white_areas_are_spared(kind, shaped, level):
    data = ts.Dataset(shaped(scene()), kind)
    damaged = ts.apply_damage(data, (ts.RandomNoise(kind="salt-and-pepper", level=level), ts.MarkOutliers()))
    hit = damaged.values != data.values
    assert damaged.missing[hit].mean() > 0.94
    assert damaged.missing[~hit].mean() < 0.02


def test_a_clean_picture_is_left_alone():
    assert not ts.apply_damage(ts.Dataset(scene(), "image"), (ts.MarkOutliers(),)).missing.any()
    assert ts.apply_damage(ts.sample("astronaut"), (ts.MarkOutliers(),)).missing_share < 0.003


@pytest.mark.parametrize("values", [np.zeros((4, 4)), np.arange(5.0), np.full((3, 2), np.nan)])
def test_earlier_gaps_stay(values):
    gaps = ts.RandomGaps(share=0.5)
    before, after = (
        ts.apply_damage(ts.Dataset(values), steps) for steps in [(gaps,), (gaps, ts.MarkOutliers())]
    )
    assert after.missing[before.missing].all()
