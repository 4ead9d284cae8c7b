"""What every method leaves alone at its defaults: known values, what is around a scan, and what is hidden."""

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.comparing.held_out import HeldOut
from tensorstudio.data.damage import Damaged
from tensorstudio.project.work import Recipe
from tensorstudio.teaching.history import History

FILLERS = ["bcpf", "btc", "btrd", "nonlocal", "halrtc", "biharmonic"]
DENOISERS = ["bcpf", "btc", "btrd", "nonlocal", "nonlocal-bcpf", "nonlocal-hosvd"]

I, J, K = np.indices((24, 26, 14))  # noqa: E741
BRAIN = (I - 12) ** 2 + (J - 13) ** 2 + (K - 7) ** 2 / 2 < 81
CLEAN = 2 + np.sin(I / 4) * np.cos(J / 5) + K / 20
NOISY = CLEAN + np.random.default_rng(0).normal(0, 0.1, CLEAN.shape)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def masked(values, around=np.nan):
    return ts.Dataset(np.where(BRAIN, values, around), "volume")


@pytest.mark.parametrize("method", sorted({*FILLERS, *DENOISERS}))
def test_a_blank_mask_changes_nothing(method):
    result = ts.restore(ts.Dataset(NOISY[..., 0], "image"), np.ones((24, 26), bool), method)
    assert not result.denoise
    assert np.array_equal(result.values, NOISY[..., 0])


@pytest.mark.parametrize("method", FILLERS)
@pytest.mark.parametrize("kind", ["video", "volume"])
def test_nan_gaps_are_just_filled(method, kind):
    known = np.random.default_rng(1).random(NOISY.shape) > 0.4
    values = ts.restore(ts.Dataset(np.where(known, NOISY, np.nan), kind), method=method).values
    assert np.array_equal(values[known], NOISY[known])
    assert rms((values - CLEAN)[~known]) < 0.15


@pytest.mark.parametrize("method", DENOISERS)
@pytest.mark.parametrize("around", [np.nan, 0])
def test_what_is_around_a_scan_stays_while_the_inside_is_denoised(method, around):
    data = masked(NOISY, around)
    result = ts.restore(data, method=method)
    assert np.array_equal(result.values[~BRAIN], data.values[~BRAIN], equal_nan=True)
    assert ts.score(masked(CLEAN, around), result).psnr > ts.score(masked(CLEAN, around), data).psnr + 2
    assert result.std is None or np.array_equal(np.isnan(result.std), np.isnan(data.values))


@pytest.mark.parametrize("method", FILLERS)
@pytest.mark.parametrize("gap", [np.s_[:, :, 6], np.s_[12, 13, 7]], ids=["slice", "voxel"])
def test_nan_inside_a_masked_scan_is_filled_and_nothing_else(method, gap):
    values = masked(CLEAN).values.copy()
    values[gap] = np.nan
    result = ts.restore(ts.Dataset(values, "volume"), method=method)
    known, filled = np.isfinite(values), np.isfinite(result.values)
    assert np.array_equal(result.values[known], values[known])
    assert filled[BRAIN].all() and filled[~BRAIN].mean() < 0.01
    # The nuclear norm knows no order, so it gives a lost slice the mean.
    assert method == "halrtc" or rms((result.values - CLEAN)[BRAIN & ~known]) < 0.1
    assert result.std is None or np.array_equal(np.isfinite(result.std), filled)


def test_a_series_fills_what_other_volumes_have_and_keeps_its_surround():
    values = np.stack([masked(CLEAN).values] * 4, -1)
    values[..., 2] = values[:12, :, :, 0] = np.nan
    result = ts.restore(ts.Dataset(values, "volume"))
    assert np.isnan(result.values[~BRAIN]).all()
    assert rms((result.values - CLEAN[..., None])[BRAIN]) < 0.05


def test_a_mask_extends_a_scan_only_if_it_marks_all_of_the_nan():
    data = masked(CLEAN)
    assert np.array_equal(np.isfinite(ts.restore(data, K != 6, "biharmonic").values), BRAIN)
    assert np.isfinite(ts.restore(data, BRAIN, "biharmonic").values).all()


def test_a_box_has_the_outside_that_the_whole_has():
    box = np.s_[8:16, 3:12, 5:10]
    assert np.array_equal(np.isfinite(ts.Run(masked(NOISY), box=box).estimate()), BRAIN[box])


def test_a_masked_scan_is_scored_on_held_out_values_inside_it():
    held_out = HeldOut(Recipe(method="biharmonic"), Damaged.untouched(masked(CLEAN)))
    list(held_out.run)
    assert 0.05 < held_out.run.problem.gaps[BRAIN].mean() < 0.2
    assert held_out.scores().rrse < 0.03


