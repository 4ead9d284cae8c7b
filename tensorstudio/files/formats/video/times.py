"""When a video's frames are shown.

A packet is not a frame: it may hold one field, or a picture that rests on what came before the recording.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array, read_only
from tensorstudio.errors import InputError
from tensorstudio.files.formats.video.containers import open_container
from tensorstudio.files.formats.video.ends import ends_within_a_frame, is_cut
from tensorstudio.files.pixels import DEFAULT_FPS
from tensorstudio.files.reading import CUT_SHORT

_CUT_SHORT = CUT_SHORT + " To keep what there is, try `ffmpeg -i FILE -c copy whole.mkv`."
_MOST_BEATS_A_FRAME = 1.1  # A stated rate holds if under a tenth of its frames were dropped. A rule of thumb.
_TRIAL_PACKETS = 64  # Four times the most frames that H.264 and HEVC may reorder.
_HASTY = {"skip_loop_filter": "all", "skip_idct": "all"}  # Only the times are wanted.


@dataclass(frozen=True)
class FrameIndex:
    """`stamps` are the frames' times in the stream's ticks. `times` run in seconds from 0 to the end."""

    stamps: Array
    times: Array
    rate: Fraction
    first_packet: int  # The first key frame's, since nothing before it can be decoded.


def frame_index(path: Path, stream: int) -> FrameIndex:
    """Return the index of a picture stream. Refuse a file that is cut short."""
    state = path.stat()
    version = state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
    return _index(path.absolute(), stream, version)


@lru_cache(maxsize=2)  # The window describes a file and then reads it.
def _index(path: Path, number: int, _version: tuple[int, ...]) -> FrameIndex:
    with open_container(path) as container:
        stream = container.streams[number]
        shown, first = _packet_times(path, container, stream)
        tick, rates = float(stream.time_base), (stream.guessed_rate, stream.average_rate)
        in_order, codec = container.format.name == "avi", stream.codec_context.name
    trial = _frame_times(path, number, first, _TRIAL_PACKETS)
    if not trial.frames:
        raise InputError("none of its frames can be decoded. Convert it to H.264 or FFV1.")
    # Pictures that follow the first key frame, but are shown before it, may rest on what is gone.
    lost = 0 if in_order else sum(stamp < trial.frames[0][0] for stamp, _ in shown)
    if len(trial.frames) != trial.packets - lost or (trial.interlaced and codec == "h264"):
        # H.264 may change between whole frames and single fields at any picture, so all must be decoded.
        shown, lost = _frame_times(path, number, first, None).frames, 0
    shown = sorted(shown)[lost:]
    stamps = np.array([stamp for stamp, _ in shown])
    rate, times = _timing((stamps - stamps[0]) * tick, tick, rates, shown[-1][1] * tick)
    return FrameIndex(read_only(stamps), read_only(times), rate, first)


def _packet_times(path: Path, container: Any, stream: Any) -> tuple[list[tuple[int, int]], int]:
    """Return the time and duration of each packet from the first key frame on, and that one's number."""
    in_order, is_mpeg = container.format.name == "avi", container.format.name.startswith("mpeg")
    shown: list[tuple[int, int]] = []
    since_key: list[Any] = []
    first, corrupt = None, False
    for number, packet in enumerate(container.demux(stream)):
        if packet.is_keyframe and packet.size:
            since_key.clear()
            if first is None:
                first, shown, corrupt = number, [], False
        corrupt |= packet.is_corrupt
        if packet.size and not packet.is_discard:
            _append_time(shown, packet.dts if in_order or packet.pts is None else packet.pts, packet.duration)
            if is_mpeg:
                since_key.append(packet)
    cut = corrupt or not shown or is_cut(path, container)
    if cut or (is_mpeg and ends_within_a_frame(stream, since_key)):
        raise InputError(_CUT_SHORT)
    return shown, first or 0


@dataclass
class _Decoding:
    frames: list[tuple[int, int]]
    packets: int = 0
    interlaced: bool = False


def _frame_times(path: Path, number: int, first: int, count: int | None) -> _Decoding:
    """Decode `count` packets from the `first`, or all."""
    found = _Decoding([])
    with open_container(path) as container:
        stream = container.streams[number]
        decoder = stream.codec_context
        decoder.thread_type, decoder.options = "AUTO", dict(_HASTY)
        packets = (each for each in islice(container.demux(stream), first, None) if each.size)
        for packet in chain(islice(packets, count), [None]):
            found.packets += bool(packet is not None and not packet.is_discard)
            for frame in decoder.decode(packet):
                _append_time(found.frames, frame.pts, frame.duration)
                found.interlaced |= frame.interlaced_frame
    return found


def _append_time(shown: list[tuple[int, int]], stamp: int | None, duration: int | None) -> None:
    """Add a frame's time and duration. One that states no time starts where the one before ends."""
    shown.append((sum(shown[-1] if shown else ()) if stamp is None else stamp, duration or 0))


def _timing(times: Array, tick: float, rates: Sequence[Any], last: float) -> tuple[Fraction, Array]:
    """Return the rate, and the seconds at which each frame starts and the last one ends.

    The rate is the stated one if the frames keep to it, a few dropped ones aside, and otherwise the mean.
    """
    # Some containers state the rate of the fields.
    for rate in (Fraction(stated) / fields for fields in (1, 2) for stated in rates if stated):
        beats = np.rint(times * float(rate))
        on_the_beat = np.abs(times - beats / float(rate)).max() <= min(1.01 * tick, 0.002)
        if on_the_beat and np.diff(beats).all() and beats[-1] < _MOST_BEATS_A_FRAME * len(beats):
            return rate, np.append(beats, beats[-1] + 1) / float(rate)
    last = last or times[-1] / max(len(times) - 1, 1) or 1 / DEFAULT_FPS
    nudge = np.arange(len(times)) * 0.001  # Screen recorders give several frames the same time.
    times = np.maximum.accumulate(times - nudge) + nudge
    times = np.append(times, times[-1] + last)
    return Fraction((len(times) - 1) / times[-1]).limit_denominator(1001), times
