import base64
import io
import struct

import pytest
from PIL import Image, PngImagePlugin

import tensorstudio as ts
from tests.files.making import noise, smooth

SUFFIXES = [".jpg", ".png", ".webp", ".tif"]


def preview():
    Image.fromarray(noise(16, 16, 3)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def with_maker_note(note, place, order):
    """Return an EXIF block, laid out by hand as a camera would, with its note at `place`."""
    head = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(f"{order}I", 8)
    first = struct.pack(f"{order}HHHIII", 1, 0x8769, 4, 1, 26, 0)
    nested = struct.pack(f"{order}HHHIII", 1, 0x927C, 7, len(note), place, 0)
    return b"Exif\0\0" + (head + first + nested).ljust(place, b"\0") + note


def resaved(folder, suffix, **notes):
    Image.fromarray(smooth()[0]).save(folder / "a.jpg", **notes)
    ts.save(folder / f"b{suffix}", ts.load(folder / "a.jpg"))
    return folder / f"b{suffix}"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("start", [b"\xff", b"\x02"])  # Minolta and Sony spoil the first byte.
def test_a_preview_in_the_makers_note_is_not_passed_on(tmp_path, suffix, start):
    note = b"Lens 50mm" + start + preview()[1:] + b"Serial 7"
    saved = resaved(tmp_path, suffix, exif=with_maker_note(note, 100, "<")).read_bytes()
    assert b"Lens 50mm" in saved and b"Serial 7" in saved
    assert preview()[-60:-20] not in saved


@pytest.mark.parametrize("suffix", SUFFIXES[:3])
@pytest.mark.parametrize("order", "<>")
def test_the_makers_note_stays_where_its_offsets_expect_it(tmp_path, suffix, order):
    note = b"A note of odd length."
    with Image.open(resaved(tmp_path, suffix, exif=with_maker_note(note, 701, order))) as saved:
        assert saved.getexif().get_ifd(0x8769)[0x927C] == note
        assert saved.info["exif"].removeprefix(b"Exif\0\0").index(note) == 701


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "form",
    [
        b"<xap:Thumbnails>%s</xap:Thumbnails>",
        b'<a GImage:Data="%s"/>',
        b"<xmpGImg:image>\n%s</xmpGImg:image>",
    ],
)
def test_a_picture_in_the_xmp_is_not_passed_on(tmp_path, suffix, form):
    text = base64.b64encode(preview())
    saved = resaved(tmp_path, suffix, xmp=b"<x><dc:title>Harbour</dc:title>" + form % text + b"</x>")
    assert b"Harbour" in saved.read_bytes()
    assert text[-60:] not in saved.read_bytes()


def test_a_png_keeps_its_gamma(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (45455).to_bytes(4))
    Image.fromarray(smooth()[0]).save(tmp_path / "a.png", pnginfo=chunks)
    ts.save(tmp_path / "b.png", ts.load(tmp_path / "a.png"))
    with Image.open(tmp_path / "b.png") as saved:
        assert saved.info["gamma"] == 0.45455
