"""Building a tensor of known ranks, for a class to find them."""

import random
import re
from functools import partial
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from tensorstudio.errors import InputError
from tensorstudio.gui.state.tasks import Queue, Tasks, plain_words
from tensorstudio.gui.widgets.actions import label, tipped
from tensorstudio.methods.table import METHODS
from tensorstudio.project.work import Project
from tensorstudio.teaching.staging import METHOD_FOR, SceneBuilder

# The structures that can be planted: a title, and a starting rank well above the usual true one.
_MODELS = {"cp": ("CP", "15"), "tucker": ("Tucker", "15"), "ring": ("Tensor ring", "6")}
_RANKS_TIP = "One number, or one for each mode or bond. Leave it empty to be surprised."
_SEED_TIP = "The same seed gives the same tensor, gaps and noise. Below 0, it is drawn at random."


class SyntheticDialog(QDialog):
    """Asks for the tensor, builds it in the background, and explains a mistake in place."""

    built = pyqtSignal(Project)

    def __init__(self, tasks: Tasks, window: QWidget) -> None:
        super().__init__(window)
        self._building = Queue(tasks)
        self.finished.connect(self._building.cancel)
        self.finished.connect(lambda: self.buttons.setEnabled(True))
        self.setWindowTitle("Synthetic tensor")
        self.model = QComboBox()
        for name, (title, _) in _MODELS.items():
            self.model.addItem(f"{title} ({METHODS[METHOD_FOR[name]].title})", name)
        self.shape, self.ranks, self.start = QLineEdit("30 × 30 × 30"), QLineEdit("3"), QLineEdit("15")
        self.ranks.setPlaceholderText("drawn at random, from 2 to 5")
        self.start.setPlaceholderText("automatic")
        self.snr, self.missing = _spin(-40, 200, 0, " dB"), _spin(0, 99, 50, "%")
        self.seed = _spin(-1, 999_999, 0)
        self.seed.setSpecialValueText("drawn at random")
        self.hidden = QCheckBox("Hide the true ranks and noise level")
        self.hidden.setChecked(True)
        self.problem = label(wrap=True)
        self.problem.hide()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.build_button = self.buttons.addButton("Build", QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self._build)
        self.buttons.rejected.connect(self.reject)
        self.model.currentIndexChanged.connect(
            lambda: self.start.setText(_MODELS[self.model.currentData()][1])
        )
        rows = QFormLayout(self)
        for title, widget, tip in (
            ("&Model", self.model, "How the tensor is built, from standard normal factors"),
            ("S&hape", self.shape, "The size of each mode"),
            ("True &ranks", self.ranks, _RANKS_TIP),
            ("Signal to &noise", self.snr, "The tensor's power over the noise's. At 0 dB they are equal."),
            ("M&issing", self.missing, "The share of the entries that the model is not given"),
            ("S&tarting rank", self.start, "What the fit begins with. Ranks only fall."),
            ("&Seed", self.seed, _SEED_TIP),
            ("", self.hidden, "Until you press Reveal"),
        ):
            rows.addRow(title, tipped(widget, tip))
        rows.addRow(self.problem)
        rows.addRow(self.buttons)

    def _values(self) -> dict[str, Any]:
        model, shape = self.model.currentData(), _numbers(self.shape.text(), "The shape")
        if not shape:
            raise InputError("The shape is empty. Give the size of each mode, such as 30 × 30 × 30.")
        drawn = [min(random.randint(2, 5), *shape)]
        start = _numbers(self.start.text(), "The starting rank")
        return {
            "tensor": model,
            "shape": shape,
            "ranks": _numbers(self.ranks.text(), "The ranks") or drawn,
            "seed": random.randrange(10**9) if self.seed.value() < 0 else self.seed.value(),
            "snr": self.snr.value(),
            "missing": self.missing.value() / 100,
            "method": METHOD_FOR[model],
            "max_rank": start[0] if len(start) == 1 else start or None,
            "hidden": self.hidden.isChecked(),
        }

    def _build(self) -> None:
        try:
            build = partial(SceneBuilder().change, self._values())
        except InputError as error:
            self._explain(error)
        else:
            self.buttons.setEnabled(False)
            self._building.start_next(build, self._finish, "Building the tensor…", on_error=self._explain)

    def _explain(self, error: Exception) -> None:
        self.buttons.setEnabled(True)
        self.problem.setText(plain_words(error))
        self.problem.show()
        self.adjustSize()

    def _finish(self, made: Project) -> None:
        self.problem.hide()
        self.accept()
        self.built.emit(made)


def _spin(low: int, high: int, value: int, suffix: str = "") -> QSpinBox:
    spin = QSpinBox()
    spin.setRange(low, high)
    spin.setValue(value)
    spin.setSuffix(suffix)
    return spin


def _numbers(text: str, what: str) -> list[int]:
    parts = re.split(r"[\s,;xX×*·()\[\]]+", text)
    if not all(part.isdecimal() and len(part) < 10 for part in parts if part):
        raise InputError(f"{what} cannot be “{text}”. Give whole numbers, with commas or × between them.")
    return [int(part) for part in parts if part]
