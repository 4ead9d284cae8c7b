"""The methods. The API, the command and the window all learn of them here."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tensorstudio.data.dataset import Kind
from tensorstudio.errors import InputError
from tensorstudio.methods.solver import Solver


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    location: str  # "module:class" within this package; imported on first use, so the window opens at once.
    suits: str

    @property
    def family(self) -> str:
        return self.location.partition(".")[0]

    @property
    def solver(self) -> type[Solver[Any]]:
        module, name = self.location.split(":")
        return getattr(import_module(f"{__package__}.{module}"), name)


METHODS = {
    row[0]: Method(*row)
    for row in [
        ("bcpf", "BCPF", "models.bcpf:BCPF", "CP: a sum of simple layers"),
        ("btc", "BTC", "models.btc:BTC", "Tucker: whole scans and clips"),
        ("btrd", "BTRD", "models.btrd:BTRD", "Tensor ring: many axes"),
        ("nonlocal", "Non-local", "patchwise.non_local:NonLocal", "Similar patches: real repairs"),
        ("nonlocal-bcpf", "Non-local BCPF", "patchwise.bcpf:NonLocalBCPF", "Noise only: CP per group"),
        ("halrtc", "HaLRTC", "baselines.halrtc:HaLRTC", "Gaps only: low-rank baseline"),
        ("nonlocal-hosvd", "Non-local HOSVD", "baselines.hosvd:NonLocalHOSVD", "Noise only: baseline"),
        ("biharmonic", "Biharmonic", "baselines.biharmonic:Biharmonic", "Gaps only: smooth interpolation"),
    ]
}


def find_method(name: str, kind: Kind) -> Method:
    """Look a method up; "auto" is the best one for this kind of data."""
    name = str(name)
    if name == "auto":
        name = "btc" if kind == "tensor" else "nonlocal"
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose auto, {', '.join(METHODS)}.")
    return METHODS[name]
