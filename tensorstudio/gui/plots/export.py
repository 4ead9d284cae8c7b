"""Any plot as SVG, PNG or CSV."""

import re
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QBuffer, QPoint, QRectF, Qt
from PyQt6.QtGui import QImage, QPaintDevice, QPainter
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QMenu, QWidget

from tensorstudio.compare.tables import Column, Table
from tensorstudio.errors import InputError
from tensorstudio.files import replacing
from tensorstudio.gui.plots.flattening import Flattener
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.gui.widgets.actions import action
from tensorstudio.gui.widgets.dialogs import choose_destination

_FILTERS = "SVG drawing (*.svg);;PNG picture (*.png);;CSV values (*.csv)"
_PNG_SCALE = 4


def pop_up_export(plot: Plot, place: QPoint) -> None:
    menu = QMenu(plot)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addAction(action(menu, "Export as SVG, PNG or CSV…", lambda: export_plot(plot)))
    menu.popup(place)


def list_plots(menu: QMenu, window: QWidget) -> None:
    """Fill a menu with an entry for each plot on screen."""
    menu.clear()
    for plot in window.findChildren(Plot):
        if plot.isVisible():
            menu.addAction(action(menu, f"{_name(plot)}…", lambda plot=plot: export_plot(plot)))


def export_plot(plot: Plot) -> None:
    stem = "-".join(re.findall(r"\w+", _name(plot).lower())) or "plot"
    if path := choose_destination(plot, "Export plot", stem, _FILTERS):
        save_plot(plot, path)


def save_plot(plot: Plot, path: Path) -> None:
    encode = {".svg": _svg, ".png": _png, ".csv": _csv}.get(path.suffix.lower())
    if not encode:
        raise InputError(f"{path} cannot hold a plot: give a name that ends in .svg, .png or .csv.")
    with replacing(path, overwrite=True) as draft:
        draft.write_bytes(encode(plot))


def _name(plot: Plot) -> str:
    """A title's present values follow two spaces."""
    return plot.title.split("  ")[0]


def _csv(plot: Plot) -> bytes:
    drawn = enumerate(plot.getPlotItem().listDataItems(), 1)
    series = plot.exact or {item.name() or f"series {number}": item.getData() for number, item in drawn}
    keys = "series", plot.x_label or "x", plot.y_label or "y"
    rows = [
        dict(zip(keys, (name, *point), strict=True))
        for name, (x, y) in series.items()
        if x is not None
        # A histogram has an edge more than it has bars.
        for point in zip(np.asarray(x).tolist(), np.asarray(y).tolist(), strict=False)
    ]
    return Table([Column(key, key) for key in keys], rows).csv().encode()


def _svg(plot: Plot) -> bytes:
    buffer, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(buffer)
    drawing.setSize(plot.size())
    drawing.setViewBox(plot.rect())
    drawing.setResolution(plot.logicalDpiX())
    drawing.setTitle(_name(plot))
    drawing.setDescription("")
    _draw(plot, drawing)
    return buffer.data().data()


def _png(plot: Plot) -> bytes:
    buffer, image = QBuffer(), QImage(plot.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    _draw(plot, image)
    image.save(buffer, "PNG")
    return buffer.data().data()


def _draw(plot: Plot, device: QPaintDevice) -> None:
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
