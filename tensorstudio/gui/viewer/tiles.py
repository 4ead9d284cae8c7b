"""A cache of what is on screen of a plane, so that a frame's cost does not follow the data's size."""

import math
import time
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from PyQt6.QtCore import QPointF, QRect
from PyQt6.QtGui import QPolygonF

from tensorstudio.data.dataset import Array, Mask
from tensorstudio.data.strokes import Stroke
from tensorstudio.gui.viewer.shading import Layer, Look, Reduced, reduced, shaded

_BUDGET = 0.005  # Seconds of filtering in one frame; the other tiles wait for the next.
Cell = tuple[int, int]
Key = tuple[Cell, int, int]  # With the tile's column and row.


@dataclass
class _Tile:
    cells: Reduced
    version: int
    shading: tuple[Look, Array] | None = None

    def pixels(self, look: Look) -> Array:
        if self.shading is None or self.shading[0] != look:
            self.shading = look, shaded(self.cells, look)
        return self.shading[1]


def _side(cell: int) -> int:
    """Return a tile's length in the data's pixels."""
    return cell * min(256, max(16, 512 // cell))


def _area(key: Key) -> QRect:
    width, height = map(_side, key[0])
    return QRect(key[1] * width, key[2] * height, width, height)


class Tiles:
    """The tiles of one (down, across, channel) sheet."""

    def __init__(self, sheet: Layer) -> None:
        self.sheet = sheet
        self.settled = True  # Nothing in the last mosaic was rough or out of date.
        self._tiles: dict[Key, _Tile] = {}
        self._version = 1
        # Where the strokes not yet applied pass, and what they leave.
        self._sketch: tuple[Mask, Mask] | None = None

    def replace(self, sheet: Layer) -> None:
        """Take newer values for the same place. Old tiles stand in until there is time to redo them."""
        self.sheet = sheet
        self._version += 1

    def drop_sketch(self) -> None:
        """Stop showing the strokes given to `sketch`."""
        if self._sketch:
            self._sketch = None
            self._version += 1

    def sketch(self, stroke: Stroke) -> None:
        """Show a stroke's last segment, given along (across, down), as if it were in the mask already."""
        shape, points = (*self.sheet.values.shape[:2], 1), stroke.points[-2:]
        self._sketch = touched, marked = self._sketch or (np.zeros(shape, bool), np.zeros(shape, bool))
        segment = replace(stroke, axes=(1, 0)[: len(stroke.axes)], points=points)
        segment.draw(marked)
        replace(segment, erase=False).draw(touched)
        reach = math.ceil(max(stroke.radii)) + 1
        bounds = QPolygonF(QPointF(*(*point, 0)[:2]) for point in points).boundingRect().toAlignedRect()
        changed = bounds.adjusted(-reach, -reach, reach, reach)
        for key, tile in self._tiles.items():
            if _area(key).intersects(changed):
                tile.version = 0

    def mosaic(self, wanted: QRect, cell: Cell, look: Look, complete: bool) -> tuple[Array, QRect]:
        """Return pixels that cover `wanted`, one for each cell, and the part of the sheet that they span.

        Unless `complete`, tiles for which this frame has no time are rough or outdated: see `settled`.
        """
        width, height = map(_side, cell)
        columns = range(wanted.left() // width, wanted.right() // width + 1)
        rows = range(wanted.top() // height, wanted.bottom() // height + 1)
        keys = [(cell, column, row) for row, column in product(rows, columns)]
        self._refresh(keys, look, math.inf if complete else time.perf_counter() + _BUDGET)
        if len(self._tiles) > 2 * len(keys) + 100:
            self._tiles = {key: self._tiles[key] for key in keys}
        blocks = [
            [self._tiles[cell, x, y].pixels(look).view(np.uint32)[..., 0] for x in columns] for y in rows
        ]
        spanned = _area(keys[0]).topLeft()
        # One cell more on each side keeps Qt's smoothing true at the edges.
        left = max(0, (wanted.x() - spanned.x()) // cell[0] - 1)
        top = max(0, (wanted.y() - spanned.y()) // cell[1] - 1)
        pixels = np.block(blocks)[top:, left:][
            : wanted.height() // cell[1] + 4, : wanted.width() // cell[0] + 4
        ]
        size = pixels.shape[1] * cell[0], pixels.shape[0] * cell[1]
        return pixels, QRect(spanned.x() + left * cell[0], spanned.y() + top * cell[1], *size)

    def _refresh(self, keys: list[Key], look: Look, deadline: float) -> None:
        self.settled = True
        # Oldest first, so that under a stream of results every tile has its turn.
        for key in sorted(keys, key=lambda key: self._tiles[key].version if key in self._tiles else 0):
            tile, cell = self._tiles.get(key), key[0]
            if tile and tile.version == self._version:
                continue
            if time.perf_counter() < deadline or (tile is None and cell == (1, 1)):
                self._tiles[key] = _Tile(reduced(self._part(key, (1, 1)), cell), self._version)
                self._tiles[key].pixels(look)
                continue
            self.settled = False
            if tile is None:  # One pixel from each cell makes a quick stand-in.
                self._tiles[key] = _Tile(reduced(self._part(key, cell), (1, 1)), 0)

    def _part(self, key: Key, step: Cell) -> Layer:
        area = _area(key)
        rows = slice(area.top(), area.bottom() + 1, step[1])
        columns = slice(area.left(), area.right() + 1, step[0])
        part = self.sheet.viewed(lambda array: array[rows, columns])
        if self._sketch and part.missing is not None:
            touched, marked = (mask[rows, columns] for mask in self._sketch)
            if touched.any():
                return replace(part, missing=np.where(touched, marked, part.missing))
        return part
