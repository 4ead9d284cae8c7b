import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPoint
from PyQt6.QtGui import QContextMenuEvent, QImage, QPainter
from PyQt6.QtSvg import QSvgRenderer
from PyQt6.QtWidgets import QApplication, QMenu
from pyqtgraph.functions import ndarray_from_qimage

import tensorstudio as ts
from tensorstudio.gui.plots.plot import Plot


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def plot(qtbot):
    plot = Plot("A <line>", "x", "y")
    qtbot.addWidget(plot)
    plot.plot([0, 1000], [1e-9, 3e-9], pen=plot.pen(4), name="=cmd")
    plot.resize(300, 200)
    plot.show()
    qtbot.waitExposed(plot)
    return plot


def test_the_menu_and_a_right_click_export_what_was_computed(user, tmp_path):
    reports, menu = user.run().reports, user.window.teaching.plots_menu
    menu.aboutToShow.emit()
    entries = {entry.text(): entry for entry in menu.actions()}
    user.save(entries["Components…"], tmp_path / "shares.csv")
    assert [float(row[2]) for row in rows_of(tmp_path / "shares.csv")[1:]] == list(reports[-1].strengths[0])
    bound = user.window.plots.plots["lower_bound"]
    click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(50, 50), QPoint(50, 50))
    QApplication.sendEvent(bound.viewport(), click)
    popup = bound.findChild(QMenu)
    user.save(popup.actions()[0], tmp_path / "bound.csv")
    popup.close()
    assert ["lower_bound", "1", repr(reports[0].lower_bound)] in rows_of(tmp_path / "bound.csv")


def test_csv_has_every_point_and_no_formula(plot, tmp_path):
    plot.save(tmp_path / "line.csv")
    assert [row[0] for row in rows_of(tmp_path / "line.csv")] == ["series", "'=cmd", "'=cmd"]
    plot.line("long", range(1000), range(1000), 0)
    assert len(plot.curves["long"].xData) <= 300
    plot.save(tmp_path / "long.csv")
    assert len(rows_of(tmp_path / "long.csv")) == 1001


def test_pictures_have_the_line_where_and_as_thick_as_it_is_on_screen(plot, tmp_path):
    def line(pixels):
        rows, columns = np.nonzero(np.abs(pixels[..., :3].astype(int) - (213, 94, 0)).max(-1) < 110)
        return np.array([rows.mean(), columns.mean(), np.sqrt(len(rows))]) / len(pixels)

    for name in ("line.png", "line.svg"):
        plot.save(tmp_path / name)
    drawn = QImage(1200, 800, QImage.Format.Format_RGBX8888)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(tmp_path / "line.svg")).render(painter)
    screen = plot.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    for pixels in (np.asarray(Image.open(tmp_path / "line.png")), ndarray_from_qimage(drawn)):
        np.testing.assert_allclose(line(pixels), line(ndarray_from_qimage(screen)), atol=0.015)
    assert ElementTree.parse(tmp_path / "line.svg").findtext("{*}title") == "A <line>"


def test_a_wrong_name_or_folder_is_explained(plot, tmp_path):
    for path, message in (
        (tmp_path / "a.doc", "ends in .svg"),
        (tmp_path / "no" / "a.svg", "does not exist"),
    ):
        with pytest.raises(ts.InputError, match=message):
            plot.save(path)
