"""All that a method is given: never the clean data, nor what stands under a gap."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from tensorstudio.data.dataset import Array, Dataset, Kind, Mask, Region, read_only
from tensorstudio.errors import InputError
from tensorstudio.methods.background import nan_around, zeros_around
from tensorstudio.methods.transparency import cover_hidden, cropped
from tensorstudio.settings import Setting

T = TypeVar("T")

SEED = Setting(int, 0, "Seed", "The same seed gives the same result.")
_DENOISE = Setting(bool, None, "Also remove noise", "Replace the known values by their estimates too.")
_SAMPLED = 50_000  # Enough for a root mean square within 1%.
_LEAST_SOURCE = 12  # Pixels: a little more than a patch of texture.
_REACH = 4  # About half a patch.


def _remembered(find: Callable[[Dataset], T]) -> Callable[[Dataset], T]:
    """Keep an answer as long as its dataset lives: the window asks at every stroke."""
    answers: WeakKeyDictionary[Dataset, T] = WeakKeyDictionary()

    @wraps(find)
    def answer(data: Dataset) -> T:
        if data not in answers:
            answers[data] = find(data)
        return answers[data]

    return answer


def denoises_by_default(data: Dataset, masked: bool, noise_added: bool = False) -> bool:
    """Say whether to denoise: yes if noise was added, or else if no mask is given and nothing is missing."""
    return noise_added or not (masked or has_own_gaps(data))


@_remembered
def has_own_gaps(data: Dataset) -> bool:
    """True if the data holds NaN or infinity that is to be filled."""
    gaps = ~np.isfinite(data.values)
    outside = _outside(data, np.True_) if gaps.any() else None
    return bool((gaps if outside is None else gaps & ~outside).any())


@_remembered
def around_scan(data: Dataset) -> Mask | None:
    """Mark the NaN around a scan, in the data's shape; None if there is none."""
    around = nan_around(data.values) if data.kind == "volume" else None
    return None if around is None else _over(around, data.shape)


def _outside(data: Dataset, unmarked: Mask | np.bool_) -> Mask | None:
    """Mark what is neither data nor a gap: NaN around a scan, and colour under full transparency.

    A mask that strays beyond a scan does not extend it, but one that marks all of its NaN asks for a fill.
    """
    if (outside := around_scan(data)) is not None:
        return outside if (outside & unmarked).any() else None
    if (alpha := data.alpha) is not None and not alpha.all():
        outside = _over(alpha == 0, data.shape) & unmarked
        return outside if outside.any() else None
    return None


