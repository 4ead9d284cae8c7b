"""Telling a video that was cut short. FFmpeg plays what there is, and says nothing."""

import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any

import av

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"uuid")  # Those at the top of an MP4.
_TS_SYNC = 0x47
_TS_PACKETS = ((188, 0), (192, 4), (204, 0))  # Their size, and where in them the sync byte is.


def is_cut(path: Path, container: Any) -> bool:
    """Say whether the container's last part, or its index, reaches beyond the end of the file."""
    last = [each.index_entries[-1] for each in container.streams if len(each.index_entries)]
    end_of = _ENDS.get(container.format.name.partition(",")[0], len)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return max([end_of(data), *(entry.pos + entry.size for entry in last)]) > len(data)


def ends_within_a_frame(stream: Any, packets: list[Any]) -> bool:
    """Say whether an MPEG stream's last frame is cut. It states no length, so only its decoder can tell.

    `packets` run from the last key frame on.
    """
    decoder = av.CodecContext.create(stream.codec_context.name, "r")
    decoder.extradata, decoder.thread_count = stream.codec_context.extradata, 1
    decoder.options = {"err_detect": "explode"}
    for packet in packets[:-1]:
        with suppress(av.FFmpegError):  # They may refer to frames from before the key frame.
            decoder.decode(packet)
    try:
        decoder.decode(packets[-1])
    except av.FFmpegError:
        return True
    return False


def _riff_end(data: Any) -> int:
    """An AVI of over 1 GB is several RIFF chunks."""
    end = 0
    while data[end : end + 4] == b"RIFF":
        size = int.from_bytes(data[end + 4 : end + 8], "little")
        if size == 2**32 - 1:  # Written to a pipe.
            break
        end += 8 + size
    return end


def _boxes_end(data: Any) -> int:
    """What follows the boxes, such as a phone's own trailer, is not taken for one."""
    end = 0
    while (kind := data[end + 4 : end + 8]) in _BOXES:
        size = int.from_bytes(data[end : end + 4])
        size = int.from_bytes(data[end + 8 : end + 16]) if size == 1 and kind == b"mdat" else size
        if size < 8:  # It runs to the end of the file.
            break
        end += size
    return end


def _matroska_end(data: Any) -> int:
    """A live recording leaves the size of its segment open, and perhaps its clusters': look inside those."""
    end = 0
    while end < len(data) and data[end] >= 0x10:
        is_segment = data[end : end + 4] == b"\x18\x53\x80\x67"
        end += 9 - data[end].bit_length()
        digits = 9 - int.from_bytes(data[end : end + 1]).bit_length()
        unknown = 2 ** (7 * digits) - 1
        size = int.from_bytes(data[end : end + digits]) & unknown
        end += digits + (size if size < unknown else 0)
        if is_segment and size < unknown:
            break
    return end


def _asf_end(data: Any) -> int:
    start = data.find(_ASF_PROPERTIES, 0, 1 << 20)
    return int.from_bytes(data[start + 40 : start + 48], "little") if start > 0 else 0


def _transport_end(data: Any) -> int:
    for size, sync in _TS_PACKETS:
        if set(data[sync : 20 * size : size]) == {_TS_SYNC}:
            return len(data) + -len(data) % size
    return 0


def _program_end(data: Any) -> int:
    """Follow the packets of the last pack."""
    end = data.rfind(b"\0\0\1\xba")
    if end < 0 or end + 14 > len(data):
        return len(data)
    end += 14 + (data[end + 13] & 7) if data[end + 4] & 0x40 else 12  # MPEG-2's header, or MPEG-1's.
    while b"\0\0\1\xbb" <= data[end : end + 4] <= b"\0\0\1\xff":
        end += 6 + int.from_bytes(data[end + 4 : end + 6])
    return end


_ENDS = {
    "avi": _riff_end,
    "mov": _boxes_end,
    "matroska": _matroska_end,
    "asf": _asf_end,
    "mpegts": _transport_end,
    "mpeg": _program_end,
}
