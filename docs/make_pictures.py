"""Makes the README's pictures, before and after: python docs/make_pictures.py. It needs DIPY, for its scan.

Nothing is added to the data, and each is restored with the defaults. images/CREDITS.md names the sources.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import tensorstudio as ts

SIDE, GAP = 360, 6
TRIPOD = [(283, 207), (301, 207), (303, 296), (344, 292), (344, 318), (326, 326), (420, 512), (224, 512)]
TRIPOD += [(266, 320), (272, 304), (283, 300)]


def panel(values: np.ndarray, caption: str) -> Image.Image:
    """Return values from 0 to 1 as a captioned square, enlarged without smoothing."""
    picture = Image.fromarray(np.uint8(np.rint(255 * values.clip(0, 1)))).convert("RGB")
    picture = picture.resize((SIDE, SIDE), Image.Resampling.NEAREST)
    font = ImageFont.load_default(20)
    ImageDraw.Draw(picture).text((10, 8), caption, "white", font, stroke_width=2, stroke_fill="black")
    return picture


def photograph() -> tuple[np.ndarray, np.ndarray]:
    portrait = ts.load(get_sample_data("grace_hopper.jpg", asfileobj=False))
    part = np.s_[115:295, 260:440]
    return tuple(each.values[part] / 255 for each in (portrait, ts.restore(portrait)))


def scan() -> tuple[np.ndarray, np.ndarray]:
    head = ts.load(Path(find_spec("dipy").origin).parent / "data/files/S0_10slices.nii.gz")
    part = np.s_[19:109, 19:109, 5]
    return tuple(
        (each.values[part].squeeze().T[::-1].clip(0) / 1100) ** 0.7 for each in (head, ts.restore(head))
    )


def removal() -> tuple[np.ndarray, np.ndarray]:
    photo = ts.Dataset(data.camera(), "image")
    lasso = Image.new("1", photo.grid[::-1])
    ImageDraw.Draw(lasso).polygon(TRIPOD, fill=1)
    outlined = Image.fromarray(data.camera()).convert("RGB")
    ImageDraw.Draw(outlined).polygon(TRIPOD, outline="deeppink", width=2)
    part = np.s_[152:512, 120:480]
    return np.array(outlined)[part] / 255, ts.restore(photo, ~np.array(lasso)).values[part] / 255


if __name__ == "__main__":
    columns = photograph(), scan(), removal()
    sheet = Image.new("RGB", (len(columns) * (SIDE + GAP) - GAP, 2 * SIDE + GAP), "white")
    for column, pair in enumerate(columns):
        for row, caption in enumerate(("Before", "After")):
            sheet.paste(panel(pair[row], caption), (column * (SIDE + GAP), row * (SIDE + GAP)))
    sheet.save(Path(__file__).parent / "images/before-after.png", optimize=True)
