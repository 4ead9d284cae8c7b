"""The user's last word on the noise: a flat patch, a mask, and what is offered when a run removes little."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QAction, QColor
from PyQt6.QtWidgets import QWidget

from tensorstudio.data.dataset import Region
from tensorstudio.data.result import Result
from tensorstudio.data.strokes import ImportedMask, RegionOfInterest
from tensorstudio.gui.files.opening import Opening
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.editing import Editing
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.viewer.overlays import PATCH_COLOUR, ROI_COLOUR
from tensorstudio.gui.viewer.viewer import Viewer
from tensorstudio.gui.widgets.actions import action, label, tool_button
from tensorstudio.gui.widgets.layout import column, row
from tensorstudio.gui.widgets.notices import Notices, Offer
from tensorstudio.methods.table import find_method
from tensorstudio.project.work import flat_region


class NoiseControls(QWidget):
    """Its actions go in the menus. It shows, above Run, a line for the patch and the mask while in force."""

    level_wanted = pyqtSignal()

    def __init__(
        self, document: Document, editing: Editing, opening: Opening, viewer: Viewer, notices: Notices
    ) -> None:
        super().__init__()
        self._document, self._editing, self._viewer, self._notices = document, editing, viewer, notices
        tip = "Turn the paint into a mask that limits where noise is measured and removed"
        self.painted_action = action(self, "Denoise only what is painted", editing.paint_to_roi, tip)
        tip = "Measure and remove noise only where the file, such as a brain mask, is white or non-zero"
        choose = partial(opening.choose_mask, "Denoise only within a mask", self._limit_to)
        self.file_action = action(self, "Denoise only within a mask file…", choose, tip)
        tip, drop = "Drop the mask that limits denoising", partial(editing.set_roi, None)
        self.everywhere_action = action(self, "Denoise everywhere", drop, tip, icon="mdi6.close")
        tip, drop = "Infer the noise from all of the data again", partial(self._set_patch, None)
        self.forget_action = action(self, "Forget the flat patch", drop, tip, icon="mdi6.close")
        self.menu_actions = [
            self.painted_action,
            self.file_action,
            self.everywhere_action,
            self.forget_action,
        ]
        self.patch_line = key_line("Noise is taken from the patch", PATCH_COLOUR, self.forget_action)
        self.mask_line = key_line("Denoising only in the mask", ROI_COLOUR, self.everywhere_action)
        column(self, self.patch_line, self.mask_line, margins=(10, 0, 8, 0), spacing=0)
        self._viewer.patch_drawn.connect(self._set_patch)
        self._document.recipe_changed.connect(self._refresh)
        self._document.scene_changed.connect(self._refresh)
        self._refresh()

    def _takes(self, setting: str, method: str) -> bool:
        kind = self._document.scene.data.kind
        return setting in find_method(method, kind).solver.settings_type.described()

    def _set_patch(self, area: Region | None) -> None:
        document = self._document
        if area is None:
            document.change_settings(noise_patch=None)
        elif self._takes("noise_patch", document.recipe.method):
            ends = tuple(end for span in area[:3] for end in (span.start, span.stop))
            document.change_settings(noise_patch=ends, noise_sigma=None)  # A typed level would overrule it.
            document.change_recipe(denoise=True)
        else:
            self._offer_other_method(area)

    def _offer_other_method(self, area: Region) -> None:
        document = self._document
        present, best = document.method, find_method("auto", document.scene.data.kind)

        def switch() -> None:
            document.change_recipe(method=best.name, settings={})
            self._set_patch(area)

        offers: list[Offer] = [(f"Use {best.title}", switch)] if self._takes("noise_patch", best.name) else []
        if self._takes("noise_sigma", present.name):
            offers.append(("Type the level", self.level_wanted.emit))
        self._notices.about_the_job(f"{present.title} cannot take the noise from a patch.", *offers)

    def _limit_to(self, mask: ImportedMask) -> None:
        if mask.is_blank:
            self._notices.error("That mask is blank. Give one that is white where noise is to go.")
        else:
            self._notices.dismiss()
            self._editing.set_roi(RegionOfInterest(mask=mask))

    def offer_controls(self, job: Job, result: Result) -> None:
        """After a run that removed next to nothing, offer the ways to overrule it."""
        if job.box or not (result.finished and result.removed_little):
            return
        offers: list[Offer] = [("Type the level", self._ask_for_level)]
        if self._takes("noise_patch", result.method):
            offers.append(("Point at noise", self._viewer.action("This is noise").trigger))
        offers.append(("Use a mask…", self.file_action.trigger))
        self._notices.about_the_job(f"The run {result.noise_account}. If you see noise:", *offers)

    def _ask_for_level(self) -> None:
        if self._takes("noise_sigma", self._document.recipe.method):  # It may have changed meanwhile.
            self.level_wanted.emit()

    def _refresh(self) -> None:
        document = self._document
        patch = flat_region(document.recipe.settings, document.scene.data)
        self._viewer.show_flat_patch(patch)
        for line, undo, shown in (
            (self.patch_line, self.forget_action, patch is not None),
            (self.mask_line, self.everywhere_action, document.damaged.roi is not None),
        ):
            line.setVisible(shown)
            undo.setEnabled(shown)


def key_line(text: str, colour: QColor, undo: QAction) -> QWidget:
    """Make a key to an outline on the picture, with a button that removes it."""
    line, key = QWidget(), label("■")
    key.setStyleSheet(f"color: {colour.name()}")
    row(line, key, (label(text), 1), tool_button(undo))
    return line
