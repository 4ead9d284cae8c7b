from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from nibabel.processing import resample_from_to
from PyQt6.QtGui import QImage

from tensorstudio.gui.inspection.about import ZoomLabel
from tests.gui.viewer.conftest import Hand

SHAPE = 20, 22, 12
NOISE = np.random.default_rng(0).random(SHAPE)


def test_an_overlay_is_on_screen_where_nibabel_puts_it(inspector, user):
    image = inspector.open(np.zeros(SHAPE))
    blocks = np.kron(np.random.default_rng(1).choice([-5, 0, 1, 5], (5, 5, 5)), np.ones((3, 3, 3)))
    path = inspector.write("z.nii", blocks, nib.affines.from_matvec(np.diag([-4, 4, 4]), (30, -25, -25)))
    overlays, viewer = inspector.panel.overlays, inspector.viewer
    overlays.add_file(path)
    user.wait()
    overlays.role.activated.emit(overlays.role.findText("Statistical map"))
    for control, value in ((overlays.opacity, 100), (overlays.threshold, 2), (overlays.top, 5)):
        control.setValue(value)
    viewer.action("Radiological").setChecked(False)
    viewer.action("Crosshair").setChecked(False)
    expected = resample_from_to(nib.load(path), image, 0, mode="grid-constant").get_fdata()
    for pane in viewer.stage.shown[:3]:
        pane.shows_scale = False
        place, inner = pane.plane.position(viewer.camera.cursor), [range(2, n - 2) for n in SHAPE]
        voxels = [
            v
            for v in np.ndindex(SHAPE)
            if pane.plane.position(v) == place and all(map(range.__contains__, inner, v))
        ]
        red, _, blue = inspector.colours(pane, *voxels).T
        values = expected[tuple(np.transpose(voxels))]
        assert {-5, 5} <= set(values)
        # A few centres lie within a point of the screen from a block's edge.
        assert np.mean(np.sign(red - blue) == np.sign(values) * (abs(values) > 2)) > 0.93
    assert not inspector.document.damaged.missing.any()
    assert not inspector.document.scene.damage


def test_an_overlay_that_does_not_fit_is_explained(inspector, user):
    inspector.open(NOISE)
    inspector.panel.overlays.add_file(
        inspector.write("far.nii", NOISE, nib.affines.from_matvec(np.eye(3), (500, 0, 0)))
    )
    user.wait()
    assert "far.nii lies wholly outside" in user.window.notices.text


def test_go_to_takes_millimetres_or_a_voxel_and_gives_the_range(inspector):
    image, go = inspector.open(NOISE), inspector.panel.go_to
    x, y, z = nib.affines.apply_affine(image.affine, (3, 17, 2))
    inspector.type(go.millimetres, f"(x = {x:.1f}; {y:.1f} {z:.1f}) mm".replace("-", "−"))
    assert (inspector.viewer.camera.cursor, go.index.text()) == ((3, 17, 2), "3, 17, 2")
    inspector.type(go.index, "4 22 1")
    assert "j 0 to 21" in go.problem.text()
    inspector.type(go.index, "[4, 21, 1]")
    assert (inspector.viewer.camera.cursor, go.problem.isVisible()) == ((4, 21, 1), False)


def test_a_b0_has_its_own_contrast_and_volumes_alike_share_one(inspector, user, tmp_path):
    (tmp_path / "scan.bval").write_text("0 1000 1000 1000")
    inspector.open(NOISE[..., None] * [800, 100, 104, 97])
    viewer, looks = inspector.viewer, []
    for volume in range(4):
        viewer.camera.move_cursor({3: volume})
        looks.append(viewer.content.look)
    assert [each.high for each in looks] == pytest.approx([800, 102, 102, 102], rel=0.01)
    assert looks[1] == looks[2] == looks[3]
    assert "b = 1000" in user.window.about.facts

    viewer.contrast.set_look(replace(looks[3], high=looks[3].high / 2))
    viewer.camera.move_cursor({3: 0})
    assert viewer.content.look.high == pytest.approx(400, rel=0.01)
    viewer.action("Contrast for each volume").setChecked(False)
    assert viewer.content.look.high == pytest.approx(51, rel=0.01)


