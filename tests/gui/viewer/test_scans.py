from itertools import permutations, product

import nibabel
import numpy as np
import pytest
from PyQt6.QtCore import Qt
from scipy.spatial.transform import Rotation

from tensorstudio import Dataset
from tensorstudio.data.strokes import WholeSlice
from tensorstudio.gui.viewer.planes import planes_of

Modifier = Qt.KeyboardModifier
SHAPE = (20, 24, 16)
MARKER = (-7, 6, 5)  # Millimetres to the subject's left, front and top.
STEPS = {
    "RAS": np.diag([1.0, 1, 1.5]),
    "LAS": np.diag([-1.0, 1, 1.5]),
    "LPI": np.diag([-1.0, -1, -1.5]),
    "PIR": np.array([[0, 0, 1.5], [-1, 0, 0], [0, -1, 0]]),
    "oblique": Rotation.from_euler("xyz", (15, -12, 20), degrees=True).as_matrix() @ np.diag([-1, 1, 1.5]),
}


def scan(steps):
    """Return a scan that is centred on the origin, and the voxel of its bright marker."""
    affine = nibabel.affines.from_matvec(steps, -steps @ (np.array(SHAPE) - 1) / 2)
    marker = tuple(nibabel.affines.apply_affine(np.linalg.inv(affine), MARKER).round().astype(int).tolist())
    values = np.zeros(SHAPE)
    values[marker] = 1
    return Dataset(values, "volume", affine), marker


@pytest.mark.parametrize("radiological", [True, False])
@pytest.mark.parametrize("orientation", STEPS)
def test_a_marker_on_the_subjects_left_stays_by_the_letter_l(hand, viewer, orientation, radiological):
    data, marker = scan(STEPS[orientation])
    hand.open(data)
    viewer.action("Radiological").setChecked(radiological)
    viewer.camera.move_cursor(dict(enumerate(marker)))
    across = "RL" if radiological else "LR"

    for pane, letters, nearest in zip(
        viewer.stage.shown, (across + "AP", across + "SI", "APSI"), ("LA", "LS", "AS"), strict=False
    ):
        screen, frame = hand.screen(pane), pane.frame
        screen[: int(frame.top()) + 22] = 0
        y, x = np.argwhere((screen == 255).all(-1)).mean(0)
        assert pane.plane.letters == letters
        assert letters[int(x > frame.center().x())] + letters[2 + int(y > frame.center().y())] == nearest

    exported = hand.pixels(viewer.picture(data.values))[..., 0]
    y, x = np.argwhere(exported == 255).mean(0) > np.array(exported.shape) / 2
    assert {viewer.camera.plane.letters[int(x)], viewer.camera.plane.letters[2 + int(y)]} <= set("LAS")


def test_every_voxel_order_gets_the_letters_that_nibabel_gives_it():
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        affine = nibabel.affines.from_matvec(STEPS["oblique"][:, order] * signs)
        codes = nibabel.aff2axcodes(affine)
        for plane in planes_of(Dataset(np.zeros((2, 2, 2)), "volume", affine)):
            ends = [plane.letters[2 * n + (not flip)] for n, flip in enumerate(plane.flips)]
            assert ends == [codes[axis] for axis in plane.axes]


@pytest.mark.parametrize("affine", [None, np.zeros((4, 4)), np.full((4, 4), np.nan)])
def test_no_side_is_claimed_without_a_usable_affine(hand, viewer, affine):
    hand.open(Dataset(np.ones(SHAPE), "volume", affine))
    assert not any(plane.letters for plane in viewer.camera.planes)
    assert not viewer.action("Radiological").isEnabled()


def test_voxels_have_their_true_aspect_and_the_brush_is_round(hand, viewer):
    hand.open(Dataset(np.zeros((60, 60, 20)), "volume", np.diag([1, 1, 3, 1])))
    viewer.sliders.planes.activated.emit(1)
    origin, across, up = (viewer.widget_position(index)[1] for index in ((0, 5, 0), (45, 5, 0), (0, 5, 15)))
    assert (across - origin).manhattanLength() == pytest.approx((up - origin).manhattanLength(), abs=1)

    hand.use("Brush")
    viewer.options.brush.setValue(15)
    hand.drag((30, 5, 10))

    assert (np.ptp(np.argwhere(hand.damaged.missing), axis=0) + 1).tolist() == [15, 1, 5]