@dataclass(frozen=True, eq=False)
class Problem:
    """A checked job: the known values, where they are, and what is to be done."""

    values: Array  # Zero in the gaps.
    observed: Mask  # The shape of `values`.
    kind: Kind
    axes: str
    denoise: bool
    seed: int
    # Where there is no data, and no estimate is wanted. So that a method need not know of it, it is a gap
    # beside the real gaps, and elsewhere is observed, with stand-ins for values: zeros around a scan.
    outside: Mask | None = None
    roi: Mask | None = None  # The shape of `values`: noise is measured and removed only here.
    part_of: "tuple[Problem, Region] | None" = None  # The whole job, and this one's box in it.
    ceiling: float | None = None  # White, if it is below the file's own: saving would not clip there.
    texture_source: Mask | None = None  # The shape of `values`: texture is taken only from here.

    @classmethod
    def pose(
        cls,
        data: Dataset,
        observed: ArrayLike | None,
        denoise: bool | None,
        seed: int,
        box: Region | None = None,
        roi: ArrayLike | None = None,
        texture_source: ArrayLike | None = None,
    ) -> Self:
        """Check a user's arguments, and blank the gaps. NaN and infinity within the data are gaps too.

        With a `box` the job is that part alone, though what lies outside is told from the whole.
        """
        unmarked = np.True_ if observed is None else _checked_mask("observed", observed, data)
        known, outside = np.isfinite(data.values), _outside(data, unmarked)
        if observed is not None:
            known &= unmarked
        if outside is not None:
            known &= ~outside
        denoise = _DENOISE.checked("denoise", denoise)
        denoise = denoises_by_default(data, observed is not None) if denoise is None else denoise
        inside = None if roi is None else np.broadcast_to(_checked_mask("roi", roi, data), data.shape)
        if inside is not None and not (inside & known).any():
            raise InputError("roi holds no known value. Give True where the noise is to be removed.")
        source = None if texture_source is None else _checked_source(texture_source, data, unmarked, outside)
        part_of = None
        if box:
            part_of = (cls.pose(data, observed, denoise, seed, roi=roi), box) if denoise else None
            inside, source = _cut(box, inside, source)
            data, known = cropped(data, box), known[box].copy()
            outside = outside[box] if outside is not None and outside[box].any() else None
        _check_known(known, data)
        values = data.values if known.all() else np.where(known, data.values, 0)
        if outside is not None:
            standing = outside & ~_near(~known & ~outside, min(3, len(data.grid)))
            if data.kind != "volume":
                cover_hidden(values, known, standing, data.axes, black=denoise)
            known |= standing
        seed = SEED.checked("seed", seed)
        ceiling = max(data.peak, float(values.max())) if data.depth != data.bits else None
        values, known = read_only(values), read_only(known)
        return cls(
            values, known, data.kind, data.axes, denoise, seed, outside, inside, part_of, ceiling, source
        )

    @property
    def entire(self) -> "Problem":
        """The job that this is a box of, or else itself."""
        return self.part_of[0] if self.part_of else self

    @cached_property
    def has_gaps(self) -> bool:
        """True if any value is not observed."""
        return not self.observed.all()

    @property
    def gaps(self) -> Mask:
        """The values that are to be filled."""
        return ~self.observed if self.outside is None else ~self.observed & ~self.outside

    @property
    def measured(self) -> Mask:
        """The observed values that are data, and not stand-ins."""
        return self.observed if self.outside is None else self.observed & ~self.outside

    @cached_property
    def counted(self) -> Mask | None:
        """Where noise is measured: within `roi`, and not outside the data. None for everywhere."""
        if self.outside is None:
            return self.roi
        return ~self.outside if self.roi is None else self.roi & ~self.outside

    @cached_property
    def background(self) -> Mask | None:
        """Where a scan was set to zero around its subject, gaps there included."""
        around = zeros_around(self.values, self.observed, self.outside) if self.kind == "volume" else None
        return None if around is None else _over(around, self.values.shape)

    @cached_property
    def is_magnitude(self) -> bool:
        """True for a scan with no negative value."""
        return self.kind == "volume" and bool(self.values.min() >= 0)

    def within(self, region: Region) -> Self:
        """Return the same job on a part of the data."""
        outside, roi, source = _cut(region, self.outside, self.roi, self.texture_source)
        part = replace(self, values=self.values[region], observed=self.observed[region], part_of=None)
        return replace(part, outside=outside, roi=roi, texture_source=source)

    def first_guess(self) -> Array:
        """Return a copy of the values with their mean in the gaps: what a fill starts from."""
        values, measured = self.values, self.measured
        colours = [(..., channel) for channel in range(3)] if self.axes.endswith("c") else [(...,)]
        means = [values[at].mean(where=measured[at], dtype=np.float64) for at in colours]
        row = np.resize(np.array(means, values.dtype), values.shape[-2:])  # Whole rows are quicker.
        return np.where(self.observed, values, row)

    def removed(self, estimate: Array) -> float:
        """Return the root mean square of what an estimate took from the known values, on a sample of them."""
        drawn = np.random.default_rng(0).integers(self.values.size, size=_SAMPLED)
        at = np.unravel_index(np.sort(drawn), estimate.shape)
        counted = self.observed[at]
        if self.counted is not None:
            counted &= self.counted[at]
        if self.background is not None:
            counted &= ~self.background[at]
        change = (estimate[at] - self.values[at])[counted].astype(np.float64)
        return float(np.sqrt(np.square(change).mean())) if change.size else 0.0

    def constrained(self, estimate: Array, given: Array) -> Array:
        """Return an estimate held to what is certain. `given` is the data that the problem was posed on."""
        if self.is_magnitude:
            estimate = np.maximum(estimate, 0)
        if self.ceiling is not None:
            estimate = np.minimum(estimate, self.ceiling)
        if self.background is not None:
            estimate = np.where(self.background, 0, estimate)
        if not self.denoise:
            estimate = np.where(self.observed, self.values, estimate)
        elif self.roi is not None:
            estimate = np.where(self.observed & ~self.roi, self.values, estimate)
        return estimate if self.outside is None else np.where(self.outside, given, estimate)


