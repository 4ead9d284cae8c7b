"""Writing video, whole or in runs of frames."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from tensorstudio.data.dataset import Array, Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.atomic import PathLike, replacing
from tensorstudio.files.formats import format_of
from tensorstudio.files.pixels import DEFAULT_FPS, Levels, on_white
from tensorstudio.files.sound import SoundCopy
from tensorstudio.files.video_reader import ACCURATE, GREY_TAG, RGB_FORMATS

_H264 = ("libx264", {"crf": "12", "preset": "fast"})
_FFV1 = ("ffv1", {})  # type: ignore[var-annotated]
_VP9 = ("libvpx-vp9", {"crf": "12", "b": "0", "cpu-used": "4", "row-mt": "1"})
_CONTAINERS = {
    "MP4": ("mp4", *_H264),
    "QuickTime": ("mov", *_H264),
    "WebM": ("webm", *_VP9),
    "Matroska": ("matroska", *_FFV1),
    "AVI": ("avi", *_FFV1),
}
_EXACT_FORMATS = {"gray": "gray", "gray16le": "gray16le", "rgb24": "bgr0", "rgb48le": "gbrp16le"}
_BT709, _BT2020, _LIMITED, _FULL = 1, 9, 1, 2  # FFmpeg's codes for matrices and ranges.
_UNSTEADY_TICK = Fraction(1, 90_000)
_CONTAINER_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration")


def write(path: Path, data: Dataset) -> None:
    with _encoding(path, data) as append:
        levels = Levels.of(data)
        append(
            on_white(levels.whole(data.values, levels.bits), data)
            if "alpha" in data.metadata
            else data.values
        )


@contextmanager
def writing_video(
    path: PathLike, like: Dataset, overwrite: bool = False
) -> Iterator[Callable[[Array], None]]:
    """Yield a function that appends (t, y, x[, 3]) values to a video with the rate and sound of `like`.

    The file appears when the block ends well.
    """
    if not is_video(path):
        raise InputError(f"Cannot save {path}: end a long video's name in .mp4, .mkv, .mov, .webm or .avi.")
    with replacing(path, overwrite) as draft, _encoding(draft, like) as append:
        yield append


def is_video(path: PathLike) -> bool:
    """Say whether `writing_video` can write under this name."""
    format = format_of(Path(path))
    return format is not None and format.name in _CONTAINERS


@contextmanager
def _encoding(path: Path, like: Dataset) -> Iterator[Callable[[Array], None]]:
    format = format_of(path)
    assert format
    name, codec, options = _CONTAINERS[format.name]
    tags = like.metadata.get("video", {}).get("tags", {})
    tags = {key: text for key, text in tags.items() if key.lower() not in _CONTAINER_TAGS}
    grey = not like.has_colour and codec != "ffv1"
    flags = {"movflags": "+faststart" + "+use_metadata_tags" * grey} if codec == "libx264" else {}
    with ExitStack() as files:
        container = files.enter_context(av.open(str(path.absolute()), "w", name, container_options=flags))
        container.metadata.update(tags | ({GREY_TAG: "1"} if grey else {}))
        encoder = _Encoder(container, like, codec, options)
        if "sound" in like.metadata:
            source = files.enter_context(av.open(io.BytesIO(like.metadata["sound"]), "r"))
            encoder.sound = SoundCopy(source, container, name)
        yield encoder.append
        encoder.finish()


class _Encoder:
    def __init__(self, container: Any, like: Dataset, codec: str, options: dict[str, str]) -> None:
        self.sound: SoundCopy | None = None
        self._container, self._levels, self._count = container, Levels.of(like), 0
        self._shape = like.shape[1:]
        self._rate = Fraction(like.fps or DEFAULT_FPS).limit_denominator(1001)
        self._times = np.asarray(like.metadata.get("times", [0]))
        # An AVI has one rate, and times that no longer agree with `fps` were changed on purpose.
        steps = np.diff(self._times) * float(self._rate)
        if np.allclose(steps, 1) or abs(steps.mean() - 1) > 1e-3 or container.format.name == "avi":
            self._times = np.zeros(1)
        self._tick = _UNSTEADY_TICK if len(self._times) > 1 else 1 / self._rate
        self._durations: dict[int, int] = {}
        self._format = RGB_FORMATS[like.has_colour, self._levels.bits]
        self._converter = VideoReformatter()
        self._stream = container.add_stream(codec, self._rate, options, time_base=self._tick)
        self._describe(like.metadata.get("video", {}), exact=codec == "ffv1")

    def append(self, values: Array) -> None:
        if values.shape[1:] != self._shape:
            raise InputError(f"Frames of shape {values.shape[1:]} do not fit a video of {self._shape}.")
        for each in values:
            pixels = each if each.dtype.kind == "u" else self._levels.whole(each, self._levels.bits)
            frame = self._converted(pixels)
            frame.pts, frame.time_base = self._stamp(self._count), self._tick
            self._count += 1
            self._durations[frame.pts] = self._stamp(self._count) - frame.pts
            self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        if not self._count:
            raise InputError("A video needs at least one frame.")
        self._mux(self._stream.encode())
        if self.sound:
            self.sound.until(np.inf)

    def _describe(self, source: dict[str, Any], exact: bool) -> None:
        context = self._stream.codec_context
        context.height, context.width = self._shape[:2]
        context.time_base, context.thread_type = self._tick, "AUTO"
        context.sample_aspect_ratio = Fraction(*source.get("aspect", (1, 1)))
        context.color_primaries = source.get("primaries", _BT709)
        context.color_trc = source.get("transfer", _BT709)
        if exact:
            context.pix_fmt, context.color_range = _EXACT_FORMATS[self._format], _FULL
            return
        odd = context.height % 2 or context.width % 2  # Which 4:2:0 cannot hold.
        layout = "yuv444p" if odd else "yuv420p"
        deep = self._levels.bits > 8 and f"{layout}10le" in (
            each.name for each in context.codec.video_formats
        )
        context.pix_fmt = layout + "10le" * deep
        context.colorspace = _BT2020 if source.get("matrix") == _BT2020 else _BT709
        context.color_range = _LIMITED

    def _converted(self, pixels: Array) -> av.VideoFrame:
        context = self._stream.codec_context
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), self._format)
        if not context.pix_fmt.startswith("yuv"):
            return self._converter.reformat(frame, format=context.pix_fmt)
        return self._converter.reformat(
            frame,
            format=context.pix_fmt,
            dst_colorspace=Colorspace.BT2020 if context.colorspace == _BT2020 else Colorspace.ITU709,
            src_color_range=_FULL,
            dst_color_range=_LIMITED,
            interpolation=av.video.reformatter.Interpolation.BICUBIC | ACCURATE,
        )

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
