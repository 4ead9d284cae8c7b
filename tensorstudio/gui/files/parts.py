"""A part of a video: noting that it is one as it opens, and saying so wherever it is saved."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tensorstudio.data.dataset import Dataset


class ChosenPart(NamedTuple):
    """What was opened of the file `source`, in `words`, and as the `ending` of a file's name."""

    source: str
    words: str
    ending: str


def noting_part(data: Dataset, path: Path, options: Mapping[str, Any]) -> Dataset:
    """Return the data with a note of any frames and scale that `load` was given. Its results inherit that."""
    chosen: dict[str, str] = {}
    if "frames" in options:
        first = options["frames"][0]
        last = first + data.shape[0] - 1
        chosen[f"frames {first} to {last}"] = f"_frames{first}-{last}"
    if "scale" in options:
        height, width = data.shape[1:3]
        chosen[f"reduced to {width}×{height}"] = f"_{width}x{height}"
    part = ChosenPart(str(path), ", ".join(chosen), "".join(chosen.values()))
    return replace(data, metadata={**data.metadata, "part": part._asdict()}) if chosen else data


def part_of(data: Dataset) -> ChosenPart | None:
    """Return which part of its file the data is, unless it is all of it."""
    note = data.metadata.get("part")
    return (
        ChosenPart(*(str(note.get(name, "")) for name in ChosenPart._fields))
        if isinstance(note, Mapping)
        else None
    )
