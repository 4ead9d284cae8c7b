"""Between the clipboard's QImage and a Dataset."""

import numpy as np
from PyQt6.QtGui import QColorSpace, QImage

from tensorstudio.data.dataset import Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.pixels import Levels, alpha_of, from_frames, profile_of

_Format = QImage.Format


def dataset_from_image(image: QImage, name: str = "pasted.png") -> Dataset:
    """Return a pasted picture, with its depth, alpha and colour profile."""
    if image.isNull():
        raise InputError("The clipboard's picture cannot be read. Copy it again, or open its file.")
    deep = image.depth() > 32 or image.format() == _Format.Format_Grayscale16
    grey = image.depth() <= 16 and image.isGrayscale()
    rgba = image.convertToFormat(_Format.Format_RGBA64 if deep else _Format.Format_RGBA8888)
    memory = rgba.constBits()
    assert memory
    pixels = np.frombuffer(memory.asstring(rgba.sizeInBytes()), "u2" if deep else "u1")
    pixels = pixels.reshape(image.height(), image.width(), 4)
    opaque = pixels[..., 3].min() == np.iinfo(pixels.dtype).max
    channels = ([0] if grey else [0, 1, 2]) + ([] if opaque else [3])
    profile = image.colorSpace().iccProfile().data()
    return from_frames([pixels[..., channels]], {"icc": profile} if profile else {}, video=False, name=name)


def image_from_dataset(data: Dataset) -> QImage:
    """Return a picture as other programs take it: 8 bits, and black where a value is missing."""
    levels, alpha = Levels.of(data), alpha_of(data, 8)
    pixels = np.full((*data.grid, 4), 255, np.uint8)
    pixels[..., :3] = np.atleast_3d(levels.whole(np.nan_to_num(data.values, nan=levels.black), 8))
    if alpha is not None:
        pixels[..., 3] = alpha
    format = _Format.Format_RGBX8888 if alpha is None else _Format.Format_RGBA8888
    image = QImage(pixels.tobytes(), data.grid[1], data.grid[0], format).copy()
    if profile := profile_of(data, colour=True):
        image.setColorSpace(QColorSpace.fromIccProfile(profile))
    return image