def _cut(region: Region, *masks: Mask | None) -> list[Mask | None]:
    return [None if each is None else each[region] for each in masks]


def _over(marks: Mask, shape: tuple[int, ...]) -> Mask:
    """Repeat marks over the colours or volumes."""
    return np.broadcast_to(marks.reshape(marks.shape + (1,) * (len(shape) - marks.ndim)), shape)


def _near(gaps: Mask, order: int) -> Mask:
    """Mark what a fill draws on: the wider the gaps, the farther along the first `order` axes."""
    if not gaps.any():
        return gaps
    from scipy import ndimage

    places = np.asarray(gaps.any(tuple(range(order, gaps.ndim))))
    (box,) = ndimage.find_objects(places.view(np.uint8))
    depth = int(ndimage.distance_transform_cdt(np.pad(places[box], 1)).max())
    return ndimage.maximum_filter(gaps, 2 * (_REACH + 2 * depth) + 1, axes=range(order))


def _check_known(known: Mask, data: Dataset) -> None:
    if not known.any():
        lost = "missing" if data.alpha is None else "missing or fully transparent"
        raise InputError(f"Every value is {lost}, so there is nothing to restore from. Leave some known.")
    if data.has_colour:
        for channel, colour in enumerate(("red", "green", "blue")):
            if not known[..., channel].any():
                raise InputError(f"The whole {colour} channel is missing. Leave some of it known.")


def _checked_source(mask: ArrayLike, data: Dataset, unmarked: Mask | np.bool_, outside: Mask | None) -> Mask:
    """Scattered gaps in it do no harm, since they are filled before texture is taken."""
    from scipy import ndimage

    source = np.broadcast_to(_checked_mask("texture_source", mask, data), data.shape)
    plane = (1, 2) if data.kind == "video" else (0, 1)
    usable = source if outside is None else source & ~outside
    roomy = ndimage.minimum_filter(usable, _LEAST_SOURCE, mode="constant", axes=plane[: source.ndim])
    if not (roomy & unmarked).any():
        raise InputError(
            f"texture_source holds no known area of {_LEAST_SOURCE} by {_LEAST_SOURCE} pixels. "
            "Mark a larger one, outside the gaps."
        )
    return source


def _checked_mask(name: str, mask: ArrayLike, data: Dataset) -> Mask:
    try:
        marked: Array = np.ma.filled(np.ma.asarray(mask), False)
    except ValueError as error:
        raise InputError(f"{name} has rows of unequal length. Give an array of the data's shape.") from error
    fitting = (data.shape, data.grid, *[data.shape[:3]] * (data.kind == "volume"))
    if marked.shape not in fitting:
        shapes = " or ".join(map(str, dict.fromkeys(fitting)))
        raise InputError(f"{name} has shape {marked.shape}, which does not fit the data. Give {shapes}.")
    if marked.dtype != bool:
        if not np.isin(marked, (0, 1)).all():
            raise InputError(f"{name} holds values other than True and False. Give a boolean array.")
        marked = marked.astype(bool)
    return marked if marked.shape == data.shape else marked[..., None]
