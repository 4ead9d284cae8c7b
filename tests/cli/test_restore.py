import errno
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tensorstudio as ts
from tensorstudio.files import save_mask
from tensorstudio.methods.run import Run
from tensorstudio.project.work import Project, Recipe, Scene

FILL = "--missing 0.3 --method biharmonic"


def files(folder="."):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def test_it_gives_what_the_api_gives(command):
    done = command(
        "restore a.png -o out.npy --method btc --max-rank 6,5,3 --missing 0.4 --noise 0.05 --seed 3"
    )
    data = ts.load("a.png")
    damaged = ts.apply_damage(data, [ts.RandomNoise(level=0.05, seed=3), ts.RandomGaps(share=0.4, seed=3)])
    expected = ts.restore(damaged.data, ~damaged.missing, "btc", denoise=True, seed=3, max_rank=(6, 5, 3))
    assert done.code == 0
    np.testing.assert_array_equal(np.load("out.npy"), expected.values)
    assert f"PSNR {ts.score(data, expected.values).psnr:.2f} dB" in done.out


def test_a_mask_changes_only_what_is_white_and_is_not_scored(command, pixels):
    white = np.zeros(pixels.shape[:2], bool)
    white[5:9, 5:15] = True
    Image.fromarray(white).save("mask.png")
    done = command("restore a.png -o out.png --mask mask.png --method biharmonic")
    changed = (np.asarray(Image.open("out.png")) != pixels).any(axis=-1)
    assert changed[white].any() and not changed[~white].any()
    expected = ts.restore(ts.load("a.png"), ~white, "biharmonic").values
    np.testing.assert_allclose(Image.open("out.png"), expected.clip(0, 255), atol=0.5)
    assert "PSNR" not in done.out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.png -o b.png", "--overwrite"),
        ("a.png -o nowhere/out.png", "folder does not exist"),
        ("a.png -o out.xyz", "names no format"),
        ("a.png -o out.png --missing 70", "from 0 to 1"),
        ("a.png -o out.png --noise nan", "0 or more"),
        ("a.png -o out.png --method bcpf --max-rank 0", "max_rank"),
        ("a.png -o out.png --method biharmonic --max-rank 3", "no setting"),
        ("a.png -o out.png --mask none.png", "no such file"),
        ("a.png -o out.png --factors f.txt", ".npz or .mat"),
        ("a.png b.png -o out.png", "Give a folder"),
        ("a.png a.jpg -o out", "would both be"),
        ("a.png b.png -o out --factors f.npz", "would both be"),
        ("a.png b.png -o . --overwrite", "would replace the input"),
        ("b.png -o . --skip-existing", "would replace the input"),
        ("a.png -o b.png --mask b.png --overwrite", "would replace the input"),
        ("a.png --output=", "empty"),
        ("a.png -o out.png --format tif", "own ending"),
        ("a.png b.png -o out --part 0/2", "from 1 to N"),
    ],
)
def test_a_wrong_command_is_refused_before_any_work(command, line, cause):
    before = Path("b.png").read_bytes()
    done = command("restore " + line)
    assert (done.code, files()) == (2, ["a.png", "b.png"])
    assert cause in done.err
    assert Path("b.png").read_bytes() == before


def test_one_failure_does_not_stop_a_cohort(command):
    Path("broken.png").write_bytes(b"not a picture")
    done = command(f"restore a.png broken.png b.png -o out {FILL}")
    assert (done.code, files("out")) == (1, ["a.png", "b.png"])
    assert "broken.png" in done.err and "1 of 3" in done.err


def test_the_parts_of_a_job_array_make_up_the_cohort(command):
    for subject in ("s1", "s2", "s3"):
        Path(subject).mkdir()
        os.link("a.png", f"{subject}/t1.png")
    line = f"restore s1/t1.png s2/t1.png s3/t1.png -o out --keep-folders --format tif {FILL}"
    assert command(f"{line} --part 2/2").code == 0
    assert files("out") == ["s2", "s2/t1.tif"]
    assert command(line).code == 2
    assert command(f"{line} --skip-existing").out.count("PSNR") == 2
    assert len(list(Path("out").rglob("t1.tif"))) == 3


