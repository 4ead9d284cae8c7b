import io
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import tensorstudio as ts
from tensorstudio.files.formats.video.reader import VideoReader
from tensorstudio.files.saving import writing_video
from tests.files.making import STORED, beep_times, cut, frame_times, noise, reloaded, smooth, write_video

SUFFIXES = [".mp4", ".mov", ".webm", ".mkv", ".avi"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("size", [(32, 48), (31, 45)])
@pytest.mark.parametrize("colour", [True, False])
def test_size_rate_and_colours_are_kept(tmp_path, suffix, size, colour):
    clip = smooth(6, *size) if colour else smooth(6, *size)[..., 0]

    again = reloaded(ts.Dataset(clip, "video", fps=30000 / 1001), tmp_path / f"a{suffix}")

    assert (again.shape, again.fps) == (clip.shape, pytest.approx(30000 / 1001, abs=1e-9))
    error = (again.values - clip).reshape(-1, 3 if colour else 1)
    assert np.abs(error).mean() <= (0 if suffix in (".mkv", ".avi") else 1.5)
    assert np.abs(error.mean(axis=0)).max() < 0.7


def test_saved_colours_follow_bt709_and_say_so(tmp_path):
    ts.save(tmp_path / "a.mp4", ts.Dataset(np.full((2, 16, 16, 3), (255, 0, 0), "u1"), "video"))
    with av.open(str(tmp_path / "a.mp4")) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_range) == (1, 1)
    assert [bytes(plane)[0] for plane in frame.planes] == pytest.approx([63, 102, 240], abs=1)


@pytest.mark.parametrize("shape", [(3, 8, 10), (3, 8, 10, 3)])
def test_sixteen_bits_are_exact_in_matroska(tmp_path, shape):
    clip = noise(*shape, dtype="u2")
    assert np.array_equal(reloaded(ts.Dataset(clip, "video"), tmp_path / "a.mkv").values, clip)


@pytest.mark.parametrize(("suffix", "bits"), [(".mp4", 16), (".webm", 8)])
def test_deep_video_keeps_what_depth_the_codec_has(tmp_path, suffix, bits):
    again = reloaded(ts.Dataset(smooth() * np.uint16(257), "video"), tmp_path / f"a{suffix}")
    assert again.bits == bits
    assert np.abs(again.values / again.peak * 255 - smooth()).mean() < 1.5


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_video_loads_as_ffmpeg_defines_its_display_matrix(tmp_path, degrees, mirrored):
    stored = noise(2, 16, 32, 3)
    path = write_video(
        tmp_path / "a.mov", stored, prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    shown = np.rot90(stored, degrees // 90, (1, 2))  # Anticlockwise, and then flipped.
    assert np.array_equal(ts.load(path).values, shown[:, :, ::-1] if mirrored else shown)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_anamorphic_pixels_keep_their_shape_when_turned(tmp_path, suffix):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(-90)

    path = write_video(tmp_path / "a.mp4", np.stack([STORED[6](f) for f in smooth()]), prepare=prepare)
    ts.save(tmp_path / f"b{suffix}", ts.load(path))
    with av.open(str(tmp_path / f"b{suffix}")) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(3, 4)
        assert not container.streams.video[0].metadata.get("title")
    assert np.abs(ts.load(tmp_path / f"b{suffix}").values - smooth()).mean() < 1.5


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_a_variable_frame_rate_is_kept(tmp_path, suffix):
    times = [0, 33, 67, 200, 233, 400]
    ts.save(tmp_path / f"b{suffix}", ts.load(write_video(tmp_path / "a.mp4", smooth(), times_ms=times)))
    assert np.allclose(frame_times(tmp_path / f"b{suffix}") * 1000, times, atol=1)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("source", "codec"),
    [
        ("a.mp4", "aac"),
        ("a.mts", "aac"),
        ("a.mkv", "flac"),
        ("a.mov", "pcm_s16le"),
        ("a.mkv", "libopus"),
        ("a.avi", "pcm_alaw"),
    ],
)
def test_sound_stays_in_step_in_every_container(tmp_path, source, codec, suffix):
    path = write_video(tmp_path / source, smooth(10), sound=codec)
    data = ts.load(path)
    path.unlink()

    ts.save(tmp_path / f"b{suffix}", data)

    assert beep_times(tmp_path / f"b{suffix}") == pytest.approx([0.1, 0.4], abs=0.012)
    assert len(frame_times(tmp_path / f"b{suffix}")) == 10


def test_sound_is_copied_and_not_encoded_again(tmp_path):
    def packets(path):
        with av.open(str(path)) as container:
            return [bytes(packet) for packet in container.demux(audio=0)]

    ts.save(tmp_path / "b.mp4", ts.load(write_video(tmp_path / "a.mp4", smooth(), sound="aac")))
    assert packets(tmp_path / "b.mp4") == packets(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_range_of_frames_takes_its_own_sound(tmp_path, suffix):
    path = write_video(tmp_path / "a.mp4", smooth(20), sound="aac")
    ts.save(tmp_path / f"b{suffix}", ts.load(path, frames=(2, 8)))
    start, end = beep_times(tmp_path / f"b{suffix}")
    assert (start, end) == (pytest.approx(0.02, abs=0.012), pytest.approx(0.25, abs=0.02))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".mts"])
