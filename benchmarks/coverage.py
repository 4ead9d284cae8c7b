"""Whether the 95% intervals hold 95% of the missing values, and whether the map follows the error."""

import numpy as np
from scipy.stats import spearmanr

import tensorstudio as ts
from benchmarks import damage
from benchmarks.measure import print_header, print_row
from tensorstudio.data.synthetic import synthetic

_PLANTED = {
    "bcpf": ("cp", (4,)),
    "btc": ("tucker", (3, 4, 5)),
    "btrd": ("ring", (3, 3, 3)),
    "nonlocal": ("cp", (4,)),
}


def _check(values, kind, observed, method):
    result = ts.restore(ts.Dataset(values, kind), observed, method)
    error, std = np.abs(result.values - values)[~observed], result.std[~observed]
    return np.mean(error <= 1.96 * std), spearmanr(std, error).statistic


def run_coverage(corpus) -> None:
    print_header("Method", "Synthetic: covered", "Photographs: covered", "Photographs: rank correlation")
    for method, (model, ranks) in _PLANTED.items():
        rng, planted = np.random.default_rng(99), []
        for seed in range(3):
            clean = synthetic(model, (30, 30, 30), ranks, seed).values
            values, observed = damage.noise(0.1 * clean.std(), 0.5)(clean, rng)
            planted.append(_check(values, "volume" if method == "nonlocal" else "tensor", observed, method))
        photos = [
            _check(p.values, "image", damage.pixels(0.7)(p.values, rng)[1], method) for p in corpus.colour
        ]
        spans = [f"{min(found)[0]:.1%} to {max(found)[0]:.1%}" for found in (planted, photos)]
        print_row(f"`{method}`", *spans, f"{np.mean(photos, 0)[1]:.2f}")
