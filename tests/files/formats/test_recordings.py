"""Video as camcorders and broadcasts have it: interlaced, or begun between key frames."""

import io
import re
from fractions import Fraction

import av
import numpy as np
import pytest
from av.codec.context import Flags

import tensorstudio as ts
from tensorstudio.files import describe
from tests.files.making import beep_times, frame_times, reloaded, smooth, write_video


def golomb(*numbers):
    return "".join(f"{n + 1:b}".zfill(2 * (n + 1).bit_length() - 1) for n in numbers)


def unit(header, bits):
    """Return an H.264 NAL unit."""
    bits += "1" + "0" * (-(len(bits) + 1) % 8)
    payload = int(bits, 2).to_bytes(len(bits) // 8)
    return b"\0\0\0\1" + bytes([header]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def field_coded(lumas):
    """Write 16×32 frames of H.264 as two fields of one uncompressed block, which x264 cannot."""
    sequence = f"{77:08b}{0:08b}{30:08b}" + golomb(0, 0, 2, 1) + "0" + golomb(0, 0) + "00100"
    picture = golomb(0, 0) + "00" + golomb(0, 0, 0) + "000" + golomb(0, 0, 0) + "000"
    stream = b""
    for number, luma in enumerate(lumas):
        top = golomb(0, 7, 0) + "0000" + "10" + golomb(number % 2) + "00" + golomb(0, 25)
        bottom = golomb(0, 7, 0) + "0000" + "11" + "0" + golomb(0, 25)
        stream += unit(0x67, sequence) + unit(0x68, picture)
        for header, start in ((0x65, top), (0x61, bottom)):
            stream += unit(header, start + "0" * (-len(start) % 8) + f"{luma:08b}" * 256 + "10000000" * 128)
    return stream


def remux(source, path, first=0, retime=None):
    with av.open(source) as given, av.open(str(path), "w") as target:
        streams = [target.add_stream_from_template(each) for each in given.streams]
        pictures = 0
        for packet in given.demux():
            pictures += packet.stream.type == "video"
            if packet.size and (pictures > first or packet.stream.type == "audio"):
                if retime:
                    packet.time_base, packet.pts, packet.dts, packet.duration = retime, pictures, pictures, 1
                packet.stream = streams[packet.stream.index]
                target.mux(packet)
    return path


@pytest.mark.parametrize("suffix", [".mts", ".mkv"])
def test_two_fields_in_two_packets_are_one_frame(tmp_path, suffix):
    lumas = np.arange(40, 200, 4)
    path = remux(io.BytesIO(field_coded(lumas)), tmp_path / f"a{suffix}", retime=Fraction(1, 50))

    data = ts.load(path)
    ts.save(tmp_path / "b.mp4", data)

    assert (describe(path)[0].shape, data.fps) == ((40, 32, 16, 3), 25)
    assert np.allclose(data.values[:, 0, 0, 0], (lumas - 16) * 255 / 219, atol=1)
    assert np.array_equal(ts.load(path, frames=(30, 33)).values, data.values[30:33])
    assert np.allclose(frame_times(tmp_path / "b.mp4"), np.arange(40) / 25)
    with av.open(str(tmp_path / "b.mp4")) as saved:
        assert next(saved.decode(video=0)).interlaced_frame


def write_interlaced(path, order):
    """Write red even rows and blue odd ones, as where something red has moved between the fields."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg2video", 25, {"qmax": "2"}, width=32, height=32)
        stream.codec_context.flags |= Flags.interlaced_dct
        graph = av.filter.Graph()
        source = graph.add_buffer(width=32, height=32, format="yuv420p", time_base=Fraction(1, 25))
        graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()
        for number in range(4):
            frame = av.VideoFrame(32, 32, "yuv420p")
            for plane, levels in zip(frame.planes, [(81, 41), (90, 240), (240, 110)], strict=True):
                np.frombuffer(plane, "u1").reshape(-1, 2, plane.line_size)[:] = np.reshape(levels, (2, 1))
            frame.pts = number
            graph.vpush(frame)
            container.mux(stream.encode(graph.vpull()))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
@pytest.mark.parametrize("order", ["tff", "bff"])
def test_the_fields_keep_their_order_and_their_own_colours(tmp_path, suffix, order):
    data = ts.load(write_interlaced(tmp_path / "a.mpg", order))
    for each in (data, reloaded(data, tmp_path / f"b{suffix}")):
        assert each.metadata["video"]["fields"] == order
        assert np.allclose(each.values[:, ::2], (255, 0, 0), atol=12)
        assert np.allclose(each.values[:, 1::2], (0, 0, 255), atol=12)


def test_a_scaled_clip_is_no_longer_interlaced(tmp_path):
    ts.save(tmp_path / "b.mp4", ts.load(write_interlaced(tmp_path / "a.mpg", "tff"), scale=0.5))
    with av.open(str(tmp_path / "b.mp4")) as saved:
        assert not next(saved.decode(video=0)).interlaced_frame


@pytest.mark.parametrize("frames", [30, 90])
@pytest.mark.parametrize(
    ("codec", "options"),
    [("mpeg2video", {}), ("libx264", {"x264-params": "open-gop=1:scenecut=0:b-adapt=0"}), ("libx264", {})],
)
def test_a_recording_that_starts_between_key_frames_keeps_its_sound_in_step(tmp_path, codec, options, frames):
    """The picture brightens at the very moment, 0.8 s in, at which the beep starts."""
    with av.open(str(whole := tmp_path / "whole.mts"), "w") as container:
        stream = container.add_stream(codec, 25, options | {"g": "12", "bf": "2"}, width=32, height=32)
        track = container.add_stream("ac3", rate=48000, layout="mono")
        for number in range(frames):
            pixels = np.full((32, 32, 3), 120 + 12 * (number >= 20), "u1")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        seconds = np.arange(1920 * frames) / 48000
        beep = (np.sin(2 * np.pi * 440 * seconds) * (seconds >= 0.8) / 2).astype("f4")
        samples = av.AudioFrame.from_ndarray(beep[None], "fltp", "mono")
        samples.sample_rate, samples.pts = 48000, 0
        container.mux(stream.encode() + track.encode(samples) + track.encode())
    path = remux(str(whole), tmp_path / "a.mts", first=3)

    data = ts.load(path)
    ts.save(tmp_path / "b.mkv", data)

    assert describe(path)[0].shape == data.shape == (frames - 12, 32, 32, 3)
    times = frame_times(tmp_path / "b.mkv")
    change = times[np.argmax(data.values[:, 0, 0, 0] > 126)] - times[0]
    assert beep_times(tmp_path / "b.mkv")[0] == pytest.approx(change, abs=0.012)


def test_a_title_that_is_not_utf8_is_no_obstacle(tmp_path):
    def prepare(stream):
        stream.container.metadata["title"] = "cafe?"

    path = write_video(tmp_path / "a.mkv", smooth(), prepare=prepare)
    path.write_bytes(path.read_bytes().replace(b"cafe?", b"caf\xe9!"))
    assert reloaded(ts.load(path), tmp_path / "b.mkv").metadata["video"]["tags"]["title"] == "caf\ufffd!"
