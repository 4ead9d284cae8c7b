import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider

from tensorstudio import Dataset
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.data.result import Group
from tensorstudio.data.strokes import Box, ImportedMask
from tensorstudio.gui.viewer.grid import Grid
from tensorstudio.gui.viewer.shading import GAP_COLOUR, Layer, reduced

Modifier = Qt.KeyboardModifier
RNG = np.random.default_rng(0)
PHOTO = Dataset(RNG.integers(256, size=(20, 30, 3), dtype=np.uint8), "image")
GAP = list(GAP_COLOUR)


def flat(level, shape=(20, 30)):
    return Dataset(np.full(shape, level, np.uint8), "image")


@given(st.integers(0, 3), st.integers(0, 3), st.floats(0, 0.8))
def test_a_cell_is_the_mean_of_its_known_pixels(across, down, share):
    rng, (width, height) = np.random.default_rng(1), (2**across, 2**down)
    values, missing = rng.random((16, 24, 3)), rng.random((16, 24, 1)) < share
    cells = reduced(Layer("", values, missing=missing.repeat(3, -1)), (width, height))

    blocks = np.ma.array(values, mask=missing.repeat(3, -1)).reshape(16 // height, height, -1, width, 3)
    assert np.allclose(np.moveaxis(cells.values, 0, -1), blocks.mean((1, 3)).filled(np.nan), equal_nan=True)


def test_fine_stripes_do_not_alias_when_zoomed_out_and_a_thin_gap_stays_in_sight(hand, viewer):
    values = np.zeros((1501, 3003), np.uint8)
    values[:, ::2] = 254
    hand.open(Dataset(values, "image"), Box(span=((701, 702),)))
    pane, middle = viewer.widget_position((701, 1500))
    screen = hand.screen(pane)[middle.y() - 60 : middle.y() + 60, middle.x() - 150 : middle.x() + 150]

    assert np.abs(screen[:50] - 127).max() <= 1
    assert (screen[..., 0] - screen[..., 1]).max(0).min() > 60


def test_pixels_stay_in_place_at_any_zoom(hand, viewer):
    values = RNG.integers(256, size=(300, 700, 3), dtype=np.uint8)
    hand.open(Dataset(values, "image"))
    pane, point = viewer.widget_position((255, 512))
    for notches in (12, 40):
        hand.wheel(pane, notches, at=point)
        index = pane.index_at(point.toPointF())
        assert np.abs(np.subtract(index, (255, 512))).max() <= 1
        assert hand.colour(index) == values[index].tolist()


@pytest.mark.parametrize("zoom", [0, -6])
def test_what_is_under_a_gap_never_reaches_the_screen_in_an_experiment(hand, viewer, zoom):
    values, missing = RNG.integers(256, size=(200, 300, 3), dtype=np.uint8), RNG.random((200, 300, 3)) < 0.5
    screens = []
    for under in (0, 255):
        hand.open(Dataset(np.where(missing, np.uint8(under), values), "image"), ImportedMask.of(missing))
        viewer.show_result(values / 2)
        hand.use("Residual", "Fit")
        hand.wheel(viewer.stage.main, zoom)
        screens.append(np.concatenate([hand.screen(pane).ravel() for pane in viewer.stage.shown]))
    assert np.array_equal(*screens)


def test_gaps_are_solid_or_translucent_or_hidden_and_a_missing_channel_is_zero(hand, viewer):
    missing = np.zeros(PHOTO.shape, bool)
    missing[3, 4] = missing[5, 6, 1] = True
    red, _, blue = PHOTO.values[5, 6]

    hand.open(PHOTO, ImportedMask.of(missing))
    assert (hand.colour((3, 4)), hand.colour((5, 6))) == (GAP, [red, 0, blue])
    assert viewer.content.describe((3, 4)).endswith("missing")
    hand.open(PHOTO, ImportedMask.of(missing), clean=False)
    assert hand.colour((3, 4)) == pytest.approx((PHOTO.values[3, 4] + GAP) / 2, abs=14)
    hand.use("Show mask")
    assert hand.colour((3, 4)) == PHOTO.values[3, 4].tolist()


def test_a_live_buffer_is_read_again_each_time(hand, viewer):
    hand.open(flat(0))
    live = np.zeros((20, 30))
    for level in (50, 200):
        live[...] = level
        viewer.show_result(live)
        assert hand.colour((4, 4), side=1) == [level] * 3


def test_the_wipe_is_dragged_and_holding_o_shows_the_input(hand, viewer, qtbot):
    hand.open(flat(50))
    viewer.show_result(flat(200).values)
    hand.use("Wipe")
    assert [hand.colour((3, x))[0] for x in (10, 20, 28)] == [50, 200, 200]
    pane, end = viewer.widget_position((3, 24))
    qtbot.mousePress(pane, Qt.MouseButton.LeftButton, pos=QPoint(round(pane.wipe_x), end.y()))
    qtbot.mouseRelease(pane, Qt.MouseButton.LeftButton, pos=end)
    assert [hand.colour((3, x))[0] for x in (10, 20, 28)] == [50, 50, 200]

    hand.use("Result")
    qtbot.keyPress(pane, Qt.Key.Key_O)
    assert hand.colour((3, 28))[0] == 50
    qtbot.keyRelease(pane, Qt.Key.Key_O)
    assert hand.colour((3, 28))[0] == 200


def test_residual_and_error_are_signed_and_error_needs_clean_data(hand, viewer):
    hand.open(flat(100))
    result = np.full((20, 30), 100.0)
    result[:5], result[5:10] = 110, 95
    viewer.show_result(result)

    hand.use("Residual")
    assert [hand.colour((y, 3), side=1)[0] for y in (2, 7, 12)] == [0, 191, 128]
    hand.use("Error")
    too_high, too_low = (hand.colour((y, 3), side=1) for y in (2, 7))
    assert too_high[0] > too_high[2] and too_low[0] < too_low[2]

    hand.open(flat(100), clean=False)
    assert not viewer.action("Error").isEnabled()
    assert viewer.action("Side by side").isChecked()


def test_a_map_replaces_the_result_and_patches_are_outlined(hand, viewer):
    hand.open(PHOTO)
    viewer.show_result(PHOTO.values)
    viewer.show_map("σ", np.tile(np.arange(30.0), (20, 1)))
    assert sum(hand.colour((3, 0), side=1)) < 30 and sum(hand.colour((3, 29), side=1)) > 600
    viewer.show_map("", None)
    assert hand.colour((3, 0), side=1) == PHOTO.values[3, 0].tolist()

    hand.open(flat(0))
    viewer.show_patches(Group(((2, 2), (10, 20)), (4, 4), *[np.zeros(1)] * 3, 1, 1))
    pane = viewer.stage.main
    warmth = hand.screen(pane) @ (1, 0, -1)
    for drawn, middle in ((warmth > 50, (3.5, 3.5)), (warmth < -50, (11.5, 21.5))):
        assert np.argwhere(drawn).mean(0) == pytest.approx(
            (pane.position_of(middle).y(), pane.position_of(middle).x()), abs=7
        )


def test_one_window_and_level_serves_the_input_and_the_result(hand, viewer):
    hand.open(flat(100))
    viewer.show_result(flat(110).values)
    hand.use("Contrast…")
    viewer.contrast.popover.level_box.setValue(100)
    viewer.contrast.popover.window_box.setValue(40)
    viewer.contrast.popover.close()
    assert (hand.colour((3, 3)), hand.colour((3, 3), side=1)) == ([128] * 3, [191] * 3)

    hand.drag((3, 3), (3, 20), keys=Modifier.ControlModifier | Modifier.ShiftModifier)
    assert 140 < hand.colour((3, 3), side=1)[0] < 170
    hand.use("Reset contrast")
    assert hand.colour((3, 3)) == [100] * 3


def test_auto_contrast_ignores_what_is_under_the_gaps(hand, viewer):
    values = np.tile(np.linspace(1e-9, 2e-9, 30), (20, 1))
    values[:2] = 1
    hand.open(Dataset(values, "image"), Box(span=((0, 2),)))
    hand.use("Auto contrast")
    assert (hand.colour((9, 0)), hand.colour((9, 29))) == ([0] * 3, [255] * 3)


def test_the_place_is_kept_through_edits_and_reset_for_other_data(hand, viewer):
    hand.open(PHOTO)
    seen = []
    viewer.focus_changed.connect(seen.append)
    hand.wheel(viewer.stage.main, 6)
    hand.open(PHOTO, RandomGaps())
    assert viewer.focus() == seen[-1] != (slice(0, 20), slice(0, 30), slice(0, 3))
    hand.open(Dataset(PHOTO.values, "image", name="another"))
    assert viewer.focus() == seen[-1] == (slice(0, 20), slice(0, 30), slice(0, 3))


def test_a_clip_plays_round_and_round(hand, viewer, qtbot, monkeypatch):
    monkeypatch.setattr(viewer.sliders._clock, "elapsed", lambda: 25)  # Milliseconds: two frames on.
    hand.open(
        Dataset(np.arange(4, dtype=np.uint8)[:, None, None].repeat(5, 1).repeat(5, 2), "video", fps=100)
    )
    viewer.sliders.rows[0].slider.setValue(3)
    assert hand.pixels(viewer.picture(hand.damaged.values)).max() == 3
    hand.use("Play")
    qtbot.waitUntil(lambda: viewer.camera.cursor[0] == 1, timeout=120_000)
    hand.open(PHOTO)
    assert not viewer.action("Play").isChecked()


AWKWARD = {
    "tiny": Dataset(RNG.random((3, 2)), "image"),
    "one pixel": Dataset(np.ones((1, 1, 3)), "image"),
    "one row": Dataset(RNG.random((1, 50)), "image"),
    "constant": Dataset(np.full((5, 5), 1e9), "image"),
    "all NaN": Dataset(np.full((4, 5, 3), np.nan), "image"),
    "infinite": Dataset(np.array([[np.inf, -np.inf, 1e-9], [np.nan, 0, 2e-9]]), "image"),
    "16 bits": Dataset(RNG.integers(4096, size=(6, 7), dtype=np.uint16), "image"),
    "one frame": Dataset(RNG.random((1, 6, 7, 3)), "video"),
    "one slice": Dataset(RNG.random((1, 6, 7)), "volume", np.eye(4)),
    "colour volume": Dataset(RNG.random((8, 9, 10, 3)), "volume", np.eye(4), axes="ijkc"),
    "three volumes": Dataset(RNG.random((4, 5, 6, 3)), "volume"),
    "vector": Dataset(RNG.random(40)),
    "matrix": Dataset(RNG.random((2, 90))),
    "order 3": Dataset(RNG.random((5, 4, 3))),
    "order 6": Dataset(RNG.random((3, 4, 2, 3, 2, 2))),
}


@pytest.mark.filterwarnings("error")
def test_every_kind_of_data_is_shown_painted_and_survives_every_command(hand, viewer):
    viewer.resize(560, 400)
    for name, data in AWKWARD.items():
        hand.open(data)
        viewer.show_result(np.nan_to_num(data.values, posinf=0, neginf=0) / 2)
        index = tuple(length - 1 for length in data.grid)
        hand.use("Brush")
        viewer.options.brush.setValue(1)
        hand.drag(index)
        assert np.argwhere(hand.damaged.missing)[:, : len(index)].tolist()[0] == list(index), name
        assert not viewer.picture(data.values).isNull()
        assert viewer.minimumSizeHint().width() <= 560

        for each in (*viewer.view_actions, *viewer.mask_actions, *viewer.display_actions):
            each.trigger()
            viewer.stage.main.grab()
        viewer.contrast.popover.close()
        hand.use("Side by side")


def test_every_control_has_a_tooltip_and_takes_the_keyboard(hand, viewer):
    hand.open(AWKWARD["three volumes"])
    hand.use("Contrast…")
    for control in viewer.findChildren((QAbstractButton, QAbstractSpinBox, QComboBox, QSlider)):
        assert control.toolTip()
        assert control.focusPolicy() & Qt.FocusPolicy.TabFocus
    keys = [key.toString() for each in viewer.actions() for key in each.shortcuts()]
    assert len(keys) == len(set(keys))
    viewer.contrast.popover.close()


def test_the_grid_links_zoom_and_slice_and_its_figure_shows_the_same(hand, qtbot):
    clip = np.zeros((3, 40, 40), np.uint8)
    clip[2, 15:25, 15:25] = 200
    grid = Grid()
    qtbot.addWidget(grid)
    grid.resize(600, 400)
    grid.show()
    grid.show_pictures(Dataset(clip, "video"), [("a", clip)] * 5)
    grid.show_pictures(Dataset(clip, "video"), [("<b>", clip), ("half", clip / 2), ("gaps", clip * np.nan)])
    hand.settle()
    grid.sliders.rows[0].slider.setValue(2)
    hand.wheel(grid.panes[0], 12, Modifier.ControlModifier)

    assert [hand.screen(pane)[40, 10, 0] for pane in grid.panes[:2]] == [200, 100]
    figure = hand.pixels(grid.figure())
    for level in (200, 100):
        assert 0.15 < (figure == level).all(-1).mean() < 0.34
    assert (figure == 0).all(-1).mean() < 0.01