def test_a_range_is_the_same_frames_as_in_the_whole(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", smooth(40), lossy=True)
    whole = ts.load(path)
    assert (whole.shape[0], whole.fps) == (40, 25)
    for start, stop in [(0, 1), (7, 9), (29, 33), (38, 99)]:
        assert np.array_equal(ts.load(path, frames=(start, stop)).values, whole.values[start:stop])
    with pytest.raises(ts.InputError, match="only 40"):
        ts.load(path, frames=(40, 41))


def test_frames_with_the_same_time_can_be_saved(tmp_path):
    path = write_video(tmp_path / "a.mkv", smooth())
    with av.open(str(path)) as source, av.open(str(tmp_path / "b.mkv"), "w") as target:
        stream = target.add_stream_from_template(source.streams[0])
        for packet, time in zip(source.demux(), [0, 40, 40, 40, 90, 120], strict=False):
            packet.stream, packet.pts, packet.dts = stream, time, time
            target.mux(packet)
    assert reloaded(ts.load(tmp_path / "b.mkv"), tmp_path / "c.mp4").shape == smooth().shape


def test_scale_averages_neighbours(tmp_path):
    half = ts.load(write_video(tmp_path / "a.mkv", smooth()), scale=0.5)
    assert np.abs(half.values - smooth().reshape(6, 16, 2, 24, 2, 3).mean((2, 4))).mean() < 1


def test_cover_art_is_not_the_video(tmp_path):
    Image.new("RGB", (8, 8)).save(art := io.BytesIO(), "PNG")

    def prepare(stream):
        stream.container.add_attachment("cover.png", "image/png", art.getvalue())

    assert np.array_equal(
        ts.load(write_video(tmp_path / "a.mkv", smooth(), prepare=prepare)).values, smooth()
    )


def test_a_playlist_under_a_video_name_opens_no_other_file(tmp_path):
    write_video(tmp_path / "other.mp4", smooth())
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ts.InputError, match=r"a\.mp4"):
        ts.load(tmp_path / "a.mp4")


@pytest.mark.parametrize("keep", [0.3, 0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "flags"),
    [("a.mp4", ""), ("a.mp4", "faststart"), ("a.mp4", "empty_moov"), ("a.mkv", ""), ("a.avi", "")],
)
def test_a_cut_clip_never_passes_for_a_shorter_one(tmp_path, name, flags, keep):
    options = {"movflags": flags} if flags else {}
    cut(write_video(tmp_path / name, noise(8, 16, 32, 3), **options), keep)
    with pytest.raises(ts.InputError, match=name):
        ts.load(tmp_path / name)


def test_a_live_recording_with_no_stated_length_opens(tmp_path):
    assert np.array_equal(ts.load(write_video(tmp_path / "a.mkv", smooth(), live="1")).values, smooth())


