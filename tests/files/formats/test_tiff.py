from xml.etree import ElementTree

import nibabel as nib
import numpy as np
import pytest
import tifffile
from PIL import Image

import tensorstudio as ts
from tests.files.making import STORED, camera_exif, cut, noise, reloaded, smooth


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
@pytest.mark.parametrize(
    "layout", [{"byteorder": ">"}, {"bigtiff": True, "compression": "lzw", "tile": (16, 16)}]
)
def test_every_type_comes_back_as_it_was(tmp_path, dtype, layout):
    pixels = (noise(5, 7) / 7).astype(dtype) if dtype[0] == "f" else noise(5, 7, dtype=dtype)
    tifffile.imwrite(tmp_path / "a.tif", pixels, **layout)

    ts.save(tmp_path / "b.tif", ts.load(tmp_path / "a.tif"))

    saved = tifffile.imread(tmp_path / "b.tif")
    assert saved.dtype == dtype
    assert np.array_equal(saved, pixels)


@pytest.mark.parametrize(("dtype", "top"), [("u1", 255), ("u2", 65535)])
def test_min_is_white_is_turned_into_brightness(tmp_path, dtype, top):
    pixels = noise(5, 7, dtype=dtype)
    tifffile.imwrite(tmp_path / "a.tif", top - pixels, photometric="miniswhite")
    assert np.array_equal(ts.load(tmp_path / "a.tif").values, pixels)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("P", "tiff_lzw"), ("CMYK", "raw"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("LA", "raw")],
)
@pytest.mark.parametrize("orientation", [1, 6])
def test_pages_of_every_mode_look_as_they_should(tmp_path, mode, compression, orientation):
    pages = [Image.fromarray(frame).convert(mode) for frame in smooth(2)]
    stored = [page.transpose(Image.Transpose.ROTATE_90) if orientation == 6 else page for page in pages]
    options = {"compression": compression, "tiffinfo": {274: orientation}}
    stored[0].save(tmp_path / "a.tif", save_all=True, append_images=stored[1:], **options)

    shown = np.stack([page.convert("L" if mode in ("1", "LA") else "RGB") for page in pages])
    assert np.abs(ts.load(tmp_path / "a.tif").values - shown).mean() <= (3 if compression == "jpeg" else 0)


def test_a_planar_picture_is_turned_like_any_other(tmp_path):
    picture = noise(5, 7, 3, dtype="u2")
    planes = np.moveaxis(STORED[8](picture), -1, 0)
    tags = [(274, "H", 1, 8)]
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate", extratags=tags)
    assert np.array_equal(ts.load(tmp_path / "a.tif").values, picture)


def test_premultiplied_alpha_is_divided_out(tmp_path):
    pixels = np.full((2, 2, 4), (20, 10, 0, 51), "u1")
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert ts.load(tmp_path / "a.tif").values[0, 0].tolist() == [100, 50, 0]


@pytest.mark.parametrize("shape", [(3, 5, 7), (4, 5, 3), (1, 5, 7), (3, 1, 7), (3, 5, 1), (2, 5, 7, 3)])
def test_a_stack_is_never_taken_for_colour(tmp_path, shape):
    data = ts.Dataset(noise(*shape), "video", fps=12.5)
    again = reloaded(data, tmp_path / "a.tif")
    assert (again.axes, again.fps) == (data.axes, 12.5)
    assert np.array_equal(again.values, data.values)


def test_pages_written_one_by_one_form_a_stack_without_the_thumbnail(tmp_path):
    clip = noise(5, 6, 8)
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page in clip:
            tiff.write(page)
        tiff.write(clip[0, :2, :2], subfiletype=1)
    assert np.array_equal(ts.load(tmp_path / "a.tif").values, clip)
    half = ts.load(tmp_path / "a.tif", frames=(1, 3), scale=0.5)
    assert half.shape == (2, 4, 4)


