"""Each method on each kind of data, at a usual size and ten times that, by the API and by the command."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tensorstudio as ts
from benchmarks.measure import Meter, print_header, print_row
from tensorstudio.methods.forecast import forecast
from tensorstudio.methods.table import METHODS

# A sample, the part of it that is the usual size, and the padding that makes it ten times that.
_INPUTS = {
    "picture": ("coffee", np.s_[:], ((0, 432), (0, 648), (0, 0))),
    "clip": ("bunny", np.s_[:8, 30:94, 40:120], ((0, 12), (0, 64), (0, 80), (0, 0))),
    "scan": ("head", np.s_[20:68, 30:78, 20:68], ((0, 55), (0, 55), (0, 56))),
    "series": ("head", np.s_[30:58, 40:68, 36:50], ((0, 28), (0, 28), (0, 0), (0, 15))),
}
_JOBS = {
    "fill": (ts.RandomGaps(share=0.5), "--missing=0.5"),
    "denoise": (ts.RandomNoise(level=0.05), "--noise=0.05"),
}


def _by_api(data, step, method):
    damaged = ts.apply_damage(data, (step,))
    given = damaged.data, ~damaged.missing, method
    with Meter() as meter:
        ts.restore(*given, denoise=damaged.is_noisy)
    meter.forecast = forecast(ts.Run(*given, denoise=damaged.is_noisy).solver).bytes / 1e6
    return meter


def _by_command(data, flag, method):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, {"image": "in.png", "video": "in.mkv", "volume": "in.nii.gz"}[data.kind])
        ts.save(path, data)
        command = ["restore", path, "-o", path.with_name(f"out-{path.name}"), "--method", method, flag]
        with Meter() as meter:
            subprocess.run([sys.executable, "-m", "tensorstudio", *command], check=True, capture_output=True)
    return meter


def run_sizes(only: str) -> None:
    print_header("Data", "Method", "Job", "API, s", "Command, s", "Ten times the size, s", "MB", "Forecast")
    for name, (sample, part, padding) in _INPUTS.items():
        whole = ts.sample(sample)
        usual = whole.with_values(whole.values[part])
        if name == "series":
            usual = ts.Dataset(usual.values[..., None] * np.linspace(1, 0.3, 10, dtype=np.float32), "volume")
        large = usual.with_values(np.pad(usual.values, padding, "symmetric"))
        for method in METHODS:
            for job, (step, flag) in _JOBS.items():
                if only not in f"{name} {method} {job}":
                    continue
                try:
                    _by_api(usual.with_values(usual.values[:16, :16, :16]), step, method)
                except ts.InputError:
                    continue  # Not a job of this method.
                meters = (
                    _by_api(usual, step, method),
                    _by_command(usual, flag, method),
                    _by_api(large, step, method),
                )
                times = (f"{meter.seconds:.2f}" for meter in meters)
                print_row(
                    name,
                    f"`{method}`",
                    job,
                    *times,
                    f"{meters[-1].megabytes:.0f}",
                    f"{meters[-1].forecast:.0f}",
                )