def test_a_montage_shows_its_slices_and_is_drawn_on(inspector, user, qtbot):
    inspector.open(np.indices(SHAPE)[2])
    view, viewer = inspector.panel.view, inspector.viewer
    viewer.action("Crosshair").setChecked(False)
    view.montage_action.trigger()
    for box, value in ((view.count, 4), (view.first, 1), (view.last, 10)):
        box.setValue(value)
    greys = [inspector.colours(pane, (10, 11, 0))[0, 0] for pane in viewer.stage.shown]
    assert greys == pytest.approx(255 * np.array([1, 4, 7, 10]) / 11, abs=1)
    inspector.drag("Box region", (3, 4, 7), (5, 6, 7))
    assert np.argwhere(inspector.mask())[[0, -1]].tolist() == [[3, 4, 7], [5, 6, 7]]
    viewer.camera.step(5)
    assert (viewer.camera.montage, view.first.value()) == ((2, 5, 8, 11), 2)
    view.montage_action.trigger()
    assert viewer.action("Three planes").isChecked()


def test_a_projection_shows_the_greatest_value_and_a_click_goes_to_it(inspector):
    values = np.kron(np.random.default_rng(2).random((5, 11, 12)) ** 6, np.ones((4, 2, 1)))
    inspector.open(values)
    view, viewer = inspector.panel.view, inspector.viewer
    view.projection_action.trigger()
    pane, look = viewer.stage.main, viewer.content.look
    for thickness, slices in ((0, slice(None)), (3, slice(5, 8))):
        view.slab.setValue(thickness)
        greys = inspector.colours(pane, (5, 4, 0), (14, 17, 0))[:, 0]
        assert greys == pytest.approx(255 * values[[5, 14], [4, 17], slices].max(1) / look.high, abs=1)
    view.slab.setValue(0)
    inspector.drag("Pan", (5, 4, 6))
    assert viewer.camera.cursor == (5, 4, values[5, 4].argmax())
    viewer.action("Brush").trigger()
    assert not view.projection_action.isChecked()


def test_a_figure_has_its_letters_and_a_true_scale_bar(inspector, user, tmp_path):
    values = np.zeros(SHAPE)
    values[5:15, 6:16] = 1  # 20 mm from left to right.
    inspector.open(values)
    inspector.viewer.action("Three planes").setChecked(False)
    inspector.viewer.contrast.set_levels(0, 2)
    user.wait()
    user.save(inspector.panel.save_action, tmp_path / "figure.png")
    pixels = Hand.pixels(QImage(str(tmp_path / "figure.png")))
    block, bar = ((pixels == grey).all(-1).sum(1).max() for grey in (128, 255))
    assert 20 * bar / block == pytest.approx(10, rel=0.02)
    yellow = np.argwhere(pixels[..., 0] - pixels[..., 2] > 100) / pixels.shape[:2]
    assert (yellow.min(0) < 0.05).all() and (yellow.max(0) > 0.95).all()


def test_the_header_is_searched_and_its_text_stays_text(inspector, user, tmp_path):
    image = nib.Nifti1Image(NOISE, np.eye(4))
    image.header["descrip"], image.header["xyzt_units"] = "<b>TE=30</b>", 255
    nib.save(image, tmp_path / "odd.nii")
    user.open(tmp_path / "odd.nii")
    inspector.panel.header_action.trigger()
    user.wait()
    inspector.panel.header.search.setText("te=")
    assert inspector.panel.header.text.toPlainText().split() == ["NIfTI", "header", "descrip", "<b>TE=30</b>"]


def test_the_zoom_is_shown(inspector, user):
    for name in ("Actual size", "Zoom in"):
        inspector.viewer.action(name).trigger()
    user.wait()
    assert user.window.findChild(ZoomLabel).text() == "Zoom 125%"


def test_a_map_is_seen_in_every_view(window):
    viewer, values = window.viewer, window.document.scene.data.values
    viewer.show_result(values / 2)
    viewer.show_map("Uncertainty", values[..., 0])
    for view in ("Side by side", "Residual", "Error", "Noise map"):
        viewer.action(view).trigger()
        captions = [pane.caption for pane in viewer.stage.shown]
        assert captions.count("Uncertainty") == 1
        assert view == "Side by side" or captions[1].startswith(view)
