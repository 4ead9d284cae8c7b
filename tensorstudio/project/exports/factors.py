"""A model's factors and cores as NPZ or MAT, laid out as TensorLy takes them."""

from typing import Any

import numpy as np

from tensorstudio.data.dataset import wrong
from tensorstudio.data.loadings import Loadings
from tensorstudio.data.result import Factorization, Result
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path, replacing, suffix_of
from tensorstudio.models.factorization import model_of
from tensorstudio.models.loadings import block_loadings

FACTOR_FORMATS = ("npz", "mat")


def factor_format(path: PathLike) -> str:
    """Return the format that a name asks for, or raise InputError."""
    form = suffix_of(as_path(path))[1:]
    if form not in FACTOR_FORMATS:
        raise InputError(f"{path} cannot hold factors: give a name that ends in .npz or .mat.")
    return form


def save_factors(path: PathLike, result: Result, overwrite: bool = False) -> None:
    """Write a model's factors and cores, laid out as TensorLy takes them.

    Parameters
    ----------
    path : str or Path
        A name that ends in .npz or .mat. docs/comparing.md lists the variables.
    result : Result
        A run of a tensor model.
    overwrite : bool
        Whether a file of that name may be replaced.

    Raises
    ------
    InputError
        If the method has no factors, or the file cannot be written.

    Examples
    --------
    >>> result = ts.restore(ts.Dataset(np.outer(np.arange(8.0), np.arange(6.0))), method="bcpf")
    >>> ts.save_factors("factors.npz", result)
    >>> np.load("factors.npz")["factor_0"].shape
    (8, 1)
    """
    form = factor_format(path)
    if not isinstance(result, Result):
        raise wrong("result", result, "what restore returns")
    if not result.factorizations:
        raise InputError(f"This run of {result.method} has no factors to export. Run bcpf, btc or btrd.")
    variables: dict[str, Any] = {"blocks": len(result.factorizations)}
    for number, each in enumerate(result.factorizations):
        prefix = f"block{number}_" if len(result.factorizations) > 1 else ""
        own = _variables(each) | _loading_variables(block_loadings(result, each))
        variables |= {prefix + name: value for name, value in own.items()}
    with replacing(path, overwrite) as draft, draft.open("wb") as file:
        if form == "npz":
            np.savez(file, **variables)
        else:
            from scipy.io import savemat

            savemat(file, variables)


def _loading_variables(loadings: Loadings) -> dict[str, Any]:
    groups = {
        "loading": loadings.factors,
        "loading_std": loadings.stds,
        "weights": loadings.weights,
        "explained": loadings.explained,
    }
    variables = {f"{name}_{at}": each for name, group in groups.items() for at, each in enumerate(group)}
    return variables if loadings.core is None else variables | {"loading_core": loadings.core}


def _variables(fit: Factorization) -> dict[str, Any]:
    variables: dict[str, Any] = {f"factor_{mode}": factor for mode, factor in enumerate(fit.factors)}
    if fit.core is not None:
        variables["core"] = fit.core
    names = [name.replace("factor", "variance") if name != "core" else "core_variance" for name in variables]
    variables |= dict(zip(names, fit.variances, strict=False))
    variables |= {f"covariance_{mode}": each for mode, each in enumerate(fit.covariances)}
    variables |= {f"lambda_{index}": each for index, each in enumerate(fit.precisions)}
    variables |= model_of(fit).tensorly_extras(fit.nodes)
    return variables | {
        "model": fit.model,
        "offset": fit.offset,
        "published": fit.published,
        "start": fit.start,
        "shape": fit.shape,
    }
