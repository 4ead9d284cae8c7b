"""The noise map and the residual as files, in formats that keep their true values."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError
from tensorstudio.files import check_destination, default_suffix, save
from tensorstudio.files.format import endings
from tensorstudio.files.formats import Format, format_of
from tensorstudio.files.saving import formats_for

# The metadata that says where the values lie. The rest would round them, or add gradients, alpha or sound.
_GEOMETRY = ("nifti", "mgh", "analyze", "stand_in_affine", "spacing", "interval", "dpi", "tiff")


@dataclass(frozen=True)
class NoiseFile:
    """The noise map or the residual, as a kind of file that a run can be saved to."""

    title: str
    ending: str  # Of a file's stem, beside its result.

    def formats(self, data: Dataset) -> list[Format]:
        """Return the formats that keep its true values for `data`, the usual one first."""
        corner = data.values[tuple(slice(0, 3) for _ in data.shape)]
        like = self._dataset(corner, data)
        exact = [each for each in formats_for(like) if each.keeps_floats(like)]
        return sorted(exact, key=lambda each: default_suffix(like) not in each.suffixes)

    def check(self, path: Path, data: Dataset, overwrite: bool) -> None:
        """Raise now the InputError that saving would raise after the run."""
        if format_of(path) not in (formats := self.formats(data)):
            raise InputError(
                f"Cannot save the {self.title} as {path}: to keep its true values, "
                f"end the name in one of {endings(formats)}."
            )
        check_destination(path, self._dataset(data.values, data), overwrite)

    def save(self, path: Path, given: Damaged, result: Result, overwrite: bool = False) -> None:
        """Write it for a run on `given`. The residual is zero wherever no value was known."""
        self.check(path, given.source, overwrite)
        if self is NOISE_MAP:
            if (values := result.noise_map) is None:
                raise InputError("This run has measured no noise, so it has no map. Run it to the end.")
        else:
            known = np.isfinite(given.values) & ~given.missing
            values = np.subtract(given.values, result.values, out=np.zeros_like(given.values), where=known)
        save(path, self._dataset(values, given.source), overwrite)

    def _dataset(self, values: Array, like: Dataset) -> Dataset:
        axes = like.axes
        if self is NOISE_MAP:  # One level serves the colours, and the volumes of a series.
            axes = "ijk" if like.kind == "volume" else axes.removesuffix("c")
            values = values[..., 0] if values.ndim > len(axes) else values
        metadata = {name: like.metadata[name] for name in _GEOMETRY if name in like.metadata}
        if "tiff" in metadata and axes.endswith("c"):  # ImageJ's own layout has no floats in colour.
            metadata["tiff"] = {key: value for key, value in metadata["tiff"].items() if key != "imagej"}
        if "order" in like.metadata:
            metadata["order"] = np.argsort(np.argsort(like.metadata["order"][: len(axes)])).tolist()
        values = read_only(values.astype(like.values.dtype, copy=False))
        return Dataset(values, like.kind, like.affine, like.fps, axes=axes, metadata=metadata)


NOISE_MAP = NoiseFile("noise map", "noise")
RESIDUAL = NoiseFile("residual", "residual")
