"""The video formats, read and written by FFmpeg through PyAV."""

from dataclasses import dataclass
from typing import Any

from tensorstudio.files.format import CLIPS, Format, late


@dataclass(frozen=True, eq=False, kw_only=True)
class Container(Format):
    """A video format that can be written.

    `muxer` and `codec` are FFmpeg's names. Sound in one of `sound_codecs` is copied as it is, and any other
    is encoded again with `sound_encoder`.
    """

    muxer: str
    codec: str
    sound_codecs: tuple[str, ...]
    sound_encoder: str


_READ: dict[str, Any] = {"group": "Video", "frames": True, "streams": True}
_READ |= {"read": late("video.reader:read"), "describe": late("video.reader:describe")}
_WRITTEN: dict[str, Any] = _READ | {"write": late("video.writer:write"), "axes": CLIPS, "sound": True}
_LOSSY: dict[str, Any] = _WRITTEN | {"exact": False, "longest_side": 16384}
_H264: dict[str, Any] = _LOSSY | {"codec": "libx264", "bits": 10, "sound_encoder": "aac"}
_COMMON = ("aac", "mp3", "ac3", "eac3", "alac")
_PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_f32le", "pcm_u8")

MP4 = Container("MP4", (".mp4", ".m4v"), muxer="mp4", sound_codecs=(*_COMMON, "opus", "flac"), **_H264)
QUICKTIME = Container("QuickTime", (".mov",), muxer="mov", sound_codecs=_COMMON + _PCM, **_H264)
WEBM = Container(
    "WebM",
    (".webm",),
    muxer="webm",
    codec="libvpx-vp9",
    bits=8,
    sound_codecs=("opus", "vorbis"),
    sound_encoder="libopus",
    **_LOSSY,
)
MATROSKA = Container(
    "Matroska",
    (".mkv",),
    muxer="matroska",
    codec="ffv1",
    sound_codecs=(*_COMMON, *_PCM, "opus", "flac", "vorbis", "mp2", "dts"),
    sound_encoder="flac",
    **_WRITTEN,
)
AVI = Container(
    "AVI",
    (".avi",),
    muxer="avi",
    codec="ffv1",
    sound_codecs=("mp3", "ac3", "mp2", "pcm_s16le", "pcm_u8"),
    sound_encoder="pcm_s16le",
    preferred=False,  # Few players take FFV1 in an AVI.
    **_WRITTEN,
)
_ENDINGS = (".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".m2t", ".vob", ".wmv", ".3gp")
OTHERS = Format("Other video", _ENDINGS, saved_as=".mp4", **_READ)
