"""Writing video, whole or in runs of frames."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.codec.context import Flags

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.formats import format_of
from tensorstudio.files.formats.video import Container, matroska
from tensorstudio.files.formats.video.containers import GREY_TAG, RGB_FORMATS, filter_graph, open_container
from tensorstudio.files.formats.video.sound import SoundCopy
from tensorstudio.files.pixels import DEFAULT_FPS, Levels, alpha_of, on_white

_OPTIONS: dict[str, dict[str, str]] = {
    "libx264": {"crf": "10", "preset": "veryfast", "tune": "psnr", "chroma_sample_location": "left"},
    "libvpx-vp9": {"crf": "10", "b": "0", "cpu-used": "4", "row-mt": "1", "chroma_sample_location": "left"},
    "ffv1": {},
}
_EXACT_FORMATS = {"gray": "gray", "gray16le": "gray16le", "rgb24": "bgr0", "rgb48le": "gbrp16le"}
_BT709, _BT2020, _LIMITED, _FULL = 1, 9, 1, 2  # FFmpeg's codes for matrices and ranges.
_FIELD_ORDERS = {"tff": 2, "bff": 3}
_UNSTEADY_TICK = Fraction(1, 90_000)
_CONTAINER_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration")


def write(path: Path, data: Dataset) -> None:
    """Write a clip with its source's frame times, colour tags and sound."""
    with appending(path, data) as append:
        append(data.values, alpha_of(data, Levels.of(data).bits))


@contextmanager
def appending(path: Path, like: Dataset) -> Iterator[Callable[..., None]]:
    """Yield a function that adds frames, and perhaps takes their alpha, to a new video like `like`."""

    def append(values: Array, alpha: Array | None = None) -> None:
        if values.shape[1:] != like.shape[1:]:
            raise InputError(f"Frames of shape {values.shape[1:]} do not fit a video of {like.shape[1:]}.")
        for index, frame in enumerate(values):
            encoder.add(on_white(levels.whole(frame, levels.bits), None if alpha is None else alpha[index]))

    format = format_of(path)
    assert isinstance(format, Container)
    levels = Levels.exact(like) if format.exact else Levels.of(like)
    name, codec = format.muxer, format.codec
    tags = like.metadata.get("video", {}).get("tags", {})
    tags = {key: text for key, text in tags.items() if key.lower() not in _CONTAINER_TAGS}
    grey = not like.has_colour and codec != "ffv1"
    flags = (
        {"movflags": "+faststart+use_metadata_tags" if grey else "+faststart"} if codec == "libx264" else {}
    )
    aspect = _aspect(like)
    patched = name in ("matroska", "webm") and aspect != 1
    flags |= {"write_crc32": "0"} if patched else {}
    with ExitStack() as files:
        container = files.enter_context(av.open(str(path.absolute()), "w", name, container_options=flags))
        container.metadata.update(tags | ({GREY_TAG: "1"} if grey else {}))
        encoder = _Encoder(container, like, codec)
        if patched:
            container.streams[0].metadata["title"] = matroska.PLACEHOLDER
        if "sound" in like.metadata:
            source = files.enter_context(open_container(io.BytesIO(like.metadata["sound"])))
            encoder.sound = SoundCopy(source, container, format)
        yield append
        encoder.finish()
    if patched:
        matroska.state_display_size(path, round(like.grid[2] * aspect), like.grid[1])


def _aspect(like: Dataset) -> Fraction:
    return Fraction(*like.metadata.get("video", {}).get("aspect", (1, 1)))


def _fields(like: Dataset) -> str | None:
    """Return which field of an interlaced video comes first. Both must have as many rows."""
    return None if like.grid[1] % 2 else like.metadata.get("video", {}).get("fields")


