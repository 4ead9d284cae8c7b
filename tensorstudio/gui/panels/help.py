"""The list of keys, and what the program is."""

from PyQt6.QtWidgets import QDialog, QMenu, QMessageBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

import tensorstudio
from tensorstudio.gui.widgets.actions import bold_font, keys_of

_GESTURES = [
    ("Pan", "Space-drag, middle-drag, Shift-arrows"),
    ("Zoom at the pointer", "Ctrl-wheel; the wheel alone on a picture"),
    ("Slice or frame", "Wheel, Left and Right"),
    ("Volume of a series", "Shift-wheel, Up and Down"),
    ("Move the crosshair", "Click with Pan, drag its centre, Alt-arrows"),
    ("Move the wipe", "Drag its handle, Ctrl-Left and Ctrl-Right"),
    ("Erase with any mask tool", "Right button"),
    ("Straight line from the last stroke", "Shift-click"),
    ("See the input", "Hold O"),
    ("Window and level", "Ctrl-Shift-drag"),
    ("Maximise a pane", "Double-click with Pan"),
]
_ABOUT = """<h3>Tensor Studio {version}</h3>
<p>Restores pictures, video and MRI with Bayesian tensor models, and shows the inference as it runs.</p>
<p>It is for research and teaching, not for diagnosis. It is free software, under the GNU GPL, version 3.</p>
<p>Samples: photographs by NASA and SpaceX (public domain) and by Rachel Michetti, Stefan van der Walt and
Lav Varshney (CC0); Big Buck Bunny, © 2008 Blender Foundation (CC BY 3.0); the Colin 27 head, from the
Montreal Neurological Institute, as shipped with Chris Rorden's MRIcron (BSD).</p>"""


def show_about(window: QWidget) -> None:
    """Show the version, the licence and the samples' credits."""
    QMessageBox.about(window, "About Tensor Studio", _ABOUT.format(version=tensorstudio.__version__))


def show_keys(window: QWidget, menus: dict[str, QMenu]) -> QDialog:
    """List the viewer's gestures, then the shortcuts of each menu."""
    groups = {"In the picture": _GESTURES} | {
        title: [(each.iconText().rstrip("…"), keys_of(each)) for each in menu.actions() if each.shortcuts()]
        for title, menu in menus.items()
    }
    table = QTreeWidget()
    table.setHeaderLabels(["To do this", "Use"])
    table.setAlternatingRowColors(True)
    for title, rows in groups.items():
        group = QTreeWidgetItem(table, [title])
        group.setFont(0, bold_font())
        group.addChildren(QTreeWidgetItem(list(row)) for row in rows)
    table.expandAll()
    table.setColumnWidth(0, table.sizeHintForColumn(0) + 24)
    dialog = QDialog(window)
    dialog.setWindowTitle("Keys and mouse")
    dialog.finished.connect(dialog.deleteLater)
    QVBoxLayout(dialog).addWidget(table)
    dialog.resize(680, 600)
    dialog.show()
    return dialog
