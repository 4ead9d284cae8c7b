"""The window decides whether to denoise as Python and the command do, and shows what is no gap as none."""

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.strokes import ImportedMask
from tensorstudio.gui.viewer.shading import reduced, shaded


def masked_scan():
    values = np.full((24, 24, 12), np.nan)
    values[6:18, 6:18] = np.random.default_rng(0).normal(np.arange(12), 0.3, (12, 12, 12))
    return values


def opened(user, values, kind):
    user.window.opening.open_dataset(ts.Dataset(values, kind))
    user.wait()
    return user.window.controls.denoise


@pytest.mark.parametrize("gap", [False, True])
def test_a_masked_scan_is_denoised_unless_it_has_a_gap(user, tmp_path, gap):
    values = masked_scan()
    values[12, 12, 6] = np.nan if gap else 6
    assert opened(user, values, "volume").isChecked() != gap
    result = user.run()
    np.testing.assert_array_equal(result.values, ts.restore(ts.Dataset(values, "volume")).values)
    assert np.array_equal(np.isnan(result.values), np.isnan(masked_scan()))

    ts.save_project(tmp_path / "a.tsproj", user.window.document.project)
    np.testing.assert_array_equal(
        ts.load_project(tmp_path / "a.tsproj").trials[0].result.values, result.values
    )


@pytest.mark.parametrize("cell", [(1, 1), (4, 4)])
def test_only_the_gaps_of_a_masked_scan_are_tinted(user, cell):
    values = masked_scan()
    values[12, 12, 6] = np.nan
    opened(user, values, "volume")
    content = user.window.viewer.content
    picture = content.before()
    pixels = shaded(reduced(picture.layer.viewed(lambda array: array[:, :, 6:7]), cell), picture.look)
    assert np.argwhere(np.ptp(pixels[..., :3], axis=2)).tolist() == [[12 // cell[0]] * 2]
    assert not pixels[0, 0, :3].any()
    assert content.describe((0, 0, 0)).endswith("outside the scan")


def test_a_blank_mask_turns_denoising_off_until_it_is_undone(user):
    denoise, document = opened(user, masked_scan()[6:18, 6:18, 0], "image"), user.window.document
    document.edit("Import mask", document.scene.with_step(ImportedMask.of(np.zeros((12, 12), bool))))
    assert not denoise.isChecked()
    document.undo_stack.undo()
    assert denoise.isChecked()
