"""What every reader shares: the user's selection, the size limit, and the wording of failures."""

import errno
import math
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from tensorstudio.data.dataset import Dataset, Kind, check_kind
from tensorstudio.errors import InputError

MAX_VALUES = 1_250_000_000  # 5 GB as float32: a 400-megapixel photograph, or an hour of functional MRI.
CUT_SHORT = "it is cut short. Copy or download it again."


@dataclass(frozen=True)
class Entry:
    """One array or series in a file, as its header describes it.

    Attributes
    ----------
    name : str
        What `load` takes as `variable` to read it.
    shape : tuple of int
        The length of each axis.
    axes : str
        A letter for each axis, such as "tyxc", or "" if the file does not say what they are.
    note : str
        What helps to tell it from the others: an array's type, or a DICOM series' description.
    fps : float or None
        The frame rate of a video file.

    Examples
    --------
    >>> from tensorstudio.files import describe
    >>> np.savez("two.npz", a=np.ones((4, 5)), b=np.ones((2, 3, 4)))
    >>> describe("two.npz")[1]
    Entry(name='b', shape=(2, 3, 4), axes='', note='float64', fps=None)
    """

    name: str
    shape: tuple[int, ...]
    axes: str = ""
    note: str = ""
    fps: float | None = None


@dataclass(frozen=True)
class Selection:
    """The part of a file to read, and how to take it. The fields are the options of `load`."""

    variable: str | None = None
    kind: Kind | None = None
    axes: str | None = None
    frames: Sequence[int] | None = None
    scale: float | None = None

    def __post_init__(self) -> None:
        frames, scale = self.frames, self.scale
        if self.kind is not None:
            check_kind(self.kind)
        if not isinstance(self.axes, str | None):
            raise InputError(f"axes cannot be {reprlib.repr(self.axes)}: give letters, such as 'yxct'.")
        if isinstance(frames, np.ndarray):
            object.__setattr__(self, "frames", frames := frames.tolist())
        if isinstance(frames, range | slice) and frames.step in (None, 1):
            object.__setattr__(self, "frames", frames := (frames.start or 0, frames.stop))
        pair = isinstance(frames, tuple | list) and [isinstance(n, Integral) for n in frames] == [True, True]
        if frames is not None and not (pair and 0 <= frames[0] < frames[1]):
            raise InputError(
                f"frames cannot be {reprlib.repr(frames)}: give (start, stop), such as (0, 100)."
            )
        if scale is not None and not (isinstance(scale, Real) and 0 < scale <= 1):
            raise InputError(f"scale cannot be {reprlib.repr(scale)}: give a number above 0 and up to 1.")

    def refuse_frames(self) -> None:
        """Raise InputError if frames or a scale were asked for, for data that has no frames."""
        if self.frames is not None or self.scale not in (None, 1):
            raise InputError("frames and scale apply only to pictures and video. Leave them out.")

    def among(self, entries: Sequence[Entry], what: str) -> int:
        """Return the position of the chosen entry, or raise InputError. `what` names them in the plural."""
        names = [entry.name for entry in entries]
        if self.variable is None and len(entries) == 1:
            return 0
        if str(self.variable) in names:
            return names.index(str(self.variable))
        listed = "; ".join(f"{each.name!r} ({size_text(each.shape)} {each.note})" for each in entries)
        cause = f"it holds several {what}" if self.variable is None else f"it has no {self.variable!r}"
        raise InputError(f"{cause}. Choose the variable from: {listed.replace(' )', ')')}.")

    def span(self, count: int) -> range:
        """Return the chosen frames of `count`."""
        start, stop = self.frames or (0, count)
        if start >= count:
            raise InputError(f"frames start at {start}, but it has only {count}, counted from 0.")
        return range(start, min(stop, count))

    def size(self, height: int, width: int) -> tuple[int, int]:
        """Return a frame's size after scaling. It is even, which is what most players need."""
        if (scale := self.scale or 1) == 1:
            return height, width
        return max(2, 2 * round(height * scale / 2)), max(2, 2 * round(width * scale / 2))


def size_text(shape: Sequence[int]) -> str:
    """Return a shape as "64×64×3"."""
    return "×".join(map(str, shape))


def check_size(shape: Sequence[int], remedy: str = "Crop or split it first.") -> None:
    """Refuse, from a header, what is too large to hold."""
    count = math.prod(map(int, shape))
    if count > MAX_VALUES:
        raise InputError(
            f"it has {count:,} values ({size_text(shape)}); the limit is {MAX_VALUES:,}. {remedy}"
        )


def with_notice(data: Dataset, notice: str) -> Dataset:
    """Add a sentence, if there is one, to what the user is told on opening `data`."""
    if not notice:
        return data
    told = f"{data.metadata.get('notice', '')} {notice}".strip()
    return replace(data, metadata={**data.metadata, "notice": told})


def is_damage(error: Exception) -> bool:
    """Say whether an error is a decoder's own word for bad data.

    Python's general errors, such as TypeError, are not: a slip of ours or a changed library raises them too.
    """
    if type(error).__module__ == "av.error":  # FFmpeg reports its own limits and misuse as errors too.
        return type(error).__name__ in ("InvalidDataError", "EOFError", "OSError")
    if isinstance(error, OSError):
        return error.errno is None  # With a number, it is the system's.
    if type(error).__module__.startswith(("builtins", "numpy")):
        return type(error) is EOFError
    return not isinstance(error, Warning | TypeError | AttributeError | ImportError | NotImplementedError)


@contextmanager
def damage_if(*errors: type[Exception]) -> Iterator[None]:
    """Count these general errors as damage, around a decoder that is known to report bad data with them."""
    try:
        yield
    except errors as error:
        raise EOFError(str(error)) from error


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turn any failure into an InputError that names the file; the libraries share no error type."""
    try:
        yield
    except Exception as error:
        raise InputError(f"Cannot open {path}: {_cause(error, path)}") from error


def _cause(error: Exception, path: Path) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        absent = Path(error.filename).name if error.filename else path.name
        return f"there is no {'such file' if absent == path.name else absent + ' beside it'}. Check the name."
    if isinstance(error, OSError) and error.errno in (errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP):
        return "there is no such file. Check the name."
    if isinstance(error, PermissionError):
        return "you have no permission to read it."
    if isinstance(error, MemoryError):
        return "there is not enough memory. Close other programs, or open a part of it."
    detail = str(getattr(error, "strerror", None) or error).strip() or type(error).__name__
    detail = detail.splitlines()[0]
    if is_damage(error):
        return f"it is damaged, cut short, or not what its name says ({detail}). Copy or export it again."
    if isinstance(error, OSError):
        return f"the system reports: {detail}."
    return (
        f"Tensor Studio or one of its libraries failed while reading it ({type(error).__name__}: {detail}). "
        "If other programs open the file, please report this."
    )
