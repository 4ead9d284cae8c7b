import errno
import json
import os
import signal
import struct
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import tensorstudio as ts
from tensorstudio.files import atomic, check_destination, default_suffix, replacing, stem_of
from tensorstudio.files.saving import formats_for
from tests.files.making import cut, noise, reloaded, smooth, write_video

PHOTO = ts.Dataset(noise(64, 64, 3), "image")
CLIP = ts.Dataset(noise(4, 64, 64, 3), "video")
SCAN = ts.Dataset(noise(20, 20, 20), "volume")
EVERY_FORMAT = {f.suffixes[0]: data for data in (SCAN, CLIP, PHOTO) for f in formats_for(data)}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", EVERY_FORMAT)
def test_a_disk_that_fills_up_leaves_the_old_file_whole(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    path, data = tmp_path / f"a{suffix}", EVERY_FORMAT[suffix]
    ts.save(path, data)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    size = max(map(len, before.values()))
    slack = size // 10 if suffix in (".mp4", ".mov", ".webm") else 1  # Threads vary these encoders' output.
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    try:
        for room in (0, size // 2, size - slack):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            with pytest.raises(ts.InputError, match=r"Cannot save .*a\..*save elsewhere"):
                ts.save(path, data, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("code", "words"), [(errno.ENOSPC, "disk is full"), (errno.EACCES, "read-only")])
def test_the_cause_is_given_in_plain_words_and_before_the_run(tmp_path, monkeypatch, code, words):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "mkdir", refuse)
    for attempt in (check_destination, ts.save):
        with pytest.raises(ts.InputError, match=words):
            attempt(tmp_path / "a.png", PHOTO)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("old.png", "already exists"),
        ("nowhere/a.png", "folder does not exist"),
        ("folder.png", "is a folder"),
        ("a.nii", r"image cannot be written as NIfTI.*\.png"),
        ("a.dcm", "cannot be written as DICOM"),
        ("a", "names no format"),
    ],
)
def test_a_bad_destination_is_refused_and_nothing_changes(tmp_path, name, words):
    (tmp_path / "old.png").write_text("old")
    (tmp_path / "folder.png").mkdir()
    before = contents(tmp_path)
    for attempt in (check_destination, ts.save):
        with pytest.raises(ts.InputError, match=words):
            attempt(tmp_path / name, PHOTO)
    assert contents(tmp_path) == before


def test_a_format_that_would_cut_the_depth_of_a_clip_is_refused_before_the_run(tmp_path):
    with pytest.raises(ts.InputError, match=r"\.mkv"):
        check_destination(tmp_path / "a.png", ts.Dataset(noise(2, 4, 4, dtype="u2"), "video"))


def test_ctrl_c_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a", True) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": b"old"}


def test_a_file_that_appears_during_the_write_is_not_replaced(tmp_path):
    with pytest.raises(ts.InputError, match="already exists"), replacing(tmp_path / "a", False) as draft:
        draft.write_text("ours")
        (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": b"theirs"}


def test_permissions_and_links_are_kept(tmp_path):
    (tmp_path / "plain").touch()
    ts.save(tmp_path / "a.png", PHOTO)
    assert (tmp_path / "a.png").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "a.png").chmod(0o640)
    (tmp_path / "link.png").symlink_to("a.png")

    ts.save(tmp_path / "link.png", PHOTO.with_values(0 * PHOTO.values), overwrite=True)

    assert (tmp_path / "link.png").is_symlink()
    assert (tmp_path / "a.png").stat().st_mode & 0o777 == 0o640
    assert not ts.load(tmp_path / "a.png").values.any()


def test_the_drafts_folder_is_as_open_as_any_other(tmp_path):
    """On Windows a file inherits its folder's permissions, and keeps them when it is moved."""
    (tmp_path / "plain").mkdir()
    with replacing(tmp_path / "a", False) as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_write_protected_file_is_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "a.png").write_text("old")
    monkeypatch.setattr(atomic.os, "access", lambda *_: False)  # Root may write to anything.
    with pytest.raises(ts.InputError, match="file is read-only"):
        ts.save(tmp_path / "a.png", PHOTO, overwrite=True)


@pytest.mark.parametrize("existing", [False, True])
def test_a_pair_is_replaced_together_or_not_at_all(tmp_path, monkeypatch, existing):
    if existing:
        ts.save(tmp_path / "a.hdr", SCAN)
    before, rename = contents(tmp_path), Path.replace

    def interrupted(source, target):
        if target.name == "a.hdr":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ts.save(tmp_path / "a.hdr", ts.Dataset(noise(2, 2, 2), "volume"), overwrite=True)
    assert contents(tmp_path) == before


