import nibabel as nib
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import tensorstudio as ts
from tensorstudio.errors import InputError
from tensorstudio.inspection import records
from tensorstudio.inspection.effects import RestoredPlane
from tensorstudio.inspection.measuring import Measurand, RegionStatistics, bin_edges, statistics
from tensorstudio.inspection.projection import greatest, slab, spread_slices
from tensorstudio.inspection.regions import NamedRegion, ellipse, from_labels, prism
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.inspection.space import space_of


def region_of(mask):
    return NamedRegion(name="r").with_mask(mask)


def test_statistics_and_volume_are_those_of_numpy_and_nibabel(scan, turn):
    from nibabel.imagestats import mask_volume

    rng = np.random.default_rng(0)
    data, image = scan(rng.normal(100, 9, (9, 10, 11, 4)), turn)
    mask = np.pad(rng.random((5, 6, 7)) < 0.4, ((1, 3), (2, 2), (4, 0)))
    side, inside = Measurand("input", data, data.values), image.get_fdata()[mask]
    (row,) = records.statistics_rows([region_of(mask)], [side], (0, 0, 0, 2))
    third = inside[:, 2]
    expected = {"mean": third.mean(), "sd": third.std(ddof=1), "snr": third.mean() / third.std(ddof=1)}
    expected |= {"min": third.min(), "median": np.median(third), "max": third.max(), "volume": 2}
    expected |= {"voxels": mask.sum(), "mm3": mask_volume(nib.Nifti1Image(mask.astype("u1"), image.affine))}
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert side.time_course(region_of(mask)) == pytest.approx(inside.mean(0))
    bins = records.histogram_rows([region_of(mask)], [side], (0, 0, 0, 2))
    assert [each["count"] for each in bins] == np.histogram(third, len(bins))[0].tolist()


def test_a_clips_region_holds_for_every_frame_and_leaves_out_what_is_not_known():
    rng = np.random.default_rng(1)
    values, hidden, mask = rng.random((5, 8, 9, 3)), rng.random((5, 8, 9, 3)) < 0.1, rng.random((8, 9)) < 0.5
    values[1, :4], values[2, 4:], hidden[4] = np.nan, np.inf, True
    side = Measurand("input", ts.Dataset(values, "video"), values, hidden)
    grey = np.ma.masked_invalid(np.where(hidden, np.nan, values).mean(-1))[:, mask]
    assert side.time_course(region_of(mask)) == pytest.approx(grey.mean(1).filled(np.nan), nan_ok=True)
    assert side.within(region_of(mask), (2, 0, 0)) == pytest.approx(grey[2].compressed())


def test_too_few_values_tell_nothing():
    assert statistics(np.zeros(0)) == RegionStatistics(0)
    assert statistics(np.array([3.0])) == RegionStatistics(1, 3, None, None, 3, 3, 3)
    assert statistics(np.full(7, 0.1)).snr is None


def test_whole_numbers_fill_every_bin_alike():
    values = np.arange(3.0, 303)
    assert set(np.histogram(values, bin_edges([values, values[5:-5] + 0.3]))[0][:-1]) == {22}


@pytest.mark.parametrize("seed", range(5))
def test_regions_join_and_erase_as_sets(seed):
    rng, shape = np.random.default_rng(seed), (7, 8, 9)
    region, expected = NamedRegion(name="r"), np.zeros(shape, bool)
    for _ in range(12):
        box = tuple(slice(*sorted(rng.choice(n + 1, 2, replace=False).tolist())) for n in shape)
        erase = rng.random() < 0.4
        region, expected[box] = region.joined(prism(box), erase), not erase
        assert np.array_equal(region.on_grid(shape), expected)
        assert not region.count or expected[region.middle]


def test_an_ellipse_has_the_area_of_one_on_each_slice():
    region = ellipse(np.s_[10:90, 3:5, 20:70], (0, 2))
    assert (region.corner, region.shape) == ((10, 3, 20), (80, 2, 50))
    assert region.count == pytest.approx(2 * np.pi * 40 * 25, rel=0.005)


def test_labels_become_regions():
    labels = np.random.default_rng(2).choice([0, 3, 2035, np.nan], (6, 7, 8))
    regions = from_labels(labels, {"3": "Caudate"}, "atlas")
    assert [each.name for each in regions] == ["Caudate", "atlas 2035"]
    assert np.array_equal(regions[1].on_grid(labels.shape), labels == 2035)
    with pytest.raises(InputError, match="no mask or label file"):
        from_labels(labels / 7, {}, "t1")


def test_a_ruler_measures_millimetres_and_interpolates(scan, turn):
    data, image = scan(np.random.default_rng(3).random((9, 10, 11)), turn)
    ruler = Ruler(start=(0.5, 1, 4), end=(8, 7.25, 4))
    distances, values = Measurand("input", data, data.values).profile(ruler, (0, 0, 0))
    ends = nib.affines.apply_affine(image.affine, [ruler.start, ruler.end])
    assert distances[-1] == pytest.approx(np.linalg.norm(ends[1] - ends[0]))
    points = np.linspace(ruler.start, ruler.end, len(values)).T
    assert values == pytest.approx(map_coordinates(image.get_fdata(), points, order=1))


def test_a_point_in_millimetres_finds_its_voxel(scan, turn):
    data, image = scan(np.zeros((9, 10, 11)), turn)
    assert space_of(data).voxel_at(nib.affines.apply_affine(image.affine, (2.4, 6.6, -0.4))) == (2, 7, 0)
    with pytest.raises(InputError, match="outside the scan"):
        space_of(data).voxel_at(nib.affines.apply_affine(image.affine, (2, 9.6, 0)))


def test_microns_are_turned_into_millimetres(scan):
    data, _ = scan(np.zeros((4, 4, 4)), np.eye(3), (100, 100, 500), units=("micron", "sec"))
    assert space_of(data).voxel_size == pytest.approx(0.005)


def test_projections_pass_over_nan_and_keep_a_sign():
    slices = np.array([[1, np.nan, -5], [2, -3, 4], [np.nan, 1, 0]])
    assert greatest(slices).tolist() == [2, 1, 4]
    assert greatest(slices, signed=True).tolist() == [2, -3, -5]
    assert [slab(1, 5, 20), slab(10, 5, 20), slab(3, 0, 20)] == [range(5), range(8, 13), range(20)]


def test_a_montage_steps_evenly():
    assert spread_slices(10, 31, 5) == (10, 15, 20, 25, 30)
    assert spread_slices(4, 2, 12) == (2, 3, 4)
    assert spread_slices(0, 10, 1) == (5,)


@pytest.mark.parametrize("level", [0, 1e-300, 0.1, 1010.07, -1e20])
@pytest.mark.parametrize("ulps", [0, 1, 3, 1e15])
def test_every_value_has_a_bin_however_narrow_or_large_the_range(level, ulps):
    values = level + np.arange(100) % 2 * ulps * np.spacing(level)
    assert np.histogram(values, bin_edges([values]))[0].sum() == 100
    restored = values.reshape(10, 10, 1)
    plane = RestoredPlane(restored + 1 + abs(level), restored, np.indices(restored.shape)[0] == 5)
    assert plane.fill_tones().lines["fill"].sum() == pytest.approx(1)
    assert np.isfinite(plane.noise_by_brightness().lines["removed"]).any()