class _Encoder:
    def __init__(self, container: Any, like: Dataset, codec: str) -> None:
        self.sound: SoundCopy | None = None
        self._container, self._count = container, 0
        self._rate = Fraction(like.fps or DEFAULT_FPS).limit_denominator(1001)
        self._times = np.asarray(like.metadata.get("times", [0]))
        steps = np.diff(self._times) * float(self._rate)
        # Times that no longer agree with `fps` were changed on purpose, and an AVI can only skip beats.
        on_the_beat = steps.size and np.allclose(steps, np.rint(steps)) and np.isclose(np.median(steps), 1)
        unsteady = not on_the_beat and steps.size and abs(steps.mean() - 1) <= 1e-3
        if not (on_the_beat or (unsteady and container.format.name != "avi")):
            self._times = np.zeros(1)
        self._tick = 1 / self._rate if on_the_beat or len(self._times) == 1 else _UNSTEADY_TICK
        self._durations: dict[int, int] = {}
        self._format = RGB_FORMATS[like.has_colour, Levels.of(like).bits]
        self._stream = container.add_stream(codec, self._rate, dict(_OPTIONS[codec]), time_base=self._tick)
        context = self._stream.codec_context
        context.time_base, context.thread_type = self._tick, "AUTO"
        _configure(context, like, self._format)
        self._converter = _converter(context, self._format, _fields(like))

    def add(self, pixels: Array) -> None:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), self._format)
        frame.pts, frame.time_base = self._stamp(self._count), self._tick
        self._count += 1
        self._durations[frame.pts] = self._stamp(self._count) - frame.pts
        self._converter.vpush(frame)
        self._mux(self._stream.encode(self._converter.vpull()))

    def finish(self) -> None:
        if not self._count:
            raise InputError("A video needs at least one frame.")
        self._mux(self._stream.encode())
        if self.sound:
            self.sound.until(np.inf)

    def _stamp(self, index: int) -> int:
        known = min(index, len(self._times) - 1)
        return round((self._times[known] + (index - known) / self._rate) / self._tick)

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, packet.duration)
            seconds = packet.pts * self._tick
            self._container.mux(packet)
            if self.sound:
                self.sound.until(seconds)


def _configure(context: Any, like: Dataset, rgb: str) -> None:
    source = like.metadata.get("video", {})
    context.height, context.width = like.grid[1:]
    context.sample_aspect_ratio = _aspect(like)
    context.color_primaries = source.get("primaries", _BT709)
    context.color_trc = source.get("transfer", _BT709)
    if fields := _fields(like):
        context.field_order = _FIELD_ORDERS[fields]
        context.flags |= Flags.interlaced_dct | Flags.interlaced_me
    if context.name == "ffv1":
        context.pix_fmt, context.color_range = _EXACT_FORMATS[rgb], _FULL
        return
    rows = context.height // 2 if fields else context.height
    layout = "yuv444p" if rows % 2 or context.width % 2 else "yuv420p"  # 4:2:0 has no odd sizes.
    deep = rgb.endswith("le") and f"{layout}10le" in (each.name for each in context.codec.video_formats)
    context.pix_fmt, context.color_range = f"{layout}10le" if deep else layout, _LIMITED
    context.colorspace = _BT2020 if source.get("matrix") == _BT2020 else _BT709


def _converter(context: Any, rgb: str, fields: str | None) -> av.filter.Graph:
    """Return filters from RGB to the coded format. `reformat` would put the chroma half a pixel off."""
    matrix = "bt2020" if context.colorspace == _BT2020 else "bt709"
    to_yuv = f"in_range=pc:out_range=tv:out_color_matrix={matrix}:out_chroma_loc=left"
    to_yuv += ":flags=lanczos+accurate_rnd+full_chroma_inp:interl=-1"  # Each field has its own chroma.
    scale = to_yuv if context.pix_fmt.startswith("yuv") else "in_range=pc:out_range=pc"
    filters = ("setfield", fields or "prog"), ("scale", scale), ("format", context.pix_fmt)
    return filter_graph(context, rgb, context.time_base, *filters)
