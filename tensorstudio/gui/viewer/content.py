"""What there is to see, and the pictures that each view makes of it."""

import math
from dataclasses import replace

import numpy as np

from tensorstudio.data.damage import Damaged
from tensorstudio.data.dataset import Array, Dataset, Mask, Region
from tensorstudio.gui.viewer.shading import DIVERGING, Layer, Look, Picture
from tensorstudio.inspection.space import space_of
from tensorstudio.methods.problem import around_scan

SAMPLE = 20_000  # Values from which levels are found: 40 of them lie beyond the 0.2% that is clipped.
# Of the data's range: the least that a scale spans. Half a grey level in 255 then stays a flat tone.
_LEAST_RESIDUAL, _LEAST_NOISE = 0.03, 0.01


def sample(layer: Layer) -> Array:
    """Return some of a layer's known, finite values: the same places each time."""
    size = layer.values.size
    flat = np.arange(size) if size <= SAMPLE else np.random.default_rng(0).integers(size, size=SAMPLE)
    part = layer.viewed(lambda array: array[np.unravel_index(flat, array.shape)].astype(float))
    with np.errstate(all="ignore"):
        values = part.values if part.minus is None else part.values - part.minus
    return values[np.isfinite(values) & (True if part.missing is None else part.missing == 0)]


def auto_levels(layer: Layer, clipped: float = 0.2) -> tuple[float, float]:
    """Return the values for black and white that leave out `clipped` percent at each end."""
    values = sample(layer)
    if not values.size:
        return 0.0, 1.0
    for low, high in (np.percentile(values, (clipped, 100 - clipped)), (values.min(), values.max())):
        if low < high:
            return float(low), float(high)
    level = float(values[0])
    return (level - abs(level), level + abs(level)) if level else (0.0, 1.0)


def natural_look(data: Dataset) -> Look:
    """Return the look in which data opens: the full range for pictures, fitted levels for measurements."""
    if data.bits == 8 or (data.bits and data.has_colour):
        return Look(*data.limits)
    if data.has_colour:
        low, high = auto_levels(Layer("", data.values), 0)
        return Look(0.0, 1.0) if low > -0.5 and 0.2 < high < 1.5 else Look(min(low, 0.0), max(high, 0.0))
    return Look(*auto_levels(Layer("", data.values)), "viridis" if data.kind == "tensor" else "grey")


def _rounded_up(value: float) -> float:
    """Round to a few fixed steps, so that a live scale does not flicker."""
    unit = 10.0 ** math.floor(math.log10(value))
    return unit * next((step for step in (1, 1.5, 2, 3, 5, 7) if step * unit >= value), 10)


