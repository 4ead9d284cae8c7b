"""What reading and writing video share: opening a container, alike in PyAV 18 and 19, and filters."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import av

GREY_TAG = "monochrome"  # Our note that a clip is grey, since H.264 and VP9 always decode as colour.
RGB_FORMATS = {(False, 8): "gray", (False, 16): "gray16le", (True, 8): "rgb24", (True, 16): "rgb48le"}
# A playlist under a video's name must not make FFmpeg fetch other files.
_FORMATS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,gif"}
# PyAV 18 must be told to bear with tags that are not UTF-8. Later ones always do, and refuse the option.
_LENIENCE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def open_container(file: Path | BinaryIO) -> Any:
    """Open video or sound to read."""
    name = str(file.absolute()) if isinstance(file, Path) else file  # Or "pipe:1.mp4" would name a protocol.
    return av.open(name, "r", container_options=_FORMATS, **_LENIENCE)


def valid_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """Return tags without the bytes that are not text, which PyAV 19 passes on."""

    def valid(text: str) -> str:
        return text.encode(errors="surrogateescape").decode(errors="replace")

    return {valid(key): valid(text) for key, text in tags.items()}


def filter_graph(like: Any, format: Any, tick: Fraction, *filters: tuple[str, str]) -> av.filter.Graph:
    """Return a chain of FFmpeg's filters, each a name and its options, for frames of the size of `like`."""
    graph = av.filter.Graph()
    source = graph.add_buffer(width=like.width, height=like.height, format=format, time_base=tick)
    graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
    return graph
