"""A plot as SVG, PNG or CSV."""

from pathlib import Path

import pyqtgraph as pg
from PyQt6.QtCore import QBuffer, QRectF
from PyQt6.QtGui import QImage, QPaintDevice, QPainter
from PyQt6.QtSvg import QSvgGenerator

from tensorstudio.comparing.tables import Table
from tensorstudio.errors import InputError
from tensorstudio.files import replacing
from tensorstudio.gui.plots.flattening import Flattener

FILTERS = "SVG drawing (*.svg);;PNG picture (*.png);;CSV values (*.csv)"
_PNG_SCALE = 4  # Times the size on screen, which is enough for print.


def save_plot(path: Path, plot: pg.PlotWidget, name: str, values: Table) -> None:
    """Write the drawing or its values, as the path's ending asks."""
    encoders = {
        ".svg": lambda: _svg(plot, name),
        ".png": lambda: _png(plot),
        ".csv": lambda: values.csv().encode(),
    }
    if not (encode := encoders.get(path.suffix.lower())):
        raise InputError(f"{path} cannot hold a plot: give a name that ends in .svg, .png or .csv.")
    with replacing(path, overwrite=True) as draft:
        draft.write_bytes(encode())


def _svg(plot: pg.PlotWidget, name: str) -> bytes:
    buffer, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(buffer)
    drawing.setSize(plot.size())
    drawing.setViewBox(plot.rect())
    drawing.setResolution(plot.logicalDpiX())
    drawing.setTitle(name)
    drawing.setDescription("")
    _draw(plot, drawing)
    return buffer.data().data()


def _png(plot: pg.PlotWidget) -> bytes:
    buffer, image = QBuffer(), QImage(plot.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    _draw(plot, image)
    image.save(buffer, "PNG")
    return buffer.data().data()


def _draw(plot: pg.PlotWidget, device: QPaintDevice) -> None:
    # Markers are otherwise drawn from small cached pictures.
    markers = [item for item in plot.scene().items() if hasattr(item, "setExportMode")]
    for item in markers:
        item.setExportMode(True, {"antialias": True})
    with QPainter(device) as target:
        target.setRenderHint(QPainter.RenderHint.Antialiasing)
        target.fillRect(plot.rect(), plot.backgroundBrush())
        flattener = Flattener(plot, target)
        with QPainter(flattener) as painter:
            plot.scene().render(painter, QRectF(plot.rect()), plot.mapToScene(plot.rect()).boundingRect())
    for item in markers:
        item.setExportMode(False)
