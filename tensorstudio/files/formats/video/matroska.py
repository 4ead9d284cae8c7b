"""Stating the shape of non-square pixels in Matroska and WebM, for which PyAV has no setting.

The track is written with a name that only takes up room. Its bytes then go to the display size, so that
nothing else in the file moves.
"""

import re
import struct
from pathlib import Path

PLACEHOLDER = "pixel shape"  # With its own three-byte header, as long as the two elements of the size.
_NAME = b"\x53\x6e\x8b" + PLACEHOLDER.encode()
_VIDEO = re.compile(rb"\xe0[\x80-\xfe]\xb0[\x81\x82]")  # The Video element, its length, then PixelWidth.
_UNKNOWN_UNIT, _RATIO_UNIT = b"\x54\xb2\x81\x04", b"\x54\xb2\x81\x03"


def state_display_size(path: Path, width: int, height: int) -> None:
    """Give a finished file's video track, whose name is PLACEHOLDER, the size at which to show it."""
    with path.open("rb+") as file:
        head = file.read(1 << 16)
        name = head.index(_NAME)
        video = _VIDEO.search(head, name)
        assert video
        start, length = video.start(), head[video.start() + 1]
        content = head[start + 2 : start + 2 + (length & 0x7F)].replace(_UNKNOWN_UNIT, _RATIO_UNIT)
        size = struct.pack(">3sI3sI", b"\x54\xb0\x84", width, b"\x54\xba\x84", height)
        file.seek(name)
        file.write(head[name + len(_NAME) : start] + bytes([0xE0, length + len(size)]) + content + size)
