"""The experiments of Gui's thesis and of Tao and Zhao's slides, and the recovery of planted ranks."""

import numpy as np

import tensorstudio as ts
from benchmarks import damage
from benchmarks.cases import Case, average
from benchmarks.corpus import centre
from benchmarks.measure import print_header, print_row
from tensorstudio.data.synthetic import synthetic


def _table(title, methods, rows):
    print_header(title, *(f"`{method}`: PSNR, RRSE" for method in methods))
    for name, inputs, harm, sigma in rows:
        outcomes = [average(Case(name, "", harm, methods, (), sigma), method, inputs) for method in methods]
        print_row(name, *(f"{got.psnr:.2f} dB, {got.rrse:.3f}" for got in outcomes))


def _planted(model, method, shape, ranks, start, snr, missing, seed, published):
    """Return the mean error of the ranks, and σ found over σ true. The ring's bonds may come back rotated."""
    clean, rng = synthetic(model, shape, ranks, seed).values, np.random.default_rng([seed, 99])
    sigma = clean.std() * 10 ** (-snr / 20)
    values, observed = damage.noise(sigma, missing)(clean, rng)
    result = ts.restore(
        ts.Dataset(values), observed, method, denoise=True, max_rank=start, seed=seed, published=published
    )
    return np.abs(np.subtract(result.ranks, ranks)).mean(), result.noise_sigma / sigma


def _recovery():
    ring = ("ring", "btrd", (10,) * 4, (3,) * 4, 6)
    rows = [
        ("cp", "bcpf", (20,) * 3, (5,), 15, 20, 0.5),
        ("tucker", "btc", (20,) * 3, (3, 4, 5), 10, 20, 0.5),
        *[(*ring, 20, missing) for missing in (0.1, 0.5, 0.7, 0.9)],
        *[(*ring, snr, 0.5) for snr in (10, 0)],
    ]
    print_header("Method", "Shape, ranks", "SNR", "Missing", "Exact", "Mean rank error", "σ found / true")
    for row in rows:
        errors, sigmas = np.transpose([_planted(*row, seed) for seed in range(10)])
        _, method, shape, ranks, _, snr, missing = row
        found = (
            f"{sum(errors == 0)} of 10",
            f"{errors.mean():.2f}",
            f"{sigmas.min():.2f} to {sigmas.max():.2f}",
        )
        print_row(f"`{method}`", f"{shape}, {ranks}", f"{snr} dB", f"{missing:.0%}", *found)


def run_papers(corpus) -> None:
    block = [ts.Dataset(head.values[centre(head, 50, 50, 50)], "volume") for head in corpus.head]
    levels = (0.05, 0.1, 0.15)
    _table(
        "Denoising",
        ("nonlocal-bcpf", "nonlocal-hosvd"),
        [
            (f"{name}, noise {sigma}", inputs, damage.noise(sigma), sigma)
            for name, inputs in (("pictures", corpus.colour), ("MRI", block))
            for sigma in levels
        ],
    )
    _table(
        "Completion",
        ("btc", "halrtc"),
        [
            (f"{name}, {missing:.0%} missing, noise {sigma}", inputs, damage.noise(sigma, missing), sigma)
            for name, inputs in (("MRI", block), ("video", corpus.clip))
            for sigma in (0, 0.03)
            for missing in (0.2, 0.3, 0.4, 0.5)
        ],
    )
    rows = [
        (f"pictures, {share:.0%} missing", corpus.colour, damage.entries(share), 0)
        for share in (0.5, 0.7, 0.9)
    ]
    _table("Inpainting", ("btrd", "halrtc"), rows)
    _recovery()
