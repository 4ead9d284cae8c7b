"""The video formats, read and written by FFmpeg through PyAV."""

from dataclasses import dataclass
from functools import partial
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


_VIDEO: dict[str, Any] = {"group": "Video", "frames": True, "streams": True}
_VIDEO |= {"read": late("video.reader:read"), "describe": late("video.reader:describe")}
_container = partial(Container, write=late("video.writer:write"), axes=CLIPS, sound=True, **_VIDEO)
_ffv1 = partial(_container, codec="ffv1")
_lossy = partial(_container, exact=False, longest_side=16384)
_h264 = partial(_lossy, codec="libx264", bits=10, sound_encoder="aac")
_vp9 = partial(_lossy, codec="libvpx-vp9", bits=8)

_COMMON = ("aac", "mp3", "ac3", "eac3", "alac")
_PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_f32le", "pcm_u8")
_IN_MATROSKA = (*_COMMON, *_PCM, "opus", "flac", "vorbis", "mp2", "dts")
_IN_AVI = ("mp3", "ac3", "mp2", "pcm_s16le", "pcm_u8")
_READ_ONLY = (".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".m2t", ".vob", ".wmv", ".3gp")

MP4 = _h264("MP4", (".mp4", ".m4v"), muxer="mp4", sound_codecs=(*_COMMON, "opus", "flac"))
QUICKTIME = _h264("QuickTime", (".mov",), muxer="mov", sound_codecs=_COMMON + _PCM)
WEBM = _vp9("WebM", (".webm",), muxer="webm", sound_codecs=("opus", "vorbis"), sound_encoder="libopus")
MATROSKA = _ffv1("Matroska", (".mkv",), muxer="matroska", sound_codecs=_IN_MATROSKA, sound_encoder="flac")
# Few players take FFV1 in an AVI.
AVI = _ffv1("AVI", (".avi",), muxer="avi", sound_codecs=_IN_AVI, sound_encoder="pcm_s16le", preferred=False)
OTHERS = Format("Other video", _READ_ONLY, saved_as=".mp4", **_VIDEO)
