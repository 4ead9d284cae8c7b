"""The user's last word on the noise, in the window."""

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog

import tensorstudio as ts
from tensorstudio.comparing.held_out import HeldOut
from tensorstudio.files import save_mask
from tensorstudio.gui.viewer.overlays import PATCH_COLOUR, ROI_COLOUR
from tensorstudio.inspection.facts import size_and_kind


def noisy(shape, sigma=10):
    return np.random.default_rng(0).normal(128, sigma, shape)


@pytest.fixture
def photo(user, tmp_path):
    ts.save(tmp_path / "photo.png", ts.Dataset(np.uint8(noisy((48, 56, 3))), "image"))
    user.open(tmp_path / "photo.png")
    return user.window.document.scene.data


def show(user, values, kind):
    user.window.opening.open_dataset(ts.Dataset(values, kind, np.eye(4) if kind == "volume" else None))
    user.wait()


def drag(user, tool, start, end):
    viewer = user.window.viewer
    viewer.action(tool).trigger()
    (pane, first), (_, last) = map(viewer.widget_position, (start, end))
    user.qtbot.mousePress(pane, Qt.MouseButton.LeftButton, pos=first)
    user.qtbot.mouseMove(pane, last)
    user.qtbot.mouseRelease(pane, Qt.MouseButton.LeftButton, pos=last)
    user.wait()


def fields(user):
    return user.window.sidebar.method.forms[0].editors


def drawn(user, colour):
    """Return whether the input's pane has a line of about this colour."""
    image = user.window.viewer.stage.main.grab().toImage()
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8).reshape(-1, 4)
    return (np.abs(pixels[:, 2::-1] - np.array(colour.getRgb()[:3])).max(1) < 40).sum() > 100


def test_a_noisy_file_is_cleaned_by_run_alone_and_the_window_says_so(user, photo):
    result = user.run()
    assert result.method == "nonlocal" and result.values.std() < 3
    assert f"found noise σ {result.noise_sigma:.3g}" in user.window.progress.text.text()
    assert not user.window.notices.text


def test_only_the_controls_that_apply_are_shown(user, photo):
    assert list(fields(user)) == ["noise_sigma", "effort", "holes", "strength", "colour_strength"]
    show(user, noisy((16, 16, 10)), "volume")
    assert list(fields(user)) == ["noise_sigma", "rician", "effort", "holes", "strength"]
    fields(user)["rician"].setCurrentText("yes")
    assert "Rician" in user.run().noise.traits


@pytest.mark.parametrize("method", ["nonlocal", "btc"])
def test_a_typed_level_is_used_and_stays_with_its_data(user, photo, method):
    user.choose(method)
    user.qtbot.keyClicks(fields(user)["noise_sigma"], "1.25e1")
    assert user.run().noise_sigma == 12.5
    user.window.teaching.inside_action.trigger()
    user.choose("bcpf")
    user.window.editing.keep_action.trigger()
    user.choose(method)
    assert not user.window.document.recipe.settings and not fields(user)["noise_sigma"].text()


def test_nothing_about_the_noise_carries_over_to_the_next_file(user, photo, tmp_path):
    drag(user, "This is noise", (2, 2), (20, 20))
    user.qtbot.keyClicks(fields(user)["noise_sigma"], "7")
    drag(user, "Box", (25, 25), (40, 40))
    user.window.noise.painted_action.trigger()
    user.open(tmp_path / "photo.png")
    assert not user.window.document.recipe.settings and user.window.document.damaged.roi is None
    assert not (drawn(user, PATCH_COLOUR) or drawn(user, ROI_COLOUR) or fields(user)["noise_sigma"].text())


def test_a_flat_patch_is_drawn_used_and_cleared(user, photo):
    user.qtbot.keyClicks(fields(user)["noise_sigma"], "3")
    drag(user, "This is noise", (4, 6), (30, 40))
    document = user.window.document
    assert document.recipe.settings == {"noise_patch": (4, 31, 6, 41)} and not document.damaged.missing_share
    assert drawn(user, PATCH_COLOUR) and user.window.noise.patch_line.isVisible()
    assert user.run().noise_sigma == pytest.approx(10, rel=0.1)
    assert list(HeldOut(document.recipe, document.damaged).run)
    drag(user, "This is noise", (9, 9), (9, 9))
    assert not document.recipe.settings and not drawn(user, PATCH_COLOUR)


@pytest.mark.parametrize(
    ("shape", "kind", "plane", "start", "end"),
    [
        ((20, 20, 20), "volume", 0, (2, 2, 7), (17, 17, 7)),
        ((20, 20, 20), "volume", 1, (2, 7, 2), (17, 7, 17)),
        ((20, 20, 20), "volume", 2, (7, 2, 2), (7, 17, 17)),
        ((20, 20, 6, 5), "volume", 0, (2, 2, 3, 1), (17, 17, 3, 1)),
        ((5, 24, 24), "video", 0, (3, 2, 2), (3, 17, 17)),
    ],
)
def test_a_patch_may_lie_in_any_plane_or_frame(user, shape, kind, plane, start, end):
    show(user, 1000 + noisy(shape), kind)
    user.window.viewer.camera.active = plane
    drag(user, "This is noise", start, end)
    result = user.run()
    assert result.settings["noise_patch"] == tuple(np.c_[start, np.add(end, 1)][:3].ravel())
    assert result.noise_sigma == pytest.approx(10, rel=0.25)


