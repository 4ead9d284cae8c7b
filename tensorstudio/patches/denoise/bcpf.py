"""`nonlocal-bcpf` (Gui, chapter 2): BCPF infers the rank and the noise of each group of similar patches."""

from dataclasses import dataclass

from tensorstudio.data.dataset import Array
from tensorstudio.models.group_cp import GroupCP
from tensorstudio.numerics.threads import checkpoint
from tensorstudio.patches.denoise.group_tensors import Fitted, GroupSettings, GroupTensors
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
    infers_noise = True

    @staticmethod
    def fit(settings: GroupBCPFSettings, seed: int, tensors: Array, members: Array) -> Fitted:
        from tensorstudio.numerics import algebra

        model = GroupCP(tensors, members, settings.max_rank, seed, algebra)
        for _ in range(settings.sweeps):
            checkpoint()
            model.sweep()
        return model.mean(), model.ranks(), model.noise_precision**-0.5, model.lower_bound() / model.values