def test_pages_of_different_sizes_are_a_choice(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(noise(5, 7))
        tiff.write(noise(9, 4))
    with pytest.raises(ts.InputError, match=r"'1' \(5×7\); '2' \(9×4\)"):
        ts.load(tmp_path / "a.tif")
    assert np.array_equal(ts.load(tmp_path / "a.tif", variable="2").values, noise(9, 4))


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
@pytest.mark.parametrize(
    ("axes", "shape", "ours", "order"),
    [
        ("ZYX", (3, 6, 7), "tyx", (0, 1, 2)),
        ("CYX", (3, 6, 7), "yxc", (1, 2, 0)),
        ("CYX", (2, 6, 7), "tyx", (0, 1, 2)),
        ("TCYX", (2, 3, 6, 7), "tyxc", (0, 2, 3, 1)),
        ("TYXS", (2, 6, 7, 3), "tyxc", (0, 1, 2, 3)),
        ("TZYX", (3, 4, 6, 7), "ijkt", (3, 2, 1, 0)),
        ("TZCYX", (2, 4, 2, 6, 7), "nnnnn", (0, 1, 2, 3, 4)),
    ],
)
def test_a_hyperstack_keeps_its_axes_and_calibration(tmp_path, flavour, axes, shape, ours, order):
    stored, key = noise(*shape), {"imagej": "spacing", "ome": "PhysicalSizeZ"}[flavour]
    options = {flavour: True, "photometric": "rgb" if "S" in axes else "minisblack", "resolution": (4, 2)}
    tifffile.imwrite(tmp_path / "a.tif", stored, metadata={"axes": axes, key: 2.5}, **options)

    data = ts.load(tmp_path / "a.tif")
    ts.save(tmp_path / "b.tif", data)

    assert data.axes == ours
    assert np.array_equal(data.values, stored.transpose(order))
    with tifffile.TiffFile(tmp_path / "b.tif") as saved:
        assert (saved.series[0].axes, saved.pages[0].resolution) == (axes, (4, 2))
        assert np.array_equal(saved.asarray(), stored)
        assert key in saved.pages[0].description and "2.5" in saved.pages[0].description


def test_one_frame_of_an_imagej_stack_can_be_saved(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise(4, 6, 7), imagej=True, truncate=True, metadata={"axes": "TYX"})
    again = reloaded(ts.load(tmp_path / "a.tif", frames=(2, 3)), tmp_path / "b.tif")
    assert np.array_equal(again.values.squeeze(), noise(4, 6, 7)[2])


def test_channels_taken_as_a_tensor_are_not_saved_under_their_old_axes(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise(3, 6, 7), imagej=True, metadata={"axes": "CYX"})
    data = ts.load(tmp_path / "a.tif", kind="tensor")
    assert np.array_equal(reloaded(data, tmp_path / "b.tif").values, data.values)


def test_a_stack_can_be_taken_as_a_scan(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise(5, 6, 7, dtype="u2"))
    scan = ts.load(tmp_path / "a.tif", kind="volume")
    for name in ("b.tif", "b.nii"):
        again = reloaded(scan, tmp_path / name)
        assert again.axes == "ijk"
        assert np.array_equal(again.values, noise(5, 6, 7, dtype="u2"))


def test_a_stack_with_exif_is_still_a_stack(tmp_path):
    frames = [Image.fromarray(frame) for frame in noise(3, 6, 7)]
    frames[0].save(tmp_path / "a.png", save_all=True, append_images=frames[1:], exif=camera_exif())
    assert np.array_equal(reloaded(ts.load(tmp_path / "a.png"), tmp_path / "b.tif").values, noise(3, 6, 7))


@pytest.mark.parametrize("keep", [0.2, 0.5, 0.8])
@pytest.mark.parametrize(
    "layout",
    [{}, {"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {"compression": "zlib"}],
)
def test_a_cut_stack_never_passes_for_a_shorter_one(tmp_path, layout, keep):
    tifffile.imwrite(tmp_path / "a.tif", noise(8, 20, 20), **layout)
    cut(tmp_path / "a.tif", keep)
    with pytest.raises(ts.InputError, match=r"a\.tif"):
        ts.load(tmp_path / "a.tif")


@pytest.mark.parametrize("layout", [{}, {"bigtiff": True, "byteorder": ">"}])
@pytest.mark.parametrize("lost", [1, 300])
def test_a_cut_in_the_description_at_the_end_is_refused(tmp_path, layout, lost):
    tifffile.imwrite(path := tmp_path / "a.ome.tif", noise(2, 5, 8, 8), metadata={"axes": "TZYX"}, **layout)
    assert ts.load(path).axes == "ijkt"
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(ts.InputError, match="cut short"):
        ts.load(path)


def test_a_scan_stays_a_scan_under_an_ome_name(tmp_path):
    assert reloaded(ts.Dataset(noise(5, 6, 7), "volume"), tmp_path / "a.ome.tif").axes == "ijk"


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(
    ("photometric", "extras"),
    [
        ("rgb", [0]),
        ("rgb", [0] * 5),
        ("minisblack", [0] * 3),
        ("rgb", [0, 2]),
        ("rgb", [2, 0]),
        ("minisblack", [0, 2]),
    ],
)
def test_every_band_is_data_unless_it_is_called_alpha(tmp_path, photometric, extras, planar):
    kinds = [0] * (3 if photometric == "rgb" else 1) + extras
    bands = noise(len(kinds), 6, 7, dtype="u2")
    stored = np.moveaxis(bands, 0, -1) if planar == "contig" else bands
    place = [(33550, "d", 3, (30, 30, 0), True)]
    layout = {"photometric": photometric, "planarconfig": planar, "extrasamples": extras}
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=place, **layout)

    data = ts.load(tmp_path / "a.tif")
    again = reloaded(data, tmp_path / "b.tif")

    assert np.array_equal(data.values, bands[np.equal(kinds, 0)])
    assert np.array_equal(again.values, data.values)
    assert ("alpha" in data.metadata) == (2 in extras)
    with tifffile.TiffFile(tmp_path / "b.tif") as saved:
        assert np.array_equal(saved.asarray(), stored)
        assert (list(saved.pages[0].extrasamples), saved.pages[0].tags[33550].value) == (extras, (30, 30, 0))


@pytest.mark.parametrize("frames", [(0, 1), (1, 3), (0, 4)])
def test_some_of_the_bands_can_be_saved(tmp_path, frames):
    tifffile.imwrite(tmp_path / "a.tif", noise(6, 7, 6), photometric="rgb", extrasamples=[0, 2, 0])
    data = ts.load(tmp_path / "a.tif", frames=frames)
    assert np.array_equal(reloaded(data, tmp_path / "b.tif").values, data.values.squeeze())


def test_imagejs_calibration_ranges_and_tables_are_kept(tmp_path):
    said = {"cf": 0, "c0": -32768.0, "c1": 1.5, "vunit": "HU", "unit": "um", "xorigin": 3.0, "min": 2.0}
    said |= {"mode": "composite", "Ranges": (0.0, 9.0, 5.0, 70.0), "Labels": list("abcdéf"), "Info": "µ\nm"}
    tables = list(noise(2, 3, 256))
    metadata = said | {"axes": "TCYX", "LUTs": tables}
    tifffile.imwrite(tmp_path / "a.tif", noise(3, 2, 6, 7, dtype="u2"), imagej=True, metadata=metadata)

    ts.save(tmp_path / "b.tif", ts.load(tmp_path / "a.tif"))

    with tifffile.TiffFile(tmp_path / "b.tif") as saved:
        assert {key: saved.imagej_metadata[key] for key in said} == said
        assert np.array_equal(saved.imagej_metadata["LUTs"], tables)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_the_table_of_a_single_channel_is_kept_and_not_applied(tmp_path, dtype):
    pixels, table = noise(6, 7, dtype=dtype), noise(3, 256, dtype="u2")
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, colormap=table)
    assert np.array_equal(reloaded(ts.load(tmp_path / "a.tif"), tmp_path / "b.tif").values, pixels)
    with tifffile.TiffFile(tmp_path / "b.tif") as saved:
        assert np.array_equal(saved.pages[0].colormap, table)


def test_ome_channel_names_are_kept(tmp_path):
    names = ["007", 'GFP & "µ" <b>', "DAPI"]
    metadata = {"axes": "CYX", "Channel": [{"Name": name} for name in names]}
    tifffile.imwrite(
        tmp_path / "a.tif", noise(3, 6, 7), ome=True, photometric="minisblack", metadata=metadata
    )
    ts.save(tmp_path / "b.tif", ts.load(tmp_path / "a.tif"))
    saved = ElementTree.fromstring(tifffile.tiffcomment(tmp_path / "b.tif"))
    assert [each.get("Name") for each in saved.findall(".//{*}Channel")] == names


@pytest.mark.parametrize("unit", [b"\\u00B5m", b"\xb5m     ", b"micron "])
def test_a_micrometre_is_understood_and_saved_however_it_is_spelt(tmp_path, unit):
    metadata = {"axes": "ZYX", "unit": "x" * 7}
    tifffile.imwrite(path := tmp_path / "a.tif", noise(5, 6, 7), imagej=True, metadata=metadata)
    path.write_bytes(path.read_bytes().replace(b"x" * 7, unit))
    again = reloaded(ts.load(path), tmp_path / "b.tif", kind="volume")
    assert np.allclose(np.diag(again.affine), [0.001, 0.001, 0.001, 1])


CALIBRATIONS = {
    "imagej": {"spacing": 2, "unit": "um", "finterval": 500, "tunit": "ms"},
    "ome": {"PhysicalSizeX": 100, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.2, "PhysicalSizeZ": 2}
    | {"TimeIncrement": 0.5},
}


@pytest.mark.parametrize("flavour", CALIBRATIONS)
@pytest.mark.parametrize("saved", ["b.nii", "b.mgz"])
@pytest.mark.parametrize(
    ("axes", "options", "zooms"),
    [
        ("TZYX", {}, (1e-4, 2e-4, 2e-3, 0.5)),
        ("ZYX", {"kind": "volume"}, (2e-3, 2e-4, 1e-4)),
        ("ZYX", {"axes": "kji", "scale": 0.5}, (2e-4, 4e-4, 2e-3)),
    ],
)
def test_a_stacks_voxels_keep_their_size_as_a_scan(tmp_path, flavour, saved, axes, options, zooms):
    layout = {flavour: True, "resolution": (10, 5), "metadata": CALIBRATIONS[flavour] | {"axes": axes}}
    tifffile.imwrite(tmp_path / "a.tif", noise(*(2, 5, 8, 12)[-len(axes) :]), **layout)

    ts.save(tmp_path / saved, ts.load(tmp_path / "a.tif", **options))

    in_units = np.multiply(zooms, (1, 1, 1, 1000 if saved == "b.mgz" else 1)[: len(zooms)])
    assert nib.load(tmp_path / saved).header.get_zooms() == pytest.approx(in_units)
