"""What a method implements."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import ClassVar, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from tensorstudio.data.dataset import Array, Mask, Region
from tensorstudio.data.noise_found import NoiseFound
from tensorstudio.data.result import Factorization, Group, Report
from tensorstudio.methods.problem import Problem
from tensorstudio.settings import Settings

S = TypeVar("S", bound=Settings)
Steps = Generator[Report | None, None, None]


@dataclass
class Watch:
    """What the onlooker wants. Another thread may change it at any time; the result never depends on it."""

    focus: Region | None = None  # The part on screen, to be done first.
    updates: bool = False  # Report every single update, with the bound after it.


@dataclass(frozen=True)
class Cost:
    """A rough forecast of a run on two cores."""

    seconds: float
    bytes: float


class Posterior(Protocol):
    """What a run has learned of its own uncertainty, as plain values that hold no solver."""

    def variance(self, problem: Problem) -> Array:
        """Return the predictive variance, noise included, before calibration."""


@runtime_checkable
class ModelPosterior(Protocol):
    """A tensor model's posterior, which is also a distribution of the noise-free values."""

    def variance(self, problem: Problem, noise: bool = True) -> Array:
        """Return the predictive variance or, without `noise`, Var(x)."""

    def draw(self, mean: Array, rng: np.random.Generator) -> Array:
        """Return a noise-free sample, given the estimate."""


@runtime_checkable
class CheckedPosterior(Protocol):
    """A posterior whose variance is in part not to be calibrated."""

    def checked(self) -> Mask | None:
        """Mark the gaps whose variance needs no calibration, in a shape that broadcasts to the data's."""


class Solver(ABC, Generic[S]):
    """One run of one method. Making it is quick, and refuses with InputError what the method cannot do."""

    settings_type: ClassVar[type[Settings]] = Settings

    def __init__(self, problem: Problem, settings: S, watch: Watch) -> None:
        self.problem, self.settings, self.watch = problem, settings, watch
        self.noise_sigma: float | None = None
        self.noise_found: NoiseFound | None = None  # If the method knows more of it than that one number.
        self.ranks: tuple[int, ...] = ()
        self.textured = 0  # How many values hold texture that was made up.
        self.limited: tuple[int, ...] = ()  # The index of each rank that is a limit, and not an estimate.
        self.converged: bool | None = True  # False if it ends at a limit, still improving; None if unknown.
        self.iterations: int | None = None  # That limit, if the setting `max_iterations` can raise it.
        self.outliers: Mask | None = None  # The known values that it took for gross errors, if any.

    @abstractmethod
    def cost(self) -> Cost:
        """Forecast the run."""

    @abstractmethod
    def steps(self) -> Steps:
        """Do the work, yielding at least every 0.3 s so that it can be stopped: None if there is no news."""

    @abstractmethod
    def estimate(self) -> Array:
        """Return the finite estimate so far, at any yield or before the first. It may be a live buffer."""

    @property
    def ignores_focus(self) -> bool:
        """True if it takes the data's pieces in a fixed order, so that the part on screen may come late."""
        return False

    def extend(self, settings: S) -> bool:
        """Get ready for `steps` to go on from where they ended, with a higher limit. False if they cannot."""
        return False

    def mean(self) -> Array:
        """Return the estimate without any texture that was made up."""
        return self.estimate()

    def posterior(self) -> Posterior | None:
        """Return what the variance follows from, if the method has one. This must be cheap."""
        return None

    def factorizations(self) -> tuple[Factorization, ...]:
        """Return the fit of every block begun so far, the current one last. Cheap enough for every report."""
        return ()

    def group_at(self, index: tuple[int, ...]) -> Group | None:
        """Return the group of patches whose reference covers `index`, which has no colour axis."""
        return None

    def local_maps(self) -> dict[str, Array]:
        """Return named maps, without the colour axis, of what a patch method found place by place."""
        return {}