def test_a_click_links_the_planes_and_reads_out_voxel_millimetres_and_value(hand, viewer):
    data, marker = scan(STEPS["LAS"])
    hand.open(data)
    viewer.show_result(data.values / 4)
    said, picked = [], []
    viewer.readout.connect(said.append)
    viewer.picked.connect(picked.append)

    hand.drag(marker)

    x, y, z = nibabel.affines.apply_affine(data.affine, marker)
    assert picked == [marker] == [viewer.camera.cursor]
    assert said[-1] == f"voxel {list(marker)}  ·  ({x:.1f}, {y:.1f}, {z:.1f}) mm  ·  1 → 0.25"


def test_the_wheel_and_keys_move_through_the_slices_of_their_own_pane(hand, viewer, qtbot):
    hand.open(scan(STEPS["RAS"])[0])
    axial, coronal, sagittal = viewer.stage.shown[:3]

    hand.wheel(axial, 2)
    for _ in range(4):  # A touchpad
        hand.wheel(coronal, -0.25)
    qtbot.keyClick(sagittal, Qt.Key.Key_Right)
    hand.use("Next slice")

    assert viewer.camera.cursor == (12, 11, 10)
    assert viewer.focus() == (slice(12, 13), slice(0, 24), slice(0, 16))
    assert viewer.sliders.rows[0].slider.value() == 12


def test_a_double_click_maximises_a_pane_and_another_restores_them(hand, viewer, qtbot):
    hand.open(scan(STEPS["RAS"])[0])
    pane = viewer.stage.shown[4]
    for count in (1, 6):
        qtbot.mouseDClick(pane, Qt.MouseButton.LeftButton)
        assert len(viewer.stage.shown) == count
        assert (pane.plane.name, pane.isVisible()) == ("Coronal", True)


def test_one_slice_of_one_volume_is_marked_and_its_time_course_compared(hand, viewer):
    values = np.random.default_rng(0).random((9, 10, 6, 7))
    hand.open(Dataset(values, "volume", np.eye(4)), clean=False)
    hand.wheel(viewer.stage.main, 4, Modifier.ShiftModifier)
    hand.use("Mark this slice")
    viewer.show_result(values + 1)
    hand.drag((2, 7, 3, 4))

    assert hand.steps == [WholeSlice(span=((0, 9), (0, 10), (3, 4), (4, 5)))]
    assert np.array_equal(viewer.course.before.yData, values[2, 7, 3])
    assert np.array_equal(viewer.course.after.yData, values[2, 7, 3] + 1)
    assert viewer.course.marked.xData.tolist() == [4]

    viewer.show_input(hand.damaged, values)
    assert np.flatnonzero(np.isnan(viewer.course.before.yData)).tolist() == [4]


@pytest.mark.parametrize(
    ("scope", "series", "slices", "volumes"),
    [
        (0, False, [2], [1]),
        (1, False, [1, 2, 3], [1]),
        (2, False, [0, 1, 2, 3, 4], [1]),
        (0, True, [2], [0, 1, 2]),
    ],
)
def test_a_stroke_applies_to_the_chosen_slices_and_volumes(hand, viewer, scope, series, slices, volumes):
    hand.open(Dataset(np.zeros((12, 12, 5, 3)), "volume", np.eye(4)))
    hand.use("Brush")
    options = viewer.options
    options.scope.setCurrentIndex(scope)
    options.first.setValue(3)
    options.last.setValue(1)
    options.series.setChecked(series)

    hand.drag((3, 8, 2, 1))

    assert np.argwhere(hand.damaged.missing).tolist() == [[3, 8, k, t] for k in slices for t in volumes]


def test_a_trial_box_has_depth_and_a_click_removes_it(hand, viewer):
    hand.open(Dataset(np.zeros((30, 30, 80, 2)), "volume", np.eye(4)))
    boxes = []
    viewer.box_changed.connect(boxes.append)
    hand.use("Try a box")

    hand.drag((20, 4, 75, 0), (5, 12, 75, 0))
    hand.drag((9, 9, 75, 0))

    assert boxes == [(slice(5, 21), slice(4, 13), slice(48, 80), slice(0, 2)), None]
    assert not hand.steps
