"""Reading video, whole or in runs of frames."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from tensorstudio.data.dataset import Array, Dataset, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.formats.video.containers import (
    GREY_TAG,
    RGB_FORMATS,
    filter_graph,
    open_container,
    valid_tags,
)
from tensorstudio.files.formats.video.ends import is_cut
from tensorstudio.files.formats.video.sound import extract_sound
from tensorstudio.files.formats.video.times import frame_index
from tensorstudio.files.paths import PathLike, as_path
from tensorstudio.files.pixels import SIDEWAYS, upright
from tensorstudio.files.reading import CUT_SHORT, Entry, Selection, check_size, opening

# Without these flags the conversion between YUV and RGB darkens every value a little.
_ACCURATE = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP

_UNSPECIFIED = 2
_MOST_REORDERED = 16  # Frames, in H.264 and HEVC.
_FIELD_ORDERS = {2: "tff", 3: "bff", 4: "tff", 5: "bff"}  # FFmpeg's TT, BB, TB and BT.
# The signs of a display matrix's a, b, c and d, as an EXIF orientation.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


def describe(path: Path) -> list[Entry]:
    """Return the shape and the frame rate, from a pass over the packets."""
    video = _Video(path, Selection())
    return [Entry("", video.shape, "tyxc"[: len(video.shape)], fps=video.fps)]


def read(path: Path, selection: Selection) -> Dataset:
    """Read the chosen frames as players show them, with their times and their sound."""
    video = _Video(path, selection)
    check_size(video.shape, "Open a range of frames, or a smaller scale.")
    return video.dataset(list(video.frames()))


class VideoReader:
    """A video of any length, read in runs of frames. `shape` is that of the whole, by its index."""

    def __init__(self, path: PathLike, frames: tuple[int, int] | None = None, scale: float | None = None):
        self._path = as_path(path)
        with opening(self._path):
            self._video = _Video(self._path, Selection(frames=frames, scale=scale))
        self.shape, self.fps = self._video.shape, self._video.fps

    def runs(self, length: int, overlap: int = 0) -> Iterator[tuple[int, Dataset]]:
        """Yield each run's first frame number and its frames, the first `overlap` of them seen before.

        Every run carries the whole video's metadata, so any of them serves `writing_video` as `like`.
        """
        if not 0 <= overlap < length:
            raise InputError(f"overlap cannot be {overlap}: give less than the run's length, {length}.")
        with opening(self._path):
            frames, start = self._video.frames(), 0
            held: list[Array] = []
            while fresh := list(islice(frames, length - len(held))):
                held += fresh
                yield start, replace(self._video.dataset(held), name=self._path.name)
                start, held = start + length - overlap, held[length - overlap :]


class _Video:
    """What a pass over the packets and the first frame tell of the chosen part of a video."""

    def __init__(self, path: Path, selection: Selection) -> None:
        self._path = path
        with open_container(path) as container:
            stream = _picture_stream(path, container)
            self._stream, self._tick = stream.index, float(stream.time_base)
            self._index = frame_index(path, stream.index)
            # Other containers state no time of showing, or cannot seek to one exactly.
            self._timed = container.format.name.startswith(("mov", "matroska"))
            self._tags = valid_tags(container.metadata)
            self._aspect = Fraction(stream.sample_aspect_ratio or 1)
            self._first = next(self._decoded(container))
            self._first_field = _first_field(self._first, stream.codec_context)
        self._span, self._to_end = selection.span(len(self._index.stamps)), selection.frames is None
        self._orientation = _orientation(self._first)
        self._size = selection.size(self._first.height, self._first.width)
        self._depth = max(component.bits for component in self._first.format.components)
        self._tagged_grey = GREY_TAG in map(str.lower, self._tags)
        colour = not (self._first.format.name.startswith(("gray", "mono", "ya")) or self._tagged_grey)
        self._format = RGB_FORMATS[colour or self._tagged_grey, 16 if self._depth > 8 else 8]
        size = self._size[::-1] if self._orientation in SIDEWAYS else self._size
        self.shape = (len(self._span), *size) + ((3,) if colour else ())
        self.fps = float(self._index.rate)

    def frames(self) -> Iterator[Array]:
        span, converter = self._span, VideoReformatter()
        with open_container(self._path) as container:
            stream, stamps = container.streams[self._stream], self._index.stamps
            stream.codec_context.thread_type = "AUTO"
            if self._timed and span.start > _MOST_REORDERED:
                container.seek(int(stamps[span.start - _MOST_REORDERED]), stream=stream)
                decoded: Iterator[av.VideoFrame] = (
                    frame for frame in container.decode(stream) if frame.pts >= stamps[span.start]
                )
            else:
                decoded = islice(self._decoded(container), span.start, None)
            for frame in islice(decoded, None if self._to_end else len(span)):
                if frame.is_corrupt:
                    seconds = frame.time or 0
                    raise InputError(f"it is damaged at {seconds:.1f} s. Open the frames before that.")
                pixels = upright(self._pixels(frame, converter), self._orientation)
                yield pixels[..., 1] if self._tagged_grey else pixels

    def dataset(self, frames: list[Array]) -> Dataset:
        values = read_only(np.stack(frames))
        return Dataset(values, "video", fps=self.fps, metadata=self._metadata, depth=self._depth_in_use)

    @cached_property
    def _depth_in_use(self) -> int | None:
        """The bits in use over all the chosen frames, so that every run of them has the same range."""
        if self._depth != 16:
            return 16 if self._depth > 8 else 8
        return Dataset(np.array([[frame.max() for frame in self.frames()]]), "image").depth

    def _decoded(self, container: Any) -> Iterator[av.VideoFrame]:
        packets = container.demux(container.streams[self._stream])
        for packet in islice(packets, self._index.first_packet, None):
            yield from packet.decode()

    def _pixels(self, frame: av.VideoFrame, converter: VideoReformatter) -> Array:
        # Players take high definition that names no matrix for BT.709.
        guess = frame.colorspace == _UNSPECIFIED and (frame.width >= 1280 or frame.height > 576)
        height, width = self._size
        shrinking = Interpolation.BICUBIC if (frame.height, frame.width) == self._size else Interpolation.AREA
        return converter.reformat(
            frame,
            width,
            height,
            self._format,
            src_colorspace=Colorspace.ITU709 if guess else None,
            dst_color_range="JPEG",
            interpolation=shrinking | _ACCURATE,
        ).to_ndarray()

    @cached_property
    def _metadata(self) -> dict[str, Any]:
        span, first = self._span, self._first
        times = self._index.times[span.start : span.stop + 1]
        aspect = 1 / self._aspect if self._orientation in SIDEWAYS else self._aspect
        video = {
            "aspect": [aspect.numerator, aspect.denominator],
            "matrix": int(first.colorspace),
            "primaries": int(first.color_primaries),
            "transfer": int(first.color_trc),
            "tags": {key: text for key, text in self._tags.items() if key.lower() != GREY_TAG},
        }
        # Scaling mixes the two fields, and turning makes columns of them or swaps them.
        if self._first_field and self._orientation in (1, 2) and self._size == (first.height, first.width):
            video["fields"] = self._first_field
        origin = self._index.stamps[0] * self._tick
        with open_container(self._path) as container:
            stop = origin + times[-1] if span.stop < len(self._index.stamps) else np.inf
            sound = extract_sound(container, origin + times[0], stop)
        metadata = {"video": video, "times": read_only(times - times[0]), "lossy": "yuv" in first.format.name}
        return metadata | ({"sound": sound} if sound else {})


def _picture_stream(path: Path, container: Any) -> Any:
    streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not (streams and streams[0].codec_context) and is_cut(path, container):
        raise InputError(CUT_SHORT)
    if not streams:
        raise InputError("it has no video in it, only sound or cover art.")
    if streams[0].codec_context is None:
        raise InputError("its video codec is not one that can be read. Convert it to H.264 or FFV1.")
    return streams[0]


def _first_field(frame: av.VideoFrame, decoder: Any) -> str | None:
    """Return "tff" or "bff" if the picture is interlaced with its top or its bottom field first."""
    if not frame.interlaced_frame:  # Some codecs leave it to the container to say.
        return _FIELD_ORDERS.get(decoder.field_order)
    # PyAV does not show a frame's own flag, but a filter can go by it.
    graph = filter_graph(frame, frame.format, Fraction(1), ("select", "eq(interlace_type,TOPFIRST)"))
    graph.vpush(frame)
    try:
        graph.vpull()
    except av.BlockingIOError:
        return "bff"
    return "tff"


def _orientation(frame: av.VideoFrame) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    signs = np.sign((a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0))
    return _ORIENTATIONS.get(tuple(signs.tolist()), 1)
