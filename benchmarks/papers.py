"""The experiments of Gui's thesis and of Tao and Zhao's slides, and the recovery of planted ranks."""

from time import process_time

import numpy as np

import tensorstudio as ts
from benchmarks import damage
from benchmarks.corpus import centre
from benchmarks.measure import print_header, print_row, psnr
from tensorstudio.data.synthetic import synthetic


def _scores(name, inputs, spoil, sigma):
    """Return the mean PSNR, RRSE and CPU seconds of a method, or of "METHOD, published"."""
    method, _, variant = name.partition(", ")
    rows = []
    for seed, clean in enumerate(inputs):
        values, observed = spoil(clean.values.astype(float), np.random.default_rng([seed, 99]))
        settings, start = {variant: True} if variant else {}, process_time()
        result = ts.restore(
            ts.Dataset(values * observed, clean.kind), observed, method, denoise=bool(sigma), **settings
        )
        error = np.linalg.norm(result.values.clip(0, 1) - clean.values) / np.linalg.norm(clean.values)
        rows.append((psnr(clean.values, result.values), error, process_time() - start))
    return np.mean(rows, 0)


def _table(title, methods, rows, only):
    if only not in title:
        return
    print_header(title, *(f"`{method}`" for method in methods))
    for name, *case in rows:
        print_row(name, *("{:.2f} dB, {:.3f}, {:.1f} s".format(*_scores(each, *case)) for each in methods))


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
    print_header("Planted ranks", "Shape, ranks", "SNR", "Missing", "Default", "Published")
    for row in rows:
        _, method, shape, ranks, _, snr, missing = row
        cells = []
        for published in (False, True):
            errors, sigmas = np.transpose([_planted(*row, seed, published) for seed in range(10)])
            cells.append(
                f"{sum(errors == 0)} of 10; {errors.mean():.2f}; {sigmas.min():.2f} to {sigmas.max():.2f}"
            )
        print_row(f"`{method}`", f"{shape}, {ranks}", f"{snr} dB", f"{missing:.0%}", *cells)


def run_papers(corpus, only="") -> None:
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
        only,
    )
    _table(
        "Completion",
        ("btc", "btc, published", "halrtc"),
        [
            (f"{name}, {missing:.0%} missing, noise {sigma}", inputs, damage.noise(sigma, missing), sigma)
            # The published model takes minutes on the clip, so that has fewer rows.
            for name, inputs, sigmas, shares in (
                ("MRI", block, (0, 0.03), (0.2, 0.3, 0.4, 0.5)),
                ("video", corpus.clip, (0,), (0.2, 0.3, 0.4)),
            )
            for sigma in sigmas
            for missing in shares
        ],
        only,
    )
    rows = [
        (f"pictures, {share:.0%} missing", corpus.colour, damage.entries(share), 0)
        for share in (0.5, 0.7, 0.9)
    ]
    _table("Inpainting", ("btrd", "btrd, published", "halrtc"), rows, only)
    _table("CP inpainting", ("bcpf", "bcpf, published"), rows, only)
    if only in "Planted ranks":
        _recovery()
