"""Real noise: camera pairs, clean pictures, and a diffusion scan beside MRtrix3's dwidenoise.

The folder needs real-noise/pairs/NAME_real.* with NAME_mean.*, and real-noise/scans/dwi.nii.gz with its
.bval and .bvec. A pair's name begins with that of its set.
"""

import shutil
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import ndimage

import tensorstudio as ts
from benchmarks.corpus import unit
from benchmarks.measure import Meter, print_header, print_row, psnr

# The pairs that the defaults were tuned on. All others are held back.
TUNED = (
    "5dmark3_iso3200_1_", "d600_iso3200_1_", "d800_iso1600_1_", "d800_iso6400_1_", "3200_chair_11_",
    "6400_desk_10_", "1600_waterhouse_10_", "3200_ball_16_", "3200_classroom_15_", "6400_stair_10_",
    "3200_chair_14_", "6400_desk_4_", "6400_desk_7_", "1600_waterhouse_12_", "3200_ball_2_", "3200_ball_7_",
    "3200_classroom_6_", "6400_stair_3_", "6400_stair_7_", "6400_waterhouse_10_",
)  # fmt: skip


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def cameras(corpus):
    def part(path):
        return path.name.split("_")[0], "tuned on" if any(
            each in path.name for each in TUNED
        ) else "held back"

    print_header("Camera pairs", "Count", "Input, dB", "Result, dB", "Gain", "Least gain", "Seconds")
    for name, paths in groupby(sorted(corpus.folder.glob("real-noise/pairs/*_real.*"), key=part), part):
        rows = []
        for path in paths:
            noisy, truth = ts.load(path), unit(ts.load(path.with_name(path.name.replace("_real.", "_mean."))))
            result = ts.restore(noisy)
            rows.append(
                [*(psnr(truth.values, unit(each).values) for each in (noisy, result.data)), result.seconds]
            )
        before, after, seconds = np.array(rows).T
        means = (f"{each.mean():.2f}" for each in (before, after))
        gains = (f"{each(after - before):+.2f}" for each in (np.mean, np.min))
        print_row(", ".join(name), len(rows), *means, *gains, f"{seconds.mean():.1f}")


def clean(corpus):
    print_header("Clean pictures, against themselves", "Count", "Median, dB", "Worst, dB")
    for name in ("colour", "grey", "textures"):
        pictures = map(ts.load, sorted(corpus.folder.glob(f"{name}/*.png")))
        scores = [psnr(unit(each).values, unit(ts.restore(each).data).values) for each in pictures]
        if scores:
            print_row(name, len(scores), f"{np.median(scores):.1f}", f"{min(scores):.1f}")


def dwidenoise(values):
    """Return the peer's result, its noise map and its seconds."""
    with tempfile.TemporaryDirectory() as folder:
        given, result, noise = (Path(folder, f"{name}.nii") for name in ("given", "result", "noise"))
        nib.save(nib.Nifti1Image(np.float32(values), np.eye(4)), given)
        with Meter() as meter:
            subprocess.run(["dwidenoise", "-quiet", given, result, "-noise", noise], check=True)
        return *(np.nan_to_num(np.array(nib.load(each).dataobj)) for each in (result, noise)), meter.seconds


def ours(values):
    return ts.restore(ts.Dataset(values, "volume"))


def tensor_design(directions, b):
    return np.c_[-b[:, None] * (directions[:, :, None] * directions[:, None]).reshape(-1, 9), np.ones(len(b))]


def fa_and_md(signals, design):
    axes = np.linalg.eigvalsh((np.log(signals.clip(1)) @ np.linalg.pinv(design).T)[:, :9].reshape(-1, 3, 3))
    return np.array([np.sqrt(1.5 * axes.var(1) / np.square(axes).mean(1)), axes.mean(1)])


def diffusion(corpus):
    if not shutil.which("dwidenoise"):
        raise SystemExit("The diffusion rows need dwidenoise, from MRtrix3.")
    stem = corpus.folder / "real-noise/scans/dwi"
    scan = ts.load(f"{stem}.nii.gz").values.astype(float)
    b = np.loadtxt(f"{stem}.bval")
    design, weighted = tensor_design(np.loadtxt(f"{stem}.bvec").T, b), scan[..., b > 50].mean(3)
    brain = ndimage.binary_erosion(weighted > 0.4 * np.quantile(weighted, 0.98))
    (theirs, sigma, seconds), result = dwidenoise(scan), ours(scan)

    print_header("The real diffusion scan, in the brain", "σ", "Removed, RMS", "Anatomy in it", "Seconds")
    edges = ndimage.laplace(weighted)[brain]
    for name, values, level, time in (
        ("peer: dwidenoise", theirs, sigma, seconds),
        ("`nonlocal`", result.values, result.noise_map[..., 0], result.seconds),
    ):
        removed = (scan - values)[brain]
        anatomy = np.corrcoef(removed[:, b > 50].mean(1), edges)[0, 1] ** 2 * removed[:, b > 50].mean(1).var()
        print_row(
            name,
            f"{rms(level[brain]):.1f}",
            f"{rms(removed):.1f}",
            f"{anatomy / removed.var():.1%}",
            f"{time:.1f}",
        )
    for volume in (0, scan.shape[3] // 2):
        alone = ours(scan[..., volume])
        removed = rms((scan[..., volume] - alone.values)[brain])
        print_row(
            f"Volume {volume} alone", f"{alone.noise_sigma:.1f}", f"{removed:.1f}", "", f"{alone.seconds:.1f}"
        )

    rng, sigma = np.random.default_rng(0), ndimage.gaussian_filter(sigma, 1).clip(0.3)[..., None]
    smooth = ndimage.gaussian_filter(theirs, (0.6, 0.6, 0.6, 0)).clip(0)
    fit = np.log(smooth.clip(1)) @ np.linalg.pinv(design).T
    many = rng.normal(size=(64, 3))
    dense = tensor_design(many / np.linalg.norm(many, axis=1, keepdims=True), np.r_[[0] * 4, [b.max()] * 60])
    truths = {
        "dwidenoise's result": (theirs.clip(0), design),
        "That, blurred by 0.6 voxels": (smooth, design),
        "Its tensors, in 64 volumes": (np.exp(fit @ dense.T).clip(max=scan.max()), dense),
    }
    print_header(
        "Truth, under the real noise map", "Ahead of dwidenoise, dB", "FA error", "MD error", "Speed"
    )
    for name, (truth, design) in truths.items():
        noisy = np.hypot(truth + sigma * rng.normal(size=truth.shape), sigma * rng.normal(size=truth.shape))
        (theirs, _, seconds), result = dwidenoise(noisy), ours(noisy)
        ahead = 20 * np.log10(rms((theirs - truth)[brain]) / rms((result.values - truth)[brain]))
        errors = [
            fa_and_md(each[brain], design) - fa_and_md(truth[brain], design)
            for each in (noisy, theirs, result.values)
        ]
        shares = (
            f"×{rms(mine) / rms(raw):.2f} (peer ×{rms(peer) / rms(raw):.2f})"
            for raw, peer, mine in zip(*errors, strict=True)
        )
        print_row(name, f"{ahead:+.2f}", *shares, f"{seconds / result.seconds:.1f}×")


def run_noise(corpus, only: str) -> None:
    if corpus.folder is None:
        raise SystemExit(__doc__)
    ts.restore(ts.sample("cat"))
    for table in (cameras, clean, diffusion):
        if only in table.__name__:
            table(corpus)
