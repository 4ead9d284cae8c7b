"""Words drawn with a round pen, so that gaps shaped like text are the same whatever fonts a machine has."""

from itertools import pairwise

import numpy as np

from tensorstudio.data.dataset import Mask

# A letter is its strokes, parted by commas. A point is two hexadecimal digits: across, and up.
# Tails reach down to 0, the baseline is at 3, small letters reach 9 and tall ones c.
_LETTERS = {
    "a": "08 19 39 48 43, 46 16 05 04 13 33 44",
    "b": "0c 03, 07 29 39 48 57 55 44 33 23 05",
    "c": "48 39 29 18 07 05 14 23 33 44",
    "d": "5c 53, 57 39 29 18 07 05 14 23 33 55",
    "e": "06 56 57 48 39 29 18 07 05 14 23 43 54",
    "f": "3c 2c 1b 13, 09 39",
    "g": "59 52 41 30 10 01, 57 39 29 18 07 05 14 23 33 55",
    "i": "03 09, 0b 0b",
    "k": "0c 03, 49 05, 16 43",
    "m": "09 03, 08 19 39 48 43, 48 59 79 88 83",
    "n": "09 03, 07 29 49 58 53",
    "o": "29 18 07 05 14 23 33 44 55 57 48 39 29",
    "p": "09 00, 07 29 39 48 57 55 44 33 23 05",
    "r": "09 03, 07 29 39",
    "s": "48 39 19 08 07 45 44 33 13 04",
    "t": "1b 14 23 33, 09 39",
    "u": "59 53, 55 33 13 04 09",
    "y": "09 33, 69 21 10 00",
    "B": "08 48 59 5b 4c 0c 03 43 54 65 66 48",
    "T": "0c 6c, 3c 33",
    "1": "0a 2c 23",
    "2": "0b 1c 4c 5b 59 03 53",
    "7": "0c 5c 23",
    "8": "18 09 0b 1c 4c 5b 59 48 18 07 04 13 43 54 57 48",
    ".": "03 03",
}
_HEIGHT = 13  # Of a line of text, in those units.


def lettered(word: str, size: int) -> Mask:
    """Return a picture of `word`, about `size` pixels high, that is True under the ink."""
    return np.hstack([_letter(each, size) for each in word])


def _letter(name: str, size: int) -> Mask:
    def pixel(units: int) -> int:  # Points lie on pixels, so that every stem is equally wide.
        return round((units + 1) * size / _HEIGHT)

    strokes = [
        [(pixel(int(point[0], 16)), pixel(12 - int(point[1], 16))) for point in stroke.split()]
        for stroke in _LETTERS[name].split(",")
    ]
    y, x = np.ogrid[: pixel(13), : max(x for stroke in strokes for x, _ in stroke) + pixel(0) + 1]
    y, x = y + 0.25, x + 0.25  # Off the centre, a stem can be an even number of pixels wide.
    ink, pen = np.zeros((y.size, x.size), bool), max(0.51, size / 23)
    for stroke in strokes:
        for (x0, y0), (x1, y1) in pairwise(stroke):
            dx, dy = x1 - x0, y1 - y0
            along = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy or 1)).clip(0, 1)
            ink |= (x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2 < pen**2
    return ink
