"""A model's components as a user reads them."""

from dataclasses import dataclass
from statistics import NormalDist

from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.settings import Setting

_LEVEL = Setting(float, 0.95, "Level", "", minimum=0.01, maximum=0.9999)


@dataclass(frozen=True, eq=False)
class Loadings:
    """A fit's components: of length 1, sorted by the variance that they explain, and mostly positive.

    A Tucker fit, or that of a matrix, can be rotated freely, so it is turned to its principal axes. A ring's
    cores are not unique, and only `explained` says much of them.

    Attributes
    ----------
    factors : tuple of ndarray
        For each mode, (size, rank) with columns of length 1. A ring's cores are (left, size, right), and each
        slice along the right bond has length 1.
    stds : tuple of ndarray
        The posterior standard deviation of each of their entries. Empty for a run saved before version 0.3.
    weights : tuple of ndarray
        For each rank, the size of each component in the data's units. In CP it multiplies the outer product,
        and in a ring it stands on the bond as a diagonal matrix. In Tucker it is the norm of a core's slice.
    explained : tuple of ndarray
        For each rank, each component's share of the data's sum of squares about the fit's offset. What they
        leave of 1 is noise. Overlap is shared out, so one that mostly cancels others has a negative share.
    core : ndarray or None
        Tucker's core for these factors.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(0, 0.01, (4, 50))
    >>> table = np.outer([1, 1, 1, 1], np.linspace(0, 1, 50)) + noise
    >>> loadings = ts.restore(ts.Dataset(table), method="bcpf").loadings
    >>> loadings.factors[0].round(1).ravel().tolist(), loadings.explained[0].round(2).tolist()
    ([0.5, 0.5, 0.5, 0.5], [1.0])
    """

    factors: tuple[Array, ...]
    stds: tuple[Array, ...]
    weights: tuple[Array, ...]
    explained: tuple[Array, ...]
    core: Array | None

    def band(self, mode: int, level: float = 0.95) -> tuple[Array, Array]:
        """Return the low and high ends of the credible band about `factors[mode]`.

        q takes the factors to be independent, so the bands are too narrow where components overlap.

        Raises
        ------
        InputError
            If there is no such mode or level, or the run was saved without its variances.
        """
        Setting(int, 0, "Mode", "", maximum=len(self.factors) - 1).checked("mode", mode)
        if not self.stds:
            raise InputError("This run was saved without its variances. Run it again.")
        reach = NormalDist().inv_cdf((1 + _LEVEL.checked("level", level)) / 2) * self.stds[mode]
        return self.factors[mode] - reach, self.factors[mode] + reach