def test_a_model_offers_the_method_that_takes_a_patch(user, photo):
    user.choose("btc")
    drag(user, "This is noise", (4, 6), (30, 40))
    user.window.notices.buttons[0].click()
    recipe = user.window.document.recipe
    assert (recipe.method, recipe.settings) == ("nonlocal", {"noise_patch": (4, 31, 6, 41)})


def test_paint_becomes_a_mask_that_is_shown_saved_and_undone(user, photo, tmp_path):
    window, document = user.window, user.window.document
    window.noise.painted_action.trigger()
    assert "Nothing is painted" in user.window.notices.text and not document.scene.damage
    drag(user, "Box", (8, 8), (39, 39))
    painted = document.damaged.missing
    window.noise.painted_action.trigger()
    assert not document.damaged.missing_share and drawn(user, ROI_COLOUR)
    result = user.run()
    assert (result.values == photo.values)[~painted].all() and result.values[painted].std() < 4
    user.save(window.saving.project_action, tmp_path / "work.tsproj")
    window.noise.everywhere_action.trigger()
    assert document.damaged.roi is None
    for _ in range(2):
        window.editing.undo_action.trigger()
    assert document.damaged.roi is None and (document.damaged.missing == painted).all()
    user.open(tmp_path / "work.tsproj")
    assert (document.damaged.roi == painted).all() and window.noise.mask_line.isVisible()


def test_a_mask_comes_from_a_file_unless_it_is_blank(user, photo, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "roi.png"), ""))
    roi = np.zeros(photo.shape, bool)
    for width in (0, 30):
        roi[:, :width] = True
        save_mask(tmp_path / "roi.png", roi, photo, overwrite=True)
        user.window.noise.file_action.trigger()
        user.wait()
        assert bool(user.window.document.scene.roi) == bool(width)
    assert (user.window.document.damaged.roi == roi).all() and "blank" not in user.window.notices.text


def test_the_noise_map_is_shown_and_saved_with_the_residual(user, photo, tmp_path):
    saving, viewer = user.window.saving, user.window.viewer
    user.save(saving.noise_action, tmp_path / "noise.tif")
    assert "no noise map yet" in user.window.notices.text
    result = user.run()
    viewer.action("Noise map").trigger()
    (picture,) = viewer.stage.shown[-1].pictures
    assert picture.scale and picture.look.low == 0 and "range of 255" in picture.caption
    np.testing.assert_array_equal(picture.layer.values, result.noise_map)
    user.save(saving.noise_action, tmp_path / "noise.tif")
    user.save(saving.residual_action, tmp_path / "residual.tif")
    np.testing.assert_allclose(ts.load(tmp_path / "noise.tif").values, result.noise_map)
    np.testing.assert_array_equal(ts.load(tmp_path / "residual.tif").values, photo.values - result.values)
    user.save(saving.residual_action, tmp_path / "residual.png")
    assert user.window.notices.is_error and not (tmp_path / "residual.png").exists()


def test_next_to_nothing_is_said_looks_flat_and_brings_the_controls(user, photo):
    fields(user)["strength"].setValue(0.02)
    assert user.run().removed > 0
    notices, viewer = user.window.notices, user.window.viewer
    assert "next to nothing" in notices.text
    residual = viewer.content.after("Residual")
    assert residual.look.high == 10 and "±10, of a range of 255" in residual.caption
    notices.buttons[1].click()
    assert viewer.action("This is noise").isChecked()
    assert viewer.tools.chosen.hint.startswith("Drag over a flat patch")
    user.run()
    notices.buttons[0].click()
    assert user.window.focusWidget() is fields(user)["noise_sigma"]


@pytest.mark.parametrize("method", ["nonlocal", "btc", "bcpf", "nonlocal-hosvd"])
def test_every_sigma_on_show_is_the_results(user, method):
    values = noisy((24, 24, 10))
    values[:14] = noisy((14, 24, 10), 0.5) - 120  # Quiet air, which a model's τ follows.
    show(user, values, "volume")
    sigma = f"{user.run(method).noise_sigma:.3g}"
    assert f"noise σ {sigma}" in user.window.progress.text.text()
    if user.window.plots.isVisible():  # A patch method has the noise map in its place.
        assert user.window.plots.plots["noise_precision"].title.endswith(f"σ = {sigma}")


def test_a_box_tells_of_the_noise_of_the_whole(user, photo):
    drag(user, "Try a box", (4, 6), (30, 40))
    user.run()
    said, boxed = user.window.notices.text, user.window.viewer.content.noise_map.layer.values
    user.window.notices.buttons[0].click()
    user.wait()
    whole = user.window.shown.result
    assert f"σ {whole.noise_sigma:.3g}" in said
    assert boxed[10, 10] == pytest.approx(whole.noise_map[10, 10]) and not boxed[0, 0]


def test_a_setting_out_of_range_is_explained_and_does_not_spoil_a_project(user, photo, tmp_path):
    user.qtbot.keyClicks(fields(user)["colour_strength"], "9")
    user.press_run()
    user.wait()
    assert "from 0 to 4" in user.window.notices.text
    user.save(user.window.saving.project_action, tmp_path / "work.tsproj")
    assert not ts.load_project(tmp_path / "work.tsproj").recipe.settings and not user.window.document.modified


def test_the_bits_in_use_are_told():
    twelve, sixteen = (ts.Dataset(np.full((4, 6), top, np.uint16), "image") for top in (4000, 60000))
    assert (size_and_kind(twelve), size_and_kind(sixteen)) == ("6×4 grey, 12 of 16 bits", "6×4 grey, 16-bit")