class Content:
    """The input, the result and any maps, from which each view takes its two pictures."""

    def __init__(self, data: Dataset) -> None:
        self.damaged = Damaged.untouched(data)
        self.clean: Array | None = None
        self.captions = "Input", "Result"
        self.look = Look()
        self.mask_shown = True
        self.result: Layer | None = None
        self.map: Picture | None = None
        self.second_map: Picture | None = None
        self._map_is_data = False
        self.noise_map: Picture | None = None
        self.input = Layer("input", data.values)
        self._differences: dict[str, Picture] = {}

    @property
    def hides_gaps(self) -> bool:
        """Whether the values under the gaps are kept from sight, as they are in an experiment."""
        return self.mask_shown and not self.input.translucent

    def layer(
        self, name: str, values: Array, minus: Array | None = None, missing: Mask | None = None
    ) -> Layer:
        """Return a layer of values that lie where the data does."""
        fits = values.shape == self.damaged.source.shape
        return Layer(name, values, minus, missing, outside=around_scan(self.damaged.source) if fits else None)

    def set_input(self, damaged: Damaged, clean: Array | None) -> None:
        """Take the damaged data and, in an experiment, its clean values."""
        if damaged.source.shape != self.damaged.source.shape:
            self.result = self.map = self.second_map = self.noise_map = None
        self.damaged, self.clean = damaged, clean
        self.show_mask(self.mask_shown)

    def show_mask(self, shown: bool) -> None:
        """Show the gaps in the input, or the values under them."""
        self.mask_shown = shown
        missing = self.damaged.missing if shown else None
        layer = self.layer("input", self.damaged.values, missing=missing)
        self.input = replace(layer, translucent=self.clean is None)
        self._differences = {}

    def set_result(self, values: Array | None) -> None:
        """Take an estimate. One that is not of the data's shape counts as none."""
        fits = values is not None and values.shape == self.damaged.source.shape
        self.result = self.layer("result", values) if fits and values is not None else None
        self._differences = {}

    def set_map(
        self, name: str, values: Array | None, beside: tuple[str, Array] | None = None, as_data: bool = False
    ) -> None:
        """Take a map, such as the uncertainty, to show in the result's place. None removes it.

        `beside` names a second, for the input's place. `as_data` shows it as the result would be shown.
        """
        self.map, self._map_is_data = self._mapped(name, values), as_data
        self.second_map = self._mapped(*beside) if beside and self.map else None

    def _mapped(self, name: str, values: Array | None) -> Picture | None:
        if values is None or values.shape not in (self.damaged.source.shape, self.damaged.source.grid):
            return None
        layer = self.layer(name, values)
        return Picture(name, layer, Look(*auto_levels(layer, 0.5), "inferno"), scale=True)

    def set_noise_map(self, values: Array | None, box: Region | None) -> None:
        """Take the noise's level at each place of the data, or of a `box` of it."""
        self.noise_map = None
        if values is None:
            return
        low, high = np.percentile(sample(Layer("", values)), (1, 99))
        if box:
            part, values = values, np.zeros(self.damaged.source.grid, np.float32)
            values[box[: values.ndim]] = part
        levels = " to ".join(dict.fromkeys(f"{each:.3g}" for each in (low, high)))
        look = Look(0, _rounded_up(max(high, _LEAST_NOISE * self._range)), "inferno")
        caption = f"Noise map: {levels}, of a range of {self._range:.5g}"
        self.noise_map = Picture(caption, self.layer("noise map", values), look, scale=True)

    @property
    def _range(self) -> float:
        return float(f"{self.damaged.source.shown_range:.3g}")

    def before(self) -> Picture:
        """Return the picture of the input."""
        share = 0.0 if self.input.translucent else self.damaged.missing_share
        return Picture(self.captions[0], self.input, replace(self.look, gap_share=share))

    def after(self, view: str) -> Picture:
        """Return the picture that `view` shows beside the input."""
        if view == "Residual" and self.result:
            # Under the gaps of an experiment, the input holds the answer.
            missing = self.damaged.missing if self.hides_gaps else None
            layer = self.layer(view, self.damaged.values, self.result.values, missing)
            return self._difference("Residual", layer, "grey", _LEAST_RESIDUAL)
        if view == "Noise map":
            return self.noise_map or Picture("Noise map: once noise has been removed", None, self.look)
        if view == "Error" and self.result and self.clean is not None:
            colours = "grey" if self.damaged.source.has_colour else DIVERGING
            layer = self.layer(view, self.result.values, self.clean)
            return self._difference("Error: result − clean", layer, colours)
        return self._shown_map or Picture(self.captions[1], self.result, self.look)

    @property
    def _shown_map(self) -> Picture | None:
        if self.map and self._map_is_data:
            return Picture(self.map.caption, self.map.layer, self.look)
        return self.map

    def sides(self, view: str, with_input: bool) -> tuple[Picture, Picture]:
        """Return a view's two pictures. Where it has no place for a map, that takes the input's."""
        before, after = self.before(), self.after(view)
        if self.map and not with_input:
            before = (self.second_map if after.layer is self.map.layer else self._shown_map) or before
        return before, after

    def _difference(self, caption: str, layer: Layer, colours: str, least: float = 0) -> Picture:
        if layer.name not in self._differences:
            sizes = np.abs(sample(layer))
            sizes = sizes[sizes > 0]
            # A small repair changes too few values for the sample to find.
            reach = np.percentile(sizes, 99) if sizes.size > 10 else (self.look.high - self.look.low) / 4
            reach = _rounded_up(max(float(reach), least * self._range))
            look = Look(-reach, reach, colours, self.before().look.gap_share)
            caption += f": ±{reach:g}, of a range of {self._range:.5g}" if least else ""
            self._differences[layer.name] = Picture(caption, layer, look, scale=True)
        return self._differences[layer.name]

    def describe(self, index: tuple[int, ...], view: str = "") -> str:
        """Return the readout for `index`: its place, and the values there."""
        data = self.damaged.source
        if data.kind == "image":
            parts = ["x {1}, y {0}".format(*index)]
        elif data.kind == "video":
            parts = ["x {2}, y {1}, frame {0}".format(*index)]
        else:
            parts = [("voxel " if data.kind == "volume" else "") + str(list(index))]
        if (space := space_of(data)).oriented:
            parts.append("({:z.1f}, {:z.1f}, {:z.1f}) mm".format(*space.millimetres(index[:3])))
        hidden = self.damaged.missing[index] & self.hides_gaps
        values = self._format_values(np.where(hidden, np.nan, self.damaged.values[index]))
        shown = (self.result or self.input).values[index]
        if self.input.outside is not None and (self.input.outside[index] & np.isnan(shown)).all():
            return "  ·  ".join([*parts, "outside the scan"])
        parts.append(values + (f" → {self._format_values(self.result.values[index])}" if self.result else ""))
        if view == "Noise map" and self.noise_map and self.noise_map.layer:
            parts.append(f"noise here {self.noise_map.layer.values[index]:.3g}")
        for each in (self.second_map, self.map):
            if each and each.layer:
                parts.append(f"{each.caption} {each.layer.values[index].mean():.3g}")
        return "  ·  ".join(parts)

    def _format_values(self, values: Array) -> str:
        if np.isnan(values).all():
            return "missing"
        style = "z.0f" if self.damaged.source.bits or 1e4 <= np.nanmax(np.abs(values)) < 1e9 else ".5g"
        return ", ".join("–" if np.isnan(value) else format(value, style) for value in np.ravel(values))
