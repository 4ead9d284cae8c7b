"""Makes test files with other libraries than the code under test, or by hand."""

import struct
import zlib
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageCms
from PIL.TiffImagePlugin import IFDRational

import tensorstudio as ts

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# How a camera stores an upright (y, x, ...) picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def noise(*shape, dtype="u1", seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def smooth(frames=6, height=32, width=48):
    """Return a colour clip that lossy codecs keep well, and that no flip leaves unchanged."""
    t, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (frames, height, width)), indexing="ij")
    return np.rint(np.stack([30 + 170 * x, 220 - 150 * y, 40 + 160 * t + 20 * x], -1)).astype("u1")


def reloaded(data, path, **options):
    ts.save(path, data, overwrite=True)
    return ts.load(path, **options)


def cut(path, keep):
    content = path.read_bytes()
    path.write_bytes(content[: int(keep * len(content))])


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({0x0112: orientation, 0x010F: "Maker", 0x010E: "A harbour"})
    exif[0x8769] = {0x9003: "2020:01:02 03:04:05", 0x829A: IFDRational(1, 250)}
    exif[0x8825] = {1: "N"}
    return exif


def write_png16(path, pixels, *extra_chunks):
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[pixels.shape[2]]
    header = struct.pack(">IIBB3x", pixels.shape[1], pixels.shape[0], 16, colour_type)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in (b"IHDR" + header, *extra_chunks, b"IDAT" + rows, b"IEND"):
            file.write((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4))


def write_video(path, frames, *, rate=25, times_ms=None, sound=None, prepare=None, lossy=False, **options):
    """Write RGB frames exactly, or with `lossy` as H.264 with B-frames. The sound beeps from 0.1 s on."""
    with av.open(str(path), "w", options=options) as container:
        track = container.add_stream(sound, rate=48000, layout="mono") if sound else None
        settings = {"crf": "4", "g": "8"} if lossy else {"qp": "0", "preset": "ultrafast"}
        stream = container.add_stream("libx264" if lossy else "libx264rgb", rate, settings)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        stream.codec_context.pix_fmt, stream.codec_context.thread_count = "yuv444p" if lossy else "rgb24", 1
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times_ms:
                frame.pts, frame.time_base = times_ms[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if track:
            seconds = np.arange(round(48000 * len(frames) / rate)) / 48000
            beep = (np.sin(2 * np.pi * 440 * seconds) * (seconds >= 0.1) / 2).astype("f4")
            samples = av.AudioFrame.from_ndarray(beep[None], "fltp", "mono")
            samples.sample_rate, samples.pts = 48000, 0
            container.mux(track.encode(samples) + track.encode())
    return path


def frame_times(path):
    with av.open(str(path)) as container:
        return np.array([frame.time for frame in container.decode(video=0)])


def beep_times(path):
    """Return when the sound gets loud and when it ends, in seconds after the first frame."""
    with av.open(str(path)) as container:
        loud = []
        for frame in container.decode(audio=0):
            samples = frame.to_ndarray()[0]
            full = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
            loud += list(frame.time + np.flatnonzero(np.abs(samples / full) > 0.25) / frame.sample_rate)
    return np.array([loud[0], loud[-1]]) - frame_times(path)[0]
