"""The list of keys, and what the program is."""

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QDialog, QMessageBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

import tensorstudio
from tensorstudio.gui.viewer.viewer import GESTURES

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
    table.addTopLevelItems([QTreeWidgetItem(list(row)) for row in (*GESTURES, *sorted(keys.items()))])
    table.resizeColumnToContents(0)
    dialog = QDialog(window)
    dialog.setWindowTitle("Keys and mouse")
    dialog.finished.connect(dialog.deleteLater)
    QVBoxLayout(dialog).addWidget(table)
    dialog.resize(640, 600)
    dialog.show()
    return dialog
