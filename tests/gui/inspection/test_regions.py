import csv

import nibabel as nib
import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QMessageBox

import tensorstudio as ts
from tensorstudio.gui.files.choosing import ChoiceDialog

VALUES = np.random.default_rng(0).normal(100, 10, (20, 22, 12, 3)).astype(np.float32)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_box_is_measured_before_and_after_and_its_name_stays_text(inspector, user, tmp_path):
    inspector.open(VALUES)
    regions = inspector.panel.regions
    inspector.drag("Box region", (3, 4, 5, 1), (8, 10, 5, 1))
    inspector.viewer.show_result(VALUES / 2)
    regions.table.topLevelItem(0).setText(0, '=SUM(A1), "<b>"')
    user.wait()
    inside = VALUES[3:9, 4:11, 5, 1].astype(float)
    assert regions.table.topLevelItem(0).text(1) == f"\n{inside.mean():.3g}\n{inside.mean() / 2:.3g}"
    assert list(regions.plot.legend) == ["input", "result"]
    assert not inspector.document.damaged.missing.any()

    copy, save = regions.statistics_actions
    user.save(save, tmp_path / "statistics.csv")
    before, after = rows_of(tmp_path / "statistics.csv")
    assert (before["region"], after["values"], after["volume"]) == ('\'=SUM(A1), "<b>"', "result", "1")
    found = [float(each) for each in (before["sd"], after["mean"], after["mm3"])]
    assert found == pytest.approx([inside.std(ddof=1), inside.mean() / 2, 42 * 9])
    copy.trigger()
    user.wait()
    assert list(csv.DictReader(QApplication.clipboard().text().splitlines(), dialect="excel-tab")) == [
        before,
        after,
    ]

    user.save(regions.course_actions[1], tmp_path / "courses.csv")
    means = [float(row["mean"]) for row in rows_of(tmp_path / "courses.csv")]
    assert means[:3] == pytest.approx(VALUES[3:9, 4:11, 5].mean((0, 1)))


def test_a_lesion_is_painted_filled_in_and_saved_as_a_mask(inspector, user, tmp_path):
    image = inspector.open(VALUES)
    inspector.viewer.options.brush.setValue(1)
    for k in (2, 5, 9):
        inspector.drag("Paint region", (4, 6, k, 0), (11, 6, k, 0))
    inspector.panel.regions.between_action.trigger()
    user.wait()
    inspector.drag("Box region", (10, 2, 2, 0), (15, 9, 2, 0), button=Qt.MouseButton.RightButton)
    expected = np.zeros(VALUES.shape[:3], bool)
    expected[4:12, 6, 2:10], expected[10:, :, 2] = True, False
    assert np.array_equal(inspector.mask(), expected)
    assert inspector.panel.regions.table.topLevelItem(0).text(4).strip() == str(62 * 9)

    user.save(inspector.panel.regions.mask_action, tmp_path / "lesion.nii.gz")
    saved = nib.load(tmp_path / "lesion.nii.gz")
    assert np.array_equal(saved.get_fdata(), expected)
    assert saved.affine == pytest.approx(image.affine)


def test_a_label_file_stored_another_way_gives_named_regions(inspector, user, tmp_path):
    image = inspector.open(VALUES[..., 0])
    labels = np.zeros(image.shape, np.float32)
    labels[2:6, 3:9, 1:4], labels[12:18, 10:14, 6:11] = 4, 9
    nib.save(
        nib.Nifti1Image(labels, image.affine).as_reoriented([[1, -1], [2, 1], [0, -1]]), tmp_path / "aseg.nii"
    )
    (tmp_path / "aseg.tsv").write_text("index\tname\n9\tLeft thalamus\n")
    inspector.panel.regions.editing.add_file(tmp_path / "aseg.nii")
    user.wait()
    assert [each.name for each in inspector.document.annotations.regions] == ["aseg 4", "Left thalamus"]
    assert np.array_equal(inspector.mask(1), labels == 9)
    inspector.panel.regions.table.choose(1)
    assert labels[inspector.viewer.camera.cursor] == 9


