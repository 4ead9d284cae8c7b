import numpy as np
import pytest
from PIL import Image
from PyQt6.QtGui import QColorSpace, QImage

import tensorstudio as ts
from tensorstudio.gui.files.clipboard import dataset_from_image, image_from_dataset
from tests.files.making import noise, write_png16


@pytest.mark.parametrize(
    ("mode", "depth"), [("L", 8), ("RGB", 8), ("RGBA", 8), ("P", 8), ("L", 16), ("RGB", 16)]
)
def test_a_pasted_picture_is_what_its_file_would_give(tmp_path, mode, depth):
    path = tmp_path / "a.png"
    if depth == 16:
        write_png16(path, noise(5, 7, len(mode), dtype="u2"))
    else:
        Image.fromarray(noise(5, 7, 4 if mode == "RGBA" else 3)).convert(mode).save(path)

    pasted, opened = dataset_from_image(QImage(str(path))), ts.load(path)

    assert pasted.bits == depth
    assert np.array_equal(pasted.values, opened.values)
    assert np.array_equal(pasted.metadata.get("alpha"), opened.metadata.get("alpha"))


def test_a_copied_picture_is_clipped_and_keeps_alpha_and_profile():
    image = QImage(3, 1, QImage.Format.Format_ARGB32)
    image.fill(0x80000000)
    image.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.DisplayP3))
    data = dataset_from_image(image).with_values(np.array([[[-4, 300, 7.6], [np.nan] * 3, [1, 2, 3]]]))

    copied = image_from_dataset(data)

    assert [copied.pixelColor(x, 0).getRgb() for x in range(3)] == [
        (0, 255, 8, 128),
        (0, 0, 0, 128),
        (1, 2, 3, 128),
    ]
    assert copied.colorSpace() == image.colorSpace()


def test_an_empty_clipboard_picture_is_explained():
    with pytest.raises(ts.InputError, match="clipboard"):
        dataset_from_image(QImage())