@given(
    axes=st.sampled_from(["yx", "yxc", "tyx", "tyxc", "ijk", "ijkt"]),
    sizes=st.tuples(*[st.integers(1, 4)] * 4),
    dtype=st.sampled_from(["u1", "u2"]),
)
def test_tiny_data_saves_in_every_format_offered_and_exactly_by_default(tmp_path_factory, axes, sizes, dtype):
    folder, kind = tmp_path_factory.mktemp("any"), {"y": "image", "t": "video", "i": "volume"}[axes[0]]
    shape = [3 if axis == "c" else size for axis, size in zip(axes, sizes, strict=False)]
    data = ts.Dataset(noise(*shape, dtype=dtype), kind)
    for format in formats_for(data):
        again = reloaded(data, folder / f"a{format.suffixes[0]}")
        if format.exact and again.bits in (data.bits, None) and again.values.size == data.values.size:
            assert np.array_equal(again.values.ravel(), data.values.ravel()), format.name


@pytest.mark.parametrize(
    ("name", "data", "suffix"),
    [
        ("a.JPG", PHOTO, ".png"),
        ("a.TIF", PHOTO, ".tif"),
        ("a.png", ts.Dataset(np.ones((2, 2)), "image"), ".tif"),
        ("a.MOV", CLIP, ".mp4"),
        ("a.mkv", CLIP, ".mkv"),
        ("a.nii", SCAN, ".nii"),
        ("1.2.840", SCAN, ".nii.gz"),
        ("", ts.Dataset(noise(2, 2)), ".npy"),
    ],
)
def test_the_default_format_loses_nothing_that_it_need_not(name, data, suffix):
    assert default_suffix(ts.Dataset(data.values, data.kind, name=name, bits=data.bits)) == suffix


def test_stems_lose_only_a_known_ending():
    assert [stem_of(name) for name in ("T1 v1.2.NII.GZ", "a.b.png", "1.2.840")] == [
        "T1 v1.2",
        "a.b",
        "1.2.840",
    ]


@pytest.mark.parametrize("suffix", EVERY_FORMAT)
def test_awkward_names_work_and_metadata_is_plain(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    name = f"pipe: größe 写真 100%d 'a' <b>{suffix.upper()}"
    again = reloaded(EVERY_FORMAT[suffix], name)
    assert again.name == name
    for value in again.metadata.values():
        assert (
            isinstance(value, bytes | np.ndarray) or json.loads(json.dumps(value, allow_nan=False)) == value
        )


@pytest.mark.parametrize(
    "error",
    [TypeError("no such keyword"), ImportError("no library"), ValueError("shapes differ"), KeyError("x")],
)
def test_a_good_file_is_not_blamed_for_our_own_error(tmp_path, monkeypatch, error):
    def fail(*_, **__):
        raise error

    ts.save(tmp_path / "a.mp4", CLIP)
    monkeypatch.setattr("av.open", fail)
    with pytest.raises(ts.InputError, match=f"one of its libraries failed.*{type(error).__name__}") as raised:
        ts.load(tmp_path / "a.mp4")
    assert "damaged" not in str(raised.value)


@pytest.mark.parametrize("suffix", EVERY_FORMAT)
@pytest.mark.parametrize("keep", [0.01, 0.5])
def test_a_cut_file_is_called_so_and_not_taken_for_our_error(tmp_path, suffix, keep):
    ts.save(path := tmp_path / f"a{suffix}", EVERY_FORMAT[suffix])
    cut(path.with_suffix(".img") if suffix == ".hdr" else path, keep)
    with pytest.raises(ts.InputError, match=r"cut short|damaged"):
        ts.load(path)


def test_a_huge_header_is_refused_before_reading(tmp_path):
    header = nib.Nifti1Header()
    header.set_data_shape((30000,) * 3)
    header.set_data_offset(352)
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(100))
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "f4", "fortran_order": False, "shape": (10**6,) * 2}
        )
    chunk = b"IHDR" + struct.pack(">IIBB3x", 30000, 30000, 8, 2)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + zlib.crc32(chunk).to_bytes(4) + b"\0\0\0\0IDAT"
    (tmp_path / "a.png").write_bytes(png)
    tifffile.imwrite(tmp_path / "a.tif", shape=(40000, 40000), dtype="u1")  # A sparse file.
    for name in ("a.nii", "a.npy", "a.png", "a.tif"):
        with pytest.raises(ts.InputError, match=f"{name}.*limit is 1,250,000,000"):
            ts.load(tmp_path / name)
    (tmp_path / "a.tif").unlink()


def test_a_video_over_the_limit_opens_in_part(tmp_path, monkeypatch):
    monkeypatch.setattr("tensorstudio.files.reading.MAX_VALUES", 10_000)
    path = write_video(tmp_path / "a.mp4", smooth())
    with pytest.raises(ts.InputError, match="range of frames"):
        ts.load(path)
    assert ts.load(path, frames=(1, 3)).shape == (2, 32, 48, 3)


@pytest.mark.parametrize(
    ("name", "words"), [("absent.png", "no such file"), ("a.docx", r"Convert it.*\.png")]
)
def test_an_unreadable_name_is_explained(tmp_path, name, words):
    (tmp_path / "a.docx").write_text("text")
    with pytest.raises(ts.InputError, match=words):
        ts.load(tmp_path / name)
