"""The predictive standard deviation."""

from typing import Any

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.methods.solver import Solver


def predictive_std(solver: Solver[Any]) -> Array | None:
    variance = solver.variance()
    return None if variance is None else np.sqrt(variance)
