"""What the viewer outlines on every pane."""

from PyQt6.QtGui import QPainter

from tensorstudio.data.dataset import Region
from tensorstudio.data.result import Group
from tensorstudio.gui.viewer import overlays
from tensorstudio.gui.viewer.content import Content
from tensorstudio.gui.viewer.pane import Pane


class Marks:
    """The masks for denoising and texture, the flat patch, the box to try, patches and the crosshair."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self.box: Region | None = None
        self.flat_patch: Region | None = None
        self.group: Group | None = None
        self.crosshair = False

    def draw(self, pane: Pane, painter: QPainter) -> None:
        """Draw those that there are."""
        if pane.empty:
            return
        if self._content.damaged.roi is not None and self._content.mask_shown:
            overlays.draw_roi(pane, painter, self._content.damaged.roi)
        source = self._content.damaged.texture_source
        if source is not None and self._content.mask_shown and pane.pictures[0].layer is self._content.input:
            overlays.draw_roi(pane, painter, source, overlays.SOURCE_COLOUR, tint=90)
        if self.flat_patch:
            overlays.draw_region(pane, painter, self.flat_patch, overlays.PATCH_COLOUR)
        if self.box:
            overlays.draw_region(pane, painter, self.box, overlays.BOX_COLOUR)
        if self.group:
            overlays.draw_patches(pane, painter, self.group)
        if self.crosshair and pane.place == pane.camera.cursor:
            overlays.draw_crosshair(pane, painter)
