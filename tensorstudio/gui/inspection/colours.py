"""The colours of regions, labels and overlays."""

import numpy as np
from PyQt6.QtGui import QColor, QIcon, QPixmap

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.gui.viewer.shading import COLOUR_MAPS, COOL, WARM, colour_table, ramp
from tensorstudio.inspection.overlays import Overlay

GRADED = (WARM, COOL, *COLOUR_MAPS)
SOLID = {"red": "#ff3030", "green": "#30e060", "blue": "#3080ff", "yellow": "#ffe030", "cyan": "#30e0ff"}
_HUES = 0.78  # Of the circle, from red to violet: pink stands for a gap.
_GOLDEN = 0.381966  # Of those hues: steps of this keep any few labels in a row far apart.


def numbered(number: float) -> QColor:
    """Return the colour of a region or a label: bright, and unlike those of the numbers around it."""
    return QColor.fromHsvF(
        _HUES * ((0.43 + number * _GOLDEN) % 1), (0.65, 0.85, 0.5)[int(number) // 3 % 3], 1
    )


def swatch(colours: QColor | str, width: int = 24) -> QIcon:
    """Return an icon of one colour, or of a named colour or colour map."""
    if isinstance(colours, str) and colours in GRADED:
        return QIcon(QPixmap.fromImage(ramp(colours).scaled(24, 24)))
    patch = QPixmap(width, 24)
    patch.fill(QColor(SOLID[colours]) if isinstance(colours, str) else colours)
    icon = QIcon(patch)
    icon.addPixmap(patch, QIcon.Mode.Selected)  # Or the highlight would tint it.
    return icon


def coloured(overlay: Overlay, values: Array) -> Array:
    """Return an overlay's (down, across, channel) values as red, green, blue and alpha bytes."""
    seen = overlay.passes(values)
    if overlay.outline:
        seen = seen & _edges(np.where(seen, values[..., 0], 0) if overlay.role == "labels" else seen)
    pixels = np.zeros((*seen.shape, 4), np.uint8)
    pixels[seen, :3], pixels[seen, 3] = _colours(overlay, values[seen]), 255
    return pixels


def _colours(overlay: Overlay, values: Array) -> Array:
    if overlay.role == "mask":
        return np.array(QColor(SOLID.get(overlay.colours, "red")).getRgb()[:3])
    if overlay.role == "labels":
        labels, which = np.unique(values[:, 0], return_inverse=True)
        return np.array([numbered(each).getRgb()[:3] for each in labels.tolist()]).reshape(-1, 3)[which]
    sizes = np.abs(values) if overlay.role == "map" else values
    shares = (sizes - overlay.threshold) / max(overlay.top - overlay.threshold, 1e-30)
    levels = (255 * shares.clip(0, 1) + 0.5).astype(np.uint8)
    if overlay.data.has_colour:
        return levels
    colours = colour_table(overlay.colours).T[levels[:, 0]]
    if overlay.role == "map":
        return np.where(values < 0, colour_table(below_zero(overlay)).T[levels[:, 0]], colours)
    return colours


def below_zero(overlay: Overlay) -> str:
    """Return the colour map of a statistical map's negative values."""
    return WARM if overlay.colours == COOL else COOL


def _edges(labels: Array) -> Mask:
    around = np.pad(labels, 1, "edge")
    neighbours = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    return np.logical_or.reduce([each != labels for each in neighbours])
