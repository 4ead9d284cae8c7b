"""Carrying a video's sound from its source to the saved file."""

import io
import math
from collections.abc import Iterator
from typing import Any

import av

from tensorstudio.files.formats.video import MATROSKA, MP4, QUICKTIME, Container
from tensorstudio.files.formats.video.containers import valid_tags

_RATES = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 96000)


def extract_sound(source: Any, start: float, stop: float) -> bytes:
    """Return the tracks between two times as a small file of their own, which begins at `start`."""
    tracks = _tracks(source)
    if not tracks:
        return b""
    codecs = set(map(_codec, tracks))
    format = next((each for each in (MP4, QUICKTIME) if codecs <= set(each.sound_codecs)), MATROSKA)
    with av.open(file := io.BytesIO(), "w", format.muxer) as target:
        copy = SoundCopy(source, target, format, start, stop)
        copy.until(stop)
    return file.getvalue() if copy.has_written else b""


class SoundCopy:
    """Moves every track into another container, encoding again only those that it cannot hold."""

    def __init__(self, source: Any, target: Any, format: Container, start: float = 0, stop: float = math.inf):
        self._source, self._target, self._start, self._stop = source, target, start, stop
        self._kept, self._encoder = format.sound_codecs, format.sound_encoder
        self._outputs = {track.index: self._add(track) for track in _tracks(source)}
        self._latest: dict[int, int] = {}
        self._packets = self._converted()
        self.has_written = False

    def until(self, seconds: float) -> None:
        """Write the sound up to a time, so that it lies beside its frames in the file."""
        for packet in self._packets:
            reached = packet.pts * packet.time_base >= seconds
            self._target.mux(packet)
            self.has_written = True
            if reached:
                break

    def _add(self, track: Any) -> Any:
        if _codec(track) in self._kept:
            output = self._target.add_stream_from_template(track)
        else:
            source = track.codec_context
            rate = source.rate if source.rate in _RATES and self._encoder != "libopus" else 48000
            layout = {1: "mono", 6: "5.1", 8: "7.1"}.get(source.channels, "stereo")
            output = self._target.add_stream(self._encoder, rate=rate, layout=layout)
            output.codec_context.bit_rate = min(96_000, 4 * rate) * output.codec_context.channels
        tags = valid_tags(track.metadata)
        output.metadata.update({key: tags[key] for key in ("language", "title") if key in tags})
        return output

    def _converted(self) -> Iterator[Any]:
        ends: dict[int, int] = {}
        for packet in self._source.demux(_tracks(self._source)):
            track, output = packet.stream, self._outputs[packet.stream.index]
            if packet.size and not self._shift(packet):
                continue
            if _codec(track) not in self._kept:
                for frame in packet.decode():
                    if frame.pts is None:  # What a decoder held back, which follows on from the rest.
                        frame.pts = ends.get(track.index, 0)
                    ends[track.index] = frame.pts + round(frame.samples / frame.rate / track.time_base)
                    yield from output.encode(frame)
                if not packet.size:
                    yield from output.encode()
            elif packet.size:
                packet.stream = output
                yield packet

    def _shift(self, packet: Any) -> bool:
        """Move a packet to the new time origin, and say whether it is wanted."""
        stamp = packet.dts if packet.pts is None else packet.pts
        # A packet or two before the start lets the decoder settle; the container hides them.
        if stamp is None or not self._start - 0.05 <= stamp * packet.time_base < self._stop:
            return False
        if stamp <= self._latest.get(packet.stream.index, stamp - 1):  # Which no container accepts.
            return False
        self._latest[packet.stream.index] = stamp
        packet.pts = packet.dts = stamp - round(self._start / packet.time_base)
        return True


def _tracks(container: Any) -> list[Any]:
    return [track for track in container.streams.audio if track.codec_context is not None]


def _codec(track: Any) -> str:
    return track.codec_context.codec.canonical_name
