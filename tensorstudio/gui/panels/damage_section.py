"""Damage that is added on purpose: random gaps and noise."""

from dataclasses import replace

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QGridLayout, QSlider, QSpinBox, QWidget

from tensorstudio.data.damage import Damage
from tensorstudio.data.randomize import NOISES, PATTERNS, RandomGaps, RandomNoise
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.widgets.actions import icon_button, label, tipped
from tensorstudio.project.damage_plan import DamagePlan

_TITLES = {
    "gaussian": "Gaussian",
    "rician": "Rician",
    "salt-and-pepper": "salt, pepper",
    "slices": "slices, frames",
}


class DamageSection(QWidget):
    """Shows the scene's random steps, and asks for others when a control is moved."""

    requested = pyqtSignal(tuple)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._refreshing = False
        self._sliders: dict[QDoubleSpinBox, QSlider] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        gaps, noise = RandomGaps.described(), RandomNoise.described()
        self.pattern, self.missing = self._add_amount(0, "Missing", PATTERNS, 99, gaps["share"].help)
        self.noise_kind, self.noise = self._add_amount(2, "Add noise", NOISES, 50, noise["level"].help)
        self.pattern.setToolTip(gaps["pattern"].help)
        self.noise_kind.setToolTip(noise["kind"].help)
        self.noise.setMaximum(1000)
        self._add_seed(4)
        self.clean = QCheckBox("Original is clean")
        self.clean.setToolTip(
            "On: an experiment, scored against the data as it was opened.\n"
            "Off: a repair. No clean version exists, so there is no PSNR."
        )
        self.clean.toggled.connect(self._set_clean)
        self._grid.addWidget(self.clean, 5, 0, 1, 3)
        self._secret = label("hidden until revealed", faint=True)
        self._grid.addWidget(self._secret, 2, 1, 1, 2)
        document.scene_changed.connect(self.refresh)
        document.truth_hidden_changed.connect(self._conceal_noise)
        self.refresh()
        self._conceal_noise(document.truth_hidden)

    def steps(self) -> Damage:
        """Return the random steps that the controls describe."""
        scene, share, level = self._document.scene, self.missing.value() / 100, self.noise.value() / 100
        exact = DamagePlan.of(scene.damage).noise  # One set from an SNR has more digits than the box shows.
        level = exact if round(100 * exact, 1) == self.noise.value() else round(level, 4)
        pattern, kind = self.pattern.currentData(), self.noise_kind.currentData()
        plan = DamagePlan(missing=round(share, 4), pattern=pattern, noise=level, noise_kind=kind)
        return plan.steps(scene.data, self.seed.value())

    def _conceal_noise(self, hidden: bool) -> None:
        """Keep the noise level from a class that is to guess it."""
        for widget in (self.noise_kind, self.noise, self._sliders[self.noise]):
            widget.setVisible(not hidden)
        self._secret.setVisible(hidden)

    def refresh(self) -> None:
        """Set the controls from the scene."""
        self._refreshing = True
        scene = self._document.scene
        plan = DamagePlan.of(scene.damage)
        self.clean.setChecked(scene.clean)
        self.missing.setValue(100 * plan.missing)
        self.noise.setValue(100 * plan.noise)
        if plan.missing:
            self.pattern.setCurrentIndex(PATTERNS.index(plan.pattern))
        if plan.noise:
            self.noise_kind.setCurrentIndex(NOISES.index(plan.noise_kind))
        if plan.is_random:
            self.seed.setValue(scene.damage_seed)
        self._refreshing = False

    def _add_amount(
        self, row: int, title: str, kinds: tuple[str, ...], top: int, tip: str
    ) -> tuple[QComboBox, QDoubleSpinBox]:
        kind = QComboBox()
        for name in kinds:
            kind.addItem(_TITLES.get(name, name), name)
        kind.setMinimumWidth(90)
        kind.currentIndexChanged.connect(self._request)
        amount = QDoubleSpinBox()
        amount.setRange(0, top)
        amount.setDecimals(1)
        amount.setSuffix("%")
        amount.setSpecialValueText("off")
        amount.setKeyboardTracking(False)
        amount.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        amount.setFixedWidth(self.fontMetrics().horizontalAdvance("100.0%") + 10)
        slider = self._sliders[amount] = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(0, top)
        slider.setTracking(False)  # One undo step for a drag.
        for widget in (amount, slider):
            widget.setToolTip(tip)
            widget.setAccessibleName(title)
        for signal in (slider.sliderMoved, slider.valueChanged):
            signal.connect(lambda value: _show_quietly(amount, value))
        slider.valueChanged.connect(self._request)
        amount.valueChanged.connect(lambda value: _show_quietly(slider, round(value)))
        amount.valueChanged.connect(self._request)
        self._grid.addWidget(label(title), row, 0)
        self._grid.addWidget(kind, row, 1)
        self._grid.addWidget(amount, row, 2)
        self._grid.addWidget(slider, row + 1, 0, 1, 3)
        return kind, amount

    def _add_seed(self, row: int) -> None:
        self.seed = tipped(QSpinBox(), "The same seed gives the same gaps and noise.")
        self.seed.setRange(0, 999_999_999)
        self.seed.setKeyboardTracking(False)
        self.seed.valueChanged.connect(self._request)
        tip = "Draw the gaps and noise again, with the next seed"
        again = icon_button("mdi6.dice-5-outline", self.seed.stepUp, tip)
        self._grid.addWidget(label("Seed"), row, 0)
        self._grid.addWidget(self.seed, row, 1)
        self._grid.addWidget(again, row, 2)

    def _set_clean(self, clean: bool) -> None:
        text = "Treat as an experiment" if clean else "Treat as a repair"
        self._document.edit(text, replace(self._document.scene, clean=clean))

    def _request(self) -> None:
        if not self._refreshing:
            self.requested.emit(self.steps())


def _show_quietly(widget: QSlider | QDoubleSpinBox, value: int) -> None:
    with QSignalBlocker(widget):
        widget.setValue(value)