@pytest.mark.parametrize(("length", "overlap"), [(4, 0), (4, 1), (5, 4), (10, 3), (30, 3)])
def test_streaming_writes_what_saving_the_whole_does(tmp_path, length, overlap):
    path = write_video(tmp_path / "a.mp4", smooth(10), sound="aac")
    reader = VideoReader(path)
    runs = list(reader.runs(length, overlap))

    with writing_video(tmp_path / "b.mkv", runs[0][1]) as append:
        for start, run in runs:
            assert np.array_equal(run.values, smooth(10)[start : start + length])
            append(run.values[overlap if start else 0 :])

    assert reader.shape == smooth(10).shape
    assert np.array_equal(ts.load(tmp_path / "b.mkv").values, smooth(10))
    assert beep_times(tmp_path / "b.mkv") == pytest.approx([0.1, 0.4], abs=0.012)


def test_an_interrupted_stream_leaves_the_old_video(tmp_path):
    path = write_video(tmp_path / "a.mp4", smooth(), sound="aac")
    before, data = path.read_bytes(), ts.load(path)
    with pytest.raises(KeyboardInterrupt), writing_video(path, data, overwrite=True) as append:
        append(data.values)
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def write_with_sound(path, video, sound, beats=range(12), **options):
    """Write noisy frames, each too large for one packet of the container, at these beats of 25 a second."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(video, 25, width=64, height=48, bit_rate=4_000_000)
        track = container.add_stream(sound, rate=44100, layout="mono", bit_rate=64_000)
        for beat, pixels in zip(beats, noise(len(beats), 48, 64, 3), strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = beat
            container.mux(stream.encode(frame))
        samples = av.AudioFrame.from_ndarray(noise(1, 16000, dtype="i2"), "s16", "mono")
        samples.sample_rate, samples.pts = 44100, 0
        container.mux(stream.encode() + track.encode(samples) + track.encode())
    return path


@pytest.mark.parametrize(
    ("name", "video", "sound", "options"),
    [
        ("a.mpg", "mpeg2video", "mp2", {}),
        ("a.m2ts", "mpeg2video", "mp2", {}),
        ("a.ts", "mpeg2video", "mp2", {}),
        ("a.wmv", "wmv2", "wmav2", {}),
        ("a.mkv", "mpeg4", "mp2", {"live": "1"}),
        ("a.mov", "mpeg4", "aac", {}),
    ],
)
def test_a_stream_opens_with_its_sound_unless_it_is_cut(tmp_path, name, video, sound, options):
    path = write_with_sound(tmp_path / name, video, sound, **options)
    whole, content = ts.load(path), path.read_bytes()
    assert len(whole.values) == 12 and "sound" in whole.metadata
    for length in (len(content) // 2 + 1, len(content) - 301):
        path.write_bytes(content[:length])
        with pytest.raises(ts.InputError, match="cut short"):
            ts.load(path)


def test_an_mpeg_cut_between_its_packs_but_within_a_frame_is_refused(tmp_path):
    path = write_with_sound(tmp_path / "a.mpg", "mpeg1video", "mp2")
    path.write_bytes(path.read_bytes()[:8192])
    with pytest.raises(ts.InputError, match="cut short"):
        ts.load(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_dropped_frame_changes_neither_the_rate_nor_the_times(tmp_path, suffix):
    beats = [0, *range(2, 21)]
    clip = ts.load(write_with_sound(tmp_path / "a.avi", "mpeg4", "pcm_s16le", beats))
    assert clip.fps == reloaded(clip, tmp_path / f"b{suffix}").fps == 25
    assert np.allclose(frame_times(tmp_path / f"b{suffix}"), np.divide(beats, 25), atol=0.008)


def test_twelve_bits_in_sixteen_have_one_range_in_every_run_and_are_not_saved_dark(tmp_path):
    clip = smooth().astype("u2") * 16
    clip[:3] //= 8
    ts.save(tmp_path / "a.mkv", ts.Dataset(clip, "video"))
    runs = [run for _, run in VideoReader(tmp_path / "a.mkv").runs(3)]

    with writing_video(tmp_path / "b.mp4", runs[0]) as append:
        for run in runs:
            append(run.values)

    assert [run.peak for run in runs] == [4095, 4095]
    assert np.array_equal(np.concatenate([run.values for run in runs]), clip)
    assert np.abs(ts.load(tmp_path / "b.mp4").values / 65535 - clip / 4095).mean() < 0.01