def test_a_name_is_printed_as_it_is(command):
    name = "[bold red]é :smile: <b>.png"
    os.link("a.png", name)
    assert name in command(f"restore {FILL} -o out", name).out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_while_saving_keeps_the_old_file(command, monkeypatch, number):
    before, earlier = Path("b.png").read_bytes(), signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(number))
    done = command(f"restore a.png -o b.png --overwrite {FILL}")
    signal.signal(signal.SIGINT, earlier)
    assert (done.code, files(), Path("b.png").read_bytes()) == (130, ["a.png", "b.png"], before)


@pytest.mark.parametrize("outcome", [None, ImportError])
def test_an_interruption_that_a_library_hides_still_ends_the_work(command, monkeypatch, outcome):
    def hiding(*arguments, **settings):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        if outcome:
            raise outcome
        begin(*arguments, **settings)

    begin = Run.__init__
    monkeypatch.setattr(Run, "__init__", hiding)
    done = command(f"restore a.png b.png -o out {FILL}")
    assert (done.code, files("out"), done.err.count("\n")) == (130, [], 1)


def test_the_work_goes_on_when_nobody_reads_the_output(command, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w", encoding="ascii") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        done = command("restore a.png b.png -o é --noise 0.1 --method bcpf --max-rank 2")
    assert (done.code, files("é")) == (0, ["a.png", "b.png"])


def test_an_input_is_replaced_when_it_is_named_as_the_result(command, pixels):
    assert command(f"restore a.png -o a.png --overwrite {FILL}").code == 0
    assert not np.array_equal(Image.open("a.png"), pixels)


def test_a_full_disk_keeps_the_old_file(command, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = Path("b.png").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    done = command(f"restore a.png -o b.png --overwrite {FILL}")
    assert (done.code, files(), Path("b.png").read_bytes()) == (1, ["a.png", "b.png"], before)
    assert "disk is full" in done.err


def test_a_read_only_folder_is_found_before_the_run(command, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    done = command(f"restore a.png -o out.png {FILL}")
    assert done.code == 2
    assert "read-only" in done.err


@pytest.fixture
def clip(pixels):
    frames = np.stack([np.roll(pixels, shift, axis=1) for shift in range(21)])
    ts.save("clip.mkv", ts.Dataset(frames, "video", fps=12))
    return ts.load("clip.mkv")


@pytest.mark.parametrize(("chunk", "moving"), [(8, False), (9, True), (1, False), (20, True)])
def test_a_long_video_keeps_every_frame_and_known_value(command, clip, monkeypatch, chunk, moving):
    missing = np.zeros(clip.grid, bool)
    missing[14 if moving else 0 :, 8:11, 6:12] = True
    save_mask(mask := "mask.tif" if moving else "mask.png", missing, clip)
    ts.save("holed.mkv", clip.with_values(np.where(missing[..., None], 0, clip.values)))
    lengths, begin = [], Run.__init__
    monkeypatch.setattr(Run, "__init__", lambda *a, **k: lengths.append(a[1].shape[0]) or begin(*a, **k))

    assert (
        command(f"restore holed.mkv -o out.mkv --mask {mask} --method biharmonic --chunk {chunk}").code == 0
    )

    restored = ts.load("out.mkv")
    assert (restored.shape, restored.fps, max(lengths) <= chunk) == (clip.shape, 12, True)
    np.testing.assert_array_equal(restored.values[~missing], clip.values[~missing])
    assert np.abs(restored.values - clip.values)[missing].mean() < 0.3 * clip.values[missing].mean()


@pytest.mark.parametrize("chunk", [1, 8])
def test_a_ramp_comes_back_through_the_chunks(command, chunk):
    ramp = np.broadcast_to(np.arange(0, 240, 10, dtype=np.uint8), (21, 20, 24))
    missing = np.zeros(ramp.shape, bool)
    missing[:, 8:11, 6:14] = True
    ts.save("holed.mkv", ts.Dataset(np.where(missing, 0, ramp), "video"))
    Image.fromarray(missing[0]).save("mask.png")
    command(f"restore holed.mkv -o out.mkv --mask mask.png --method biharmonic --chunk {chunk}")
    np.testing.assert_allclose(ts.load("out.mkv").values, ramp, atol=2)  # Any flat fill is 35 off.


def test_runs_of_frames_share_their_random_damage(command, clip):
    assert command(f"restore clip.mkv -o out.mkv {FILL} --chunk 8").code == 0
    changed = (ts.load("out.mkv").values != clip.values).mean(axis=(1, 2, 3))
    assert changed.min() > 0.2 and changed.max() < 0.35  # Two draws in one frame would change half of it.


@pytest.mark.parametrize("flags", ["--mask blank.png", "--mark-outliers", "--find-dust 0"])
def test_a_mask_that_marks_nothing_changes_nothing(command, pixels, flags):
    grey = pixels // 2 + 60
    Image.fromarray(grey).save("grey.png")
    Image.new("L", pixels.shape[1::-1]).save("blank.png")
    done = command(f"restore grey.png -o out.png {flags}")
    assert ("found no" in done.out) == ("mask" not in flags)
    assert np.array_equal(Image.open("out.png"), grey)
    assert "no value changed" in done.out


def test_nan_gaps_are_just_filled_and_counted(command, pixels):
    values = pixels / 255
    values[3:5, 4] = np.nan
    np.save("gaps.npy", values)
    done = command("restore gaps.npy -o out.npy")
    filled, known = np.load("out.npy"), np.isfinite(values)
    assert np.isfinite(filled).all() and np.array_equal(filled[known], values[known])
    np.testing.assert_array_equal(filled, ts.restore(ts.load("gaps.npy")).values)
    assert "filled 6 values (0.42%)" in done.out


def test_nan_around_a_scan_is_left_and_the_inside_is_scored(command):
    values = np.full((20, 20, 10), np.nan)
    values[5:15, 5:15] = np.arange(10)
    ts.save("brain.nii", ts.Dataset(values, "volume"))
    done = command("restore brain.nii -o out.nii --noise 0.02")
    assert np.array_equal(np.isnan(ts.load("out.nii").values), np.isnan(values))
    assert "left the NaN around the scan (75%), PSNR" in done.out
    assert command("compare brain.nii --methods btc biharmonic -o table").code == 0


def test_a_part_erased_from_a_picture_comes_back_opaque(command, pixels):
    rgba = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    rgba[8:10, 4:20] = 0
    Image.fromarray(rgba).save("erased.png")
    command("restore erased.png -o out.png --mask erased.png")
    assert np.asarray(Image.open("out.png").convert("RGBA"))[..., 3].min() == 255


def test_a_mask_keeps_the_known_values_of_a_project_that_was_saved_to_denoise(command, pixels):
    ts.save_project("a.tsproj", Project(scene=Scene(data=ts.load("a.png")), recipe=Recipe(denoise=True)))
    Image.new("L", pixels.shape[1::-1]).save("blank.png")
    command("restore a.tsproj -o out.png --mask blank.png")
    assert np.array_equal(Image.open("out.png"), pixels)


def test_a_long_video_counts_each_filled_value_once(command, pixels):
    ts.save("clip.mkv", ts.Dataset(np.stack([pixels] * 20), "video"))
    white = np.zeros(pixels.shape[:2], bool)
    Image.fromarray(white).save("blank.png")
    white[5, 5:10] = True
    Image.fromarray(white).save("mask.png")
    line = "restore clip.mkv --chunk 8 --method biharmonic"
    assert "filled 300 values" in command(f"{line} -o out.mkv --mask mask.png").out
    assert "no value changed" in command(f"{line} -o same.mkv --mask blank.png").out
    assert np.array_equal(ts.load("same.mkv").values, ts.load("clip.mkv").values)
