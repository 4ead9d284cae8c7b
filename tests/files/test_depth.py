"""Where a file says what white is, a dark picture is not taken for one of fewer bits."""

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile

import tensorstudio as ts
from tests.files.making import SRGB

NIGHT = np.full((64, 64, 3), 50, "u2")  # Of 1023.
WRITERS = {
    "a.heic": lambda path: pillow_heif.from_bytes("RGB;16", (64, 64), (NIGHT << 6).tobytes()).save(path),
    "a.avif": lambda path: path.write_bytes(imagecodecs.avif_encode(NIGHT, bitspersample=10)),
    "b.avif": lambda path: path.write_bytes(imagecodecs.avif_encode(NIGHT << 2, bitspersample=12)),
    "a.ppm": lambda path: path.write_bytes(b"P6 64 64 1023\n" + NIGHT.astype(">u2").tobytes()),
    "a.pgm": lambda path: path.write_bytes(b"P5 64 64 1023\n" + NIGHT[..., 0].astype(">u2").tobytes()),
    "a.tif": lambda path: tifffile.imwrite(path, NIGHT << 6, photometric="rgb", iccprofile=SRGB),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_night_photograph_stays_dark(tmp_path, name):
    WRITERS[name](tmp_path / name)
    data = ts.load(tmp_path / name)
    ts.save(tmp_path / "out.jpg", data)
    assert data.peak == 65535 and data.values.mean() == pytest.approx(3200, abs=70)
    assert ts.load(tmp_path / "out.jpg").values.mean() == pytest.approx(12.5, abs=1)


def test_twelve_bits_under_a_header_of_sixteen_are_still_twelve(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 64 64 65535\n" + (NIGHT[..., 0] << 6).astype(">u2").tobytes())
    assert ts.load(tmp_path / "a.pgm").depth == 12
