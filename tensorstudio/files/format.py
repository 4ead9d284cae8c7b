"""What a file format says of itself. The formats, and their table, are in `formats/`."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tensorstudio.data.dataset import Dataset, Kind
from tensorstudio.files.pixels import float_notice
from tensorstudio.files.reading import Entry, Selection

PICTURES, CLIPS, SCANS = ("yx", "yxc"), ("tyx", "tyxc"), ("ijk", "ijkt", "ijkc")
ANYTHING = (*PICTURES, *CLIPS, *SCANS, "n")


@dataclass(frozen=True, eq=False)
class Format:
    """A file format: its endings, its abilities, and the functions that read and write it.

    A format with rules of its own overrides the methods.

    Parameters
    ----------
    name : str
        What dialogs and messages call it.
    suffixes : tuple of str
        Its endings, in lower case with the dot, the usual one first.
    group : str
        The Open dialog's filter that lists it: "Pictures", "Video", "Scans", "Arrays" or a new one.
    read : callable
        ``read(path, selection)`` returns a `Dataset`. `load` explains its errors, and applies `kind` and
        `axes`.
    write : callable, optional
        ``write(path, data)`` writes to a draft, which `save` then moves into place. A format of several
        `files` gets a path for each.
    describe : callable, optional
        ``describe(path)`` returns a list of `Entry` from the headers. Without it, the file is read whole.
    axes : tuple of str
        The axes of the datasets that it can be written from, such as "yxc". "n" stands for any tensor.
    floats : tuple of str
        Those of `axes` for which it keeps floats as they are.
    exact : bool
        Whether it is lossless: whole numbers come back as they were.
    bits : int
        The greatest depth at which it stores a picture's whole numbers.
    alpha, sound : bool
        Whether it keeps these.
    longest_side : int
        The most pixels that it holds along a side.
    masks : tuple of str
        The kinds of data for which it is offered to hold a mask.
    frames : bool
        Whether `read` heeds `frames` and `scale`. If not, `load` refuses them.
    streams : bool
        Whether it is a video that can be read and written in runs of frames.
    gradients_beside : bool
        Whether `load` looks for a .bval and a .bvec beside it.
    has_choices : bool
        Whether a file may leave a choice, so that the window must look into it before opening it.
    preferred : bool
        Whether data from it may be offered the same format on saving.
    signature : bytes
        A regular expression for its first bytes, by which it is known under another format's ending.
    saved_as : str
        The ending that the command gives a result in place of the source's own.

    Examples
    --------
    >>> from tensorstudio.files import format_of
    >>> jpeg = format_of("photo.JPG")
    >>> jpeg.name, jpeg.exact, jpeg.alpha
    ('JPEG', False, False)
    """

    name: str
    suffixes: tuple[str, ...]
    group: str
    read: Callable[[Path, Selection], Dataset]
    write: Callable[..., object] | None = None
    describe: Callable[[Path], list[Entry]] | None = None
    _: KW_ONLY
    axes: tuple[str, ...] = ()
    floats: tuple[str, ...] = ()
    exact: bool = True
    bits: int = 16
    alpha: bool = False
    sound: bool = False
    longest_side: int = 2**31
    masks: tuple[Kind, ...] = ()
    frames: bool = False
    streams: bool = False
    gradients_beside: bool = True
    has_choices: bool = True
    preferred: bool = True
    signature: bytes = b""
    saved_as: str = ""

    def recognises(self, path: Path, start: bytes, named: "Format | None") -> bool:
        """Say whether a file that begins with `start` is of this format, whatever its ending has `named`.

        Only pictures, which often have another picture's ending, state a signature. Any other ending is
        believed: a camera's raw file, for one, starts as a TIFF does.
        """
        return bool(named and named.signature and self.signature and re.match(self.signature, start, re.S))

    def unkept_header(self, path: Path, variable: str | None) -> dict[str, dict[str, Any]]:
        """Return, under titles, the fields of a file's header that `read` leaves out of the metadata."""
        return {}

    def holds(self, data: Dataset) -> bool:
        """Say whether data of this kind, with these axes, can be written."""
        return _axes_of(data) in self.axes

    def keeps_floats(self, data: Dataset) -> bool:
        """Say whether floats with the axes of `data` are written as they are."""
        return _axes_of(data) in self.floats

    def objection(self, data: Dataset) -> str:
        """Return why `data` cannot be written in this format, or "" if it can."""
        if not self.holds(data):
            return f"this {data.kind} cannot be written as {self.name}"
        if max(data.grid[-2:]) > self.longest_side:
            return f"{self.name} holds at most {self.longest_side} pixels a side"
        return ""

    def notice(self, data: Dataset) -> str:
        """Return what the user should be told once `data` is saved in this format, or ""."""
        return "" if self.keeps_floats(data) else float_notice(data)

    def files(self, path: Path) -> list[Path]:
        """Return the files that saving as `path` writes, in the order that `write` takes them."""
        return [path]

    def check_replacing(self, path: Path, data: Dataset) -> None:
        """Raise InputError if saving `data` over `path`, if it exists, would lose other data in it."""

    def result_suffix(self, source: Path) -> str:
        """Return the ending for the result of `source`, unread: its own, if that can be written."""
        own = next((each for each in self.suffixes if source.name.lower().endswith(each)), self.suffixes[0])
        return self.saved_as or (own if self.write else ".npy")

    def dialog_filter(self, default: str = "") -> str:
        """Return its line in a Save dialog, such as "JPEG, lossy (*.jpg *.jpeg)", with `default` first."""
        suffixes = sorted(self.suffixes, key=lambda suffix: suffix != default)
        return f"{self.name}{'' if self.exact else ', lossy'} (*{' *'.join(suffixes)})"


def late(name: str) -> Callable[..., Any]:
    """Return a function of `formats/`, named as "tiff.reader:read", whose module is imported on first use."""
    return lambda *arguments: resolve_name(f"tensorstudio.files.formats.{name}")(*arguments)


def endings(formats: list[Format]) -> str:
    """Return the usual ending of each format, as a list for a message."""
    return ", ".join(each.suffixes[0] for each in formats)


def _axes_of(data: Dataset) -> str:
    return "n" if data.kind == "tensor" else data.axes
