"""Whether `compare` is faster with its workers, and what they do to each run's own time."""

from time import perf_counter

import numpy as np

import tensorstudio as ts
from benchmarks.measure import print_header, print_row


def run_comparing():
    pictures = {name: np.uint8(ts.sample(name).values[:128, :128]) for name in ("astronaut", "coffee", "cat")}
    print_header("Methods", "jobs", "Cores a run", "Wall (s)", "Sum of the runs (s)")
    for methods in (["bcpf", "btc", "btrd", "halrtc"], ["nonlocal", "biharmonic"]):
        for jobs in (1, 2, None):
            begun = perf_counter()
            runs = ts.compare(pictures, methods, missing=[0.5, 0.8], seeds=2, kind="image", jobs=jobs)
            times = perf_counter() - begun, sum(row["seconds"] for row in runs)
            print_row(", ".join(methods), jobs or "default", runs[0]["cores"], *(f"{t:.1f}" for t in times))
