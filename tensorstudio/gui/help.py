"""The list of keys, and what the program is."""

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QDialog, QMessageBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

import tensorstudio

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
    QMessageBox.about(window, "About Tensor Studio", _ABOUT.format(version=tensorstudio.__version__))


def show_keys(window: QWidget) -> QDialog:
    """List the shortcut of every action, and the viewer's gestures."""
    native = QKeySequence.SequenceFormat.NativeText
    keys = {
        each.iconText().rstrip("…"): ", ".join(key.toString(native) for key in each.shortcuts())
        for each in window.findChildren(QAction)
        if each.shortcuts()
    }
    table = QTreeWidget()
    table.setHeaderLabels(["To do this", "Use"])
    table.setRootIsDecorated(False)
    table.setAlternatingRowColors(True)
    table.addTopLevelItems([QTreeWidgetItem(list(row)) for row in (*_GESTURES, *sorted(keys.items()))])
    table.resizeColumnToContents(0)
    dialog = QDialog(window)
    dialog.setWindowTitle("Keys and mouse")
    dialog.finished.connect(dialog.deleteLater)
    QVBoxLayout(dialog).addWidget(table)
    dialog.resize(640, 600)
    dialog.show()
    return dialog
