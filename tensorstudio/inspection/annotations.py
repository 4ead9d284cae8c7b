"""All that a user has laid over the data, which a project keeps."""

from dataclasses import dataclass

from tensorstudio.data.dataset import Dataset
from tensorstudio.errors import InputError
from tensorstudio.inspection.overlays import Overlay, placement
from tensorstudio.inspection.regions import NamedRegion
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.inspection.space import space_of


@dataclass(frozen=True, kw_only=True)
class Annotations:
    """Regions, rulers and overlays, the last from the bottom up. No method sees them."""

    regions: tuple[NamedRegion, ...] = ()
    rulers: tuple[Ruler, ...] = ()
    overlays: tuple[Overlay, ...] = ()

    def check(self, data: Dataset) -> None:
        """Raise InputError unless they all fit the space of `data`."""
        shape = space_of(data).shape
        for region in (each for each in self.regions if each.shape):
            within = zip(region.box, shape, strict=False)
            if len(region.shape) != len(shape) or any(a.start < 0 or a.stop > n for a, n in within):
                raise InputError(f"The region {region.name} reaches beyond the data.")
        if any({len(each.start), len(each.end)} != {len(shape)} for each in self.rulers):
            raise InputError("A ruler has other axes than the data.")
        for overlay in self.overlays:
            placement(overlay.data, data)


NO_ANNOTATIONS = Annotations()
