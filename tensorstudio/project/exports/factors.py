"""A model's factors and cores as NPZ or MAT, laid out as TensorLy takes them."""

from typing import Any

import numpy as np

from tensorstudio.data.dataset import wrong
from tensorstudio.data.result import Factorization, Result
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path, replacing, suffix_of

FACTOR_FORMATS = ("npz", "mat")


def factor_format(path: PathLike) -> str:
    form = suffix_of(as_path(path))[1:]
    if form not in FACTOR_FORMATS:
        raise InputError(f"{path} cannot hold factors: give a name that ends in .npz or .mat.")
    return form


def save_factors(path: PathLike, result: Result, overwrite: bool = False) -> None:
    """Write the factors of `result`. docs/comparing.md lists the variables."""
    form = factor_format(path)
    if not isinstance(result, Result):
        raise wrong("result", result, "what restore returns")
    if not result.factorizations:
        raise InputError(f"This run of {result.method} has no factors to export. Run bcpf, btc or btrd.")
    variables: dict[str, Any] = {"blocks": len(result.factorizations)}
    for number, each in enumerate(result.factorizations):
        prefix = f"block{number}_" if len(result.factorizations) > 1 else ""
        variables |= {prefix + name: value for name, value in _variables(each).items()}
    with replacing(path, overwrite) as draft, draft.open("wb") as file:
        if form == "npz":
            np.savez(file, **variables)
        else:
            from scipy.io import savemat

            savemat(file, variables)


def _variables(fit: Factorization) -> dict[str, Any]:
    variables: dict[str, Any] = {f"factor_{mode}": factor for mode, factor in enumerate(fit.factors)}
    if fit.core is not None:
        variables["core"] = fit.core
    if fit.model == "cp":
        variables["weights"] = np.ones(fit.factors[0].shape[1])
    return variables | {
        "model": fit.model,
        "offset": float(fit.offset),
        "start": fit.start,
        "shape": fit.shape,
    }
