"""Opening video and sound to read, alike in PyAV 18 and 19."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import av

# A playlist under a video's name must not make FFmpeg fetch other files.
_FORMATS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,gif"}
# PyAV 18 must be told to bear with tags that are not UTF-8. Later ones always do, and refuse the option.
_LENIENCE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def open_container(file: str | BinaryIO) -> Any:
    return av.open(file, "r", container_options=_FORMATS, **_LENIENCE)


def valid_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """Return tags without the bytes that are not text, which PyAV 19 passes on."""

    def valid(text: str) -> str:
        return text.encode(errors="surrogateescape").decode(errors="replace")

    return {valid(key): valid(text) for key, text in tags.items()}