def test_a_masked_scan_is_rewound_and_stored_with_its_nan(tmp_path):
    data = masked(NOISY)
    result = ts.restore(data, method="btc")
    history = History.of(result, Damaged.untouched(data))
    np.testing.assert_allclose(history.estimate(history.frames[-1], result.values), result.values, 1e-5)
    ts.save(tmp_path / "a.nii", result)
    np.testing.assert_allclose(ts.load(tmp_path / "a.nii").values, result.values, 1e-6)


@pytest.mark.parametrize("method", FILLERS)
@pytest.mark.parametrize("series", [False, True])
def test_a_zeroed_background_stays_zero_under_a_fill_and_nothing_goes_negative(method, series):
    values, known, air = masked(CLEAN - 1, 0).values, K != 6, ~BRAIN[..., 5:8].any(2)
    if series:
        values, known = np.stack([values] * 3, -1), np.stack([known, *[K >= 0] * 2], -1)
    filled = ts.restore(ts.Dataset(values, "volume"), known, method).values[:, :, 6]
    assert not filled[air].any() and filled.min() >= 0
    assert filled[BRAIN[..., 6]].mean() > 0.1


def test_a_signed_scan_is_filled_below_zero():
    assert ts.restore(masked(CLEAN - 3, 0), K != 6, "biharmonic").values[12, 13, 6] < 0


def cut_out(under=0, noise=0):
    """A picture whose right half is transparent."""
    y, x = np.indices((40, 48))
    colours = np.dstack([180 + y, 200 + 0 * y, 220 - y]) + np.random.default_rng(0).normal(
        0, noise, (40, 48, 3)
    )
    alpha = np.where(x < 24, 255, 0).astype(np.uint8)
    return ts.Dataset(np.where(alpha[..., None], colours, under), "image", metadata={"alpha": alpha})


def hole(*index):
    known = np.ones((40, 48), bool)
    known[index] = False
    return known


@pytest.mark.parametrize(("method", "fills"), [(m, True) for m in FILLERS] + [(m, False) for m in DENOISERS])
def test_colour_under_transparency_enters_no_fit_and_is_kept(method, fills):
    known, noise = (hole(slice(12, 24), slice(16, 24)), 0) if fills else (None, 5)
    other = np.random.default_rng(1).uniform(0, 255, (40, 48, 3))
    black, busy = (ts.restore(cut_out(under, noise), known, method).values for under in (0, other))
    assert np.array_equal(black[:, :24], busy[:, :24])
    assert np.array_equal(busy[:, 24:], other[:, 24:])
    assert rms((black - cut_out().values)[:, 20:24]) < 3


@pytest.mark.parametrize("method", FILLERS)
def test_an_erased_part_comes_back_opaque_and_a_stray_mark_stays_clear(method):
    data, known = cut_out(), hole(slice(5, 12), slice(4, 18)) & hole(slice(20, 30), slice(34, 44))
    erased = ts.Dataset(data.values, "image", metadata={"alpha": data.metadata["alpha"] * known})
    assert np.array_equal(ts.restore(erased, known, method).data.metadata["alpha"], data.metadata["alpha"])


@pytest.mark.parametrize("frames", [0, 4])
def test_an_outline_in_the_alpha_is_carried_through_a_hole(frames):
    data, known = cut_out(), hole(slice(16, 22), slice(14, 34))
    arrays = data.values, data.metadata["alpha"], known
    values, alpha, known = (np.stack([each] * frames) for each in arrays) if frames else arrays
    erased = ts.Dataset(values, "video" if frames else "image", metadata={"alpha": alpha * known})
    repaired = ts.restore(erased, known).data.metadata["alpha"]
    assert repaired.dtype == np.uint8
    assert np.abs(repaired / 1 - alpha)[~known].mean() < 8


def test_a_wholly_transparent_picture_is_refused():
    data = ts.Dataset(NOISY[..., 0], "image", metadata={"alpha": np.zeros((24, 26), np.uint8)})
    with pytest.raises(ts.InputError, match="transparent"):
        ts.restore(data)


@pytest.mark.parametrize("method", FILLERS)
@pytest.mark.parametrize("kind", ["image", "volume"])
def test_a_fill_stopped_at_any_step_leaves_no_zeros(method, kind):
    # The picture is long enough to be cut into blocks.
    values = 100 + (np.tile(CLEAN[:8, :, 0], 21) if kind == "image" else np.stack([CLEAN] * 3, -1))
    known = np.random.default_rng(0).random(values.shape) > 0.2
    known[..., 1] = False
    run = ts.Run(ts.Dataset(values, kind), known, method)
    assert run.estimate().min() > 99
    for _ in run.steps:
        assert run.estimate().min() > 99


@pytest.mark.parametrize("depth", [10, 12, 14])
def test_a_result_reopens_with_the_depth_of_its_source(tmp_path, depth):
    burnt_out = (ts.sample("astronaut").values[:96:3, :96:3] * 2**depth / 160).clip(0, 2**depth - 1)
    ts.save(tmp_path / "a.png", ts.restore(ts.Dataset(burnt_out.astype("u2"), "image"), method="bcpf"))
    assert ts.load(tmp_path / "a.png").depth == depth
