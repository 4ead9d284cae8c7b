"""Each method beside its peers, on the same damage, in one process."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import tensorstudio as ts
from benchmarks import damage, peers
from benchmarks.measure import Meter, print_header, print_row, psnr


@dataclass(frozen=True)
class Case:
    name: str
    inputs: str  # An attribute of the corpus.
    damage: Callable
    methods: tuple[str, ...]
    peers: tuple[str, ...]  # Gains are over the first, and speed is relative to the last.
    sigma: float = 0


def _noisy(inputs, sigma, title, methods, *peers):
    return Case(f"{inputs}, noise {title}", inputs, damage.noise(sigma), methods, peers, sigma)


MODELS, BEST = ("bcpf", "btc", "btrd"), ("nonlocal",)
CASES = [
    Case(
        "colour, 70% of entries",
        "colour",
        damage.entries(0.7),
        (*MODELS, *BEST, "halrtc"),
        ("biharmonic", "tensorly_cp"),
    ),
    Case("colour, 70% of pixels", "colour", damage.pixels(0.7), BEST, ("fsr",)),
    Case("colour, strokes", "colour", damage.strokes, BEST, ("fsr",)),
    Case("colour, whole rows", "colour", damage.row_bands, BEST, ("fsr",)),
    Case("colour, camera noise", "colour", damage.camera_noise, BEST, ("unchanged",)),
    _noisy("colour", 25 / 255, "25/255", (*BEST, "nonlocal-bcpf", "nonlocal-hosvd"), "bm3d"),
    _noisy("colour", 25 / 255, "25/255 (models)", MODELS, "best_blur"),
    _noisy("colour", 50 / 255, "50/255", BEST, "bm3d"),
    _noisy("grey", 25 / 255, "25/255", BEST, "bm3d"),
    _noisy("cube", 0.05, "0.05", BEST, "bm4d"),
    Case("cube, 80% of entries", "cube", damage.entries(0.8), (*BEST, "btc"), ("biharmonic",)),
    _noisy("clip", 25 / 255, "25/255", BEST, "bm4d"),
    Case("clip, 70% of pixels", "clip", damage.pixels(0.7), BEST, ("biharmonic",)),
]
RANGE = [
    _noisy("colour", 5 / 255, "5/255", BEST, "bm3d"),
    _noisy("colour", 75 / 255, "75/255", BEST, "bm3d"),
    Case("colour, 30% of pixels", "colour", damage.pixels(0.3), BEST, ("fsr",)),
    Case("colour, 90% of pixels", "colour", damage.pixels(0.9), BEST, ("fsr",)),
]


@dataclass(frozen=True)
class Outcome:
    psnr: float
    rrse: float
    seconds: float
    megabytes: float
    sigma: float | None


def attempt(case: Case, who: str, clean: ts.Dataset, seed: int) -> Outcome:
    values, observed = case.damage(clean.values.astype(float), np.random.default_rng([seed, 99]))
    values, found = values * observed, None
    with Meter() as meter:
        if who in case.peers:
            peer = peers.best_blur(clean.values) if who == "best_blur" else getattr(peers, who)
            estimate = peer(values, observed, case.sigma)
        else:
            denoise = bool(case.sigma or observed.all())
            result = ts.restore(ts.Dataset(values, clean.kind), observed, who, denoise=denoise)
            estimate, found = result.values, result.noise_sigma
    if not (case.sigma or observed.all()):
        estimate = np.where(observed, values, estimate)
    rrse = np.linalg.norm(estimate.clip(0, 1) - clean.values) / np.linalg.norm(clean.values)
    return Outcome(psnr(clean.values, estimate), rrse, meter.seconds, meter.megabytes, found)


def average(case: Case, who: str, inputs: list[ts.Dataset]) -> Outcome:
    """Return the mean over the inputs, after a warm-up on a corner of the first."""
    corner = (slice(96),) * 2 if inputs[0].kind == "image" else (slice(12), slice(20), slice(20))
    attempt(case, who, inputs[0].with_values(inputs[0].values[corner]), 0)
    runs = [attempt(case, who, clean, seed) for seed, clean in enumerate(inputs)]
    means = np.mean([(run.psnr, run.rrse, run.seconds, run.sigma or np.nan) for run in runs], 0)
    return Outcome(*means[:3], max(run.megabytes for run in runs), None if np.isnan(means[3]) else means[3])


def run_cases(cases: list[Case], corpus, with_peers: bool = True) -> None:
    print_header("Case", "Method", "PSNR, dB", "Gain", "Seconds", "Speed", "MB", "σ found / true")
    for case in cases:
        theirs = []
        for who in case.peers * with_peers + case.methods:
            got = average(case, who, getattr(corpus, case.inputs))
            gain = speed = ratio = ""
            if who in case.peers:
                theirs.append(got)
            elif theirs:
                gain = f"{got.psnr - theirs[0].psnr:+.2f}"
                speed = (
                    ""
                    if case.peers[-1] in ("unchanged", "best_blur")
                    else f"{theirs[-1].seconds / got.seconds:.1f}×"
                )
            if case.sigma and got.sigma:
                ratio = f"{got.sigma / case.sigma:.2f}"
            name = f"peer: {who}" if who in case.peers else f"`{who}`"
            print_row(
                case.name,
                name,
                f"{got.psnr:.2f}",
                gain,
                f"{got.seconds:.2f}",
                speed,
                f"{got.megabytes:.0f}",
                ratio,
            )
