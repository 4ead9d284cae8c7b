"""Held-out error on TensorLy's four real tensors, beside its masked CP at the rank that validates best."""

from time import process_time

import numpy as np

import tensorstudio as ts
from benchmarks.measure import print_header, print_row

RANKS = 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64
HELD_OUT = 0.2


def real_tensors() -> dict[str, np.ndarray]:
    """Return each tensor with NaN in its own gaps. Indian Pines is thinned to every third pixel and band."""
    from tensorly import datasets

    kinetic = datasets.load_kinetic()
    return {
        "Kinetic": np.where(kinetic.missing_values_position, np.nan, kinetic.tensor),
        "IL2": datasets.load_IL2data().tensor,
        "COVID": datasets.load_covid19_serology().tensor,
        "Indian Pines": datasets.load_indian_pines().tensor[::3, ::3, ::3],
    }


def rrse(estimate, truth, where) -> float:
    return np.linalg.norm((estimate - truth)[where]) / np.linalg.norm(truth[where])


def masked_cp(values, known, rank):
    import tensorly
    from tensorly.decomposition import parafac

    start = np.where(known, values, values[known].mean())
    return tensorly.cp_to_tensor(parafac(start, rank, 200, "random", mask=known, tol=1e-7, random_state=0))


def validated_cp(values, known, rng):
    """Raise the rank until two in a row do no better on a tenth of the known values, then fit the best."""
    checked, errors = known & (rng.random(known.shape) < 0.1), {}
    for rank in RANKS:
        errors[rank] = rrse(masked_cp(values, known & ~checked, rank), values, checked)
        if (best := min(errors, key=errors.get)) not in list(errors)[-2:]:
            break
    return masked_cp(values, known, best), f"rank {best}"


def fitted(values, known, method, **settings):
    result = ts.restore(ts.Dataset(np.where(known, values, 0)), known, method, **settings)
    ranks = "×".join(map(str, result.ranks))
    return result.values, f"rank {ranks}{'' if result.converged else ', not converged'}"


def run_tensors(only="") -> None:
    methods = {
        "TensorLy's CP": lambda *given: validated_cp(*given, np.random.default_rng(1)),
        "`bcpf`": lambda *given: fitted(*given, "bcpf"),
        "`bcpf`, published": lambda *given: fitted(*given, "bcpf", published=True),
        "`btc`": lambda *given: fitted(*given, "btc"),
        "`btrd`": lambda *given: fitted(*given, "btrd"),
    }
    print_header("RRSE, CPU time", *methods)
    for name, values in real_tensors().items():
        if only not in name:
            continue
        held = np.isfinite(values) & (np.random.default_rng(0).random(values.shape) < HELD_OUT)
        cells = []
        for method in methods.values():
            start = process_time()
            estimate, about = method(values, np.isfinite(values) & ~held)
            cells.append(f"{rrse(estimate, values, held):.4f}, {process_time() - start:.1f} s ({about})")
        print_row(name, *cells)
