"""`nonlocal-bcpf` (Gui, chapter 2): BCPF infers the rank and the noise of each group of similar patches."""

from dataclasses import dataclass
from statistics import median

from tensorstudio.data.dataset import Array
from tensorstudio.methods.problem import Problem
from tensorstudio.methods.solver import Watch
from tensorstudio.models.group_cp import GroupCP
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.patches.denoise.group_tensors import GroupSettings, GroupTensors
from tensorstudio.settings import setting


@dataclass(frozen=True, kw_only=True)
class GroupBCPFSettings(GroupSettings):
    """The settings of `nonlocal-bcpf`."""

    max_rank: int = setting(
        int, 16, "Starting rank", "Each group's rank falls from here.", minimum=1, maximum=64
    )
    sweeps: int = setting(int, 12, "Sweeps", "Of the updates, for each group.", minimum=1, maximum=1000)


class NonLocalBCPF(GroupTensors[GroupBCPFSettings]):
    """Fits BCPF to each group. The reported `noise_sigma` is the median of what the groups infer.

    The noise that is measured beforehand only scales the groups, and sets the threshold for grouping.
    """

    settings_type = GroupBCPFSettings
    picture_patch = 4
    seconds_a_value = 4e-6

    def __init__(self, problem: Problem, settings: GroupBCPFSettings, watch: Watch) -> None:
        super().__init__(problem, settings, watch)
        self._sigmas: list[float] = []

    def _take_sigma(self, sigma: float) -> None:
        self._sigmas.append(sigma)
        self.noise_sigma = self.settings.noise_sigma or median(self._sigmas)

    def fit(self, tensors: Array, members: Array) -> tuple[Array, Array, Array, Array]:
        from tensorstudio.numerics import algebra

        model = GroupCP(tensors, members, self.settings.max_rank, self.problem.seed, algebra)
        for _ in range(self.settings.sweeps):
            checkpoint()
            model.sweep()
        return model.mean(), model.ranks(), model.noise_precision**-0.5, model.lower_bound() / model.values
