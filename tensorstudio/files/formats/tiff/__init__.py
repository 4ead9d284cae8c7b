"""TIFF: pictures, stacks, and the hyperstacks of ImageJ and OME."""

from tensorstudio.data.dataset import Dataset
from tensorstudio.files.format import ANYTHING, Format, late


class _Tiff(Format):
    def holds(self, data: Dataset) -> bool:
        return len(data.shape) > 1


TIFF = _Tiff(
    "TIFF",
    (".tif", ".tiff", ".btf"),
    "Pictures",
    late("tiff.reader:read"),
    late("tiff.writer:write"),
    late("tiff.reader:describe"),
    axes=ANYTHING,
    floats=ANYTHING,
    alpha=True,
    masks=("image", "video"),
    frames=True,
    signature=rb"II[*+]\x00|MM\x00[*+]",
)
