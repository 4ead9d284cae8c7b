from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from nibabel.processing import resample_from_to
from scipy.spatial.transform import Rotation

import tensorstudio as ts
from tensorstudio.errors import InputError
from tensorstudio.inspection.annotations import Annotations
from tensorstudio.inspection.label_names import label_names
from tensorstudio.inspection.overlays import overlay_of
from tensorstudio.inspection.regions import ellipse
from tensorstudio.inspection.rulers import Ruler

TILTED = Rotation.from_euler("xyz", (-20, 12, 100), degrees=True).as_matrix()


@pytest.mark.parametrize("own", [np.diag([-1, 1, 1]), TILTED], ids=["flipped", "oblique"])
@pytest.mark.parametrize("order", [0, 1])
def test_an_overlay_lies_where_nibabel_resamples_it(scan, turn, own, order):
    base, target = scan(np.zeros((14, 12, 10)), turn)
    other, source = scan(np.random.default_rng(0).random((13, 9, 17)), own, (1.3, 2.1, 1.1), "other")
    found = replace(overlay_of(other, base), smooth=bool(order)).on_grid(base)
    expected = resample_from_to(source, target, order, mode="nearest").get_fdata()
    # A voxel reaches half a step beyond its centre.
    reached = resample_from_to(source, target, 0, mode="grid-constant", cval=-1).get_fdata() >= 0
    assert 0.1 < reached.mean() < 0.9
    assert np.array_equal(~np.isnan(found), reached)
    assert found[reached] == pytest.approx(expected[reached], abs=1e-4)


def test_the_same_scan_stored_another_way_lies_on_itself(scan, turn, tmp_path):
    base, image = scan(np.random.default_rng(1).random((6, 7, 8)), turn)
    nib.save(image.as_reoriented([[2, -1], [0, 1], [1, -1]]), tmp_path / "turned.nii")
    assert np.array_equal(overlay_of(ts.load(tmp_path / "turned.nii"), base).on_grid(base), base.values)


def test_a_series_follows_one_as_long_and_otherwise_shows_the_volume_chosen(scan):
    series, _ = scan(np.ones((4, 4, 4, 1)) * [10, 20, 30], np.eye(3))
    single, _ = scan(np.ones((4, 4, 4)), np.eye(3), name="single")
    assert overlay_of(series, series).describe(series, (1, 1, 1, 2)) == "30"
    assert replace(overlay_of(series, single), volume=1).describe(single, (1, 1, 1)) == "20"
    assert overlay_of(single, series).describe(series, (1, 1, 1, 2)) == "1"


def test_what_cannot_be_placed_is_refused(scan):
    base, _ = scan(np.zeros((6, 7, 8)), np.eye(3))
    with pytest.raises(InputError, match=r"6.7.9, but the data is 6.7.8"):
        overlay_of(ts.Dataset(np.ones((6, 7, 9)), "volume"), base)
    with pytest.raises(InputError, match="wholly outside"):
        overlay_of(ts.Dataset(base.values, "volume", nib.affines.from_matvec(np.eye(3), (90, 0, 0))), base)


def test_the_role_is_told_from_the_values():
    rng, base = np.random.default_rng(2), ts.Dataset(np.zeros((20, 20, 20)), "volume")
    noise, blocks = rng.normal(size=base.shape), np.kron(rng.integers(9, size=(4, 4, 4)), np.ones((5, 5, 5)))
    cases = [(noise > 0, "mask"), (blocks, "labels"), (noise, "map"), ((99 + 9 * noise).round(), "scan")]
    for values, role in cases:
        assert overlay_of(ts.Dataset(values), base).role == role
    clusters = noise * (noise > 2.3)
    overlay = overlay_of(ts.Dataset(clusters), base)
    assert overlay.role == "map"
    assert np.array_equal(overlay.passes(clusters[..., None]), clusters > 0)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("atlas.nii.txt", "1 Precentral_L 2001\r\n\r\n", "Precentral_L"),
        ("atlas.tsv", "index\tname\tcolor\n1\tLeft putamen\t#ff0000\n", "Left putamen"),
        ("atlas.txt", "# No. Name R G B\n  1   Left-Putamen   236 13 176 0\n", "Left-Putamen"),
    ],
)
def test_labels_are_named_by_the_file_beside_them(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert label_names(tmp_path / "atlas.nii.gz") == {"1": expected}


def test_a_project_keeps_its_annotations(scan, turn, tmp_path):
    base, _ = scan(np.zeros((6, 7, 8)), turn)
    other, _ = scan(np.random.default_rng(3).normal(size=(5, 5, 5)), TILTED, name="other")
    overlay = replace(overlay_of(other, base, {"1": "one"}), opacity=0.3)
    regions, rulers = (ellipse(np.s_[1:5, 1:6, 2:3], (0, 1)),), (Ruler(start=(0, 0, 1), end=(3.5, 2, 1)),)
    project = ts.Project(
        scene=ts.Scene(data=base),
        annotations=Annotations(regions=regions, rulers=rulers, overlays=(overlay,)),
    )
    ts.save_project(tmp_path / "work.tsproj", project)
    opened = ts.load_project(tmp_path / "work.tsproj")
    (kept,) = opened.annotations.overlays
    assert (opened.annotations.regions, opened.annotations.rulers) == (regions, rulers)
    assert replace(kept, data=other) == overlay
    assert np.array_equal(kept.on_grid(opened.scene.data), overlay.on_grid(base), equal_nan=True)