def test_a_ruler_gives_millimetres_and_a_profile(inspector, user, tmp_path):
    image = inspector.open(np.indices((20, 22, 12))[0])
    inspector.drag("Ruler", (2, 3, 6), (17, 15, 6))
    user.save(inspector.panel.rulers.profile_actions[1], tmp_path / "profile.csv")
    first, *_, last = rows_of(tmp_path / "profile.csv")
    length = np.linalg.norm(np.subtract(*nib.affines.apply_affine(image.affine, [(2, 3, 6), (17, 15, 6)])))
    found = [float(each) for each in (first["value"], last["value"], last["distance_mm"])]
    assert found == pytest.approx([2, 17, length], abs=0.3)  # The mouse is at whole points of the screen.


def test_annotations_are_undone_asked_about_and_kept(inspector, user, qtbot, tmp_path):
    inspector.open(VALUES)
    document, window = inspector.document, user.window
    inspector.drag("Ellipse region", (3, 4, 5, 0), (12, 15, 5, 0))
    inspector.panel.overlays.add_file(inspector.write("mask.nii", VALUES[..., 0] > 100))
    user.wait()
    made = document.annotations
    qtbot.keyClick(inspector.panel.regions.table, Qt.Key.Key_Delete)
    assert not document.annotations.regions
    window.editing.undo_action.trigger()
    assert document.annotations == made

    user.answer, user.questions = QMessageBox.StandardButton.Cancel, 0
    user.save(window.saving.result_action, tmp_path / "result.nii")
    window.opening.open_sample("cat")
    user.wait()
    assert (user.questions, document.annotations) == (1, made)

    user.save(window.saving.project_action, tmp_path / "work.tsproj")
    window.opening.open_sample("cat")
    user.wait()
    assert (user.questions, inspector.panel.regions.table.topLevelItemCount()) == (1, 0)
    user.open(tmp_path / "work.tsproj")
    assert document.annotations.regions == made.regions
    assert inspector.panel.overlays.table.topLevelItem(0).text(0) == "mask.nii"


@pytest.mark.parametrize(
    ("kind", "shape"),
    [("image", (20, 24, 3)), ("video", (4, 20, 24, 3)), ("tensor", (30,)), ("tensor", (9, 20, 24, 2))],
)
def test_every_kind_of_data_can_be_inspected(inspector, user, kind, shape, tmp_path, monkeypatch):
    monkeypatch.setattr(ChoiceDialog, "exec", lambda _: True)  # It asks what a bare array's axes are.
    data = ts.Dataset(np.random.default_rng(1).random(shape), kind)
    user.window.opening.open_dataset(data)
    user.wait()
    camera, panel = inspector.viewer.camera, inspector.panel
    ends = [tuple(at if a in camera.plane.axes else 1 for a in range(len(data.grid))) for at in (2, 7)]
    for tool in ("Ellipse region", "Paint region", "Ruler", "Box region"):
        inspector.drag(tool, *ends)
    user.save(panel.regions.statistics_actions[1], tmp_path / "statistics.csv")
    box = data.values[tuple(slice(a, b + 1) for a, b in zip(*ends, strict=True))]
    assert float(rows_of(tmp_path / "statistics.csv")[2]["mean"]) == pytest.approx(box.mean())

    np.save(tmp_path / "over.npy", data.values)
    panel.overlays.add_file(tmp_path / "over.npy")
    user.wait()
    for each in (
        panel.view.montage_action,
        panel.view.projection_action,
        panel.header_action,
        panel.copy_action,
    ):
        each.trigger()
    user.wait()
    assert len(inspector.document.annotations.overlays) == 1, user.window.notices.text
    assert not QApplication.clipboard().image().isNull()
