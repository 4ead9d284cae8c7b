"""The methods. The API, the command and the window all learn of them here."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Flag, auto
from pkgutil import resolve_name
from typing import Any

from tensorstudio.data.dataset import Kind
from tensorstudio.errors import InputError
from tensorstudio.methods.solver import Solver


class Ability(Flag):
    """What a method can do."""

    FILL = auto()
    DENOISE = auto()
    ITERATE = auto()  # Its reports count iterations over the same data, and not tiles.
    STD = auto()  # It has a probabilistic model, and so a predictive variance. A baseline has none.
    FACTORS = auto()  # It is a tensor model: it has factors, and can be stepped by single updates.
    GROUPS = auto()  # It fits groups of similar patches, with compiled kernels.
    MOTION = auto()  # It fills a clip's holes from distant frames, so a long video's chunks must help it.


@dataclass(frozen=True)
class Method:
    """A row of the table of methods.

    Attributes
    ----------
    name : str
        What `restore` and the command call it.
    title : str
        What the window and the tables call it.
    location : str or type
        Its `Solver`. As "module:class" it is imported on first use, so that the window opens at once.
    suits : str
        A few words on what it is for.
    abilities : Ability
        What it can do.
    reports : tuple of str
        The fields of `Report` that it fills in and that are plotted.
    """

    name: str
    title: str
    location: str | type[Solver[Any]]
    suits: str
    abilities: Ability
    reports: tuple[str, ...] = ()

    def can(self, ability: Ability) -> bool:
        """Return True if the method has this ability, or all of several."""
        return ability in self.abilities

    @property
    def solver(self) -> type[Solver[Any]]:
        """The class that does the work."""
        return resolve_name(self.location) if isinstance(self.location, str) else self.location

    @property
    def is_outside(self) -> bool:
        """True for a user's own function, whose name says where it is: "file.py:name" or "module:name"."""
        return ":" in self.name

    @property
    def short_name(self) -> str:
        """The name, without the file or module of a user's function."""
        return self.title if self.is_outside else self.name

    def variant(self, settings: Mapping[str, Any]) -> str:
        """Return which variant of a tensor model these settings run; empty for another method."""
        if not self.can(Ability.FACTORS):
            return ""
        return "published" if settings.get("published") else "improved"

    def caption(self, settings: Mapping[str, Any]) -> str:
        """Return the title with any variant, as tables and captions give it: "BCPF (published)"."""
        return f"{self.title} ({variant})" if (variant := self.variant(settings)) else self.title


def model_row(name: str, title: str, location: str, suits: str) -> Method:
    """Return the row of a Bayesian tensor model. They all do and report the same things."""
    abilities = Ability.FILL | Ability.DENOISE | Ability.ITERATE | Ability.STD | Ability.FACTORS
    reports = "lower_bound", "precisions", "noise_precision", "starting_ranks", "strengths"
    return Method(name, title, location, suits, abilities, reports)


_ROWS = [
    model_row("bcpf", "BCPF", "tensorstudio.models.cp:BCPF", "CP: a sum of simple layers"),
    model_row("btc", "BTC", "tensorstudio.models.tucker:BTC", "Tucker: tensors, scans and clips"),
    model_row("btrd", "BTRD", "tensorstudio.models.ring:BTRD", "Tensor ring: many axes"),
    Method(
        "nonlocal",
        "Non-local",
        "tensorstudio.patches.non_local:NonLocal",
        "Similar patches: real repairs",
        Ability.FILL | Ability.DENOISE | Ability.STD | Ability.GROUPS | Ability.MOTION,
        ("evidence", "group_ranks"),
    ),
    Method(
        "nonlocal-bcpf",
        "Non-local BCPF",
        "tensorstudio.patches.denoise.bcpf:NonLocalBCPF",
        "Noise only: CP per group",
        Ability.DENOISE | Ability.STD | Ability.GROUPS,
        ("evidence", "group_ranks"),
    ),
    Method(
        "halrtc",
        "HaLRTC",
        "tensorstudio.baselines.halrtc:HaLRTC",
        "Gaps only: low-rank baseline",
        Ability.FILL | Ability.ITERATE,
        ("change",),
    ),
    Method(
        "nonlocal-hosvd",
        "Non-local HOSVD",
        "tensorstudio.baselines.hosvd:NonLocalHOSVD",
        "Noise only: baseline",
        Ability.DENOISE | Ability.GROUPS,
        ("group_ranks",),
    ),
    Method(
        "biharmonic",
        "Biharmonic",
        "tensorstudio.baselines.biharmonic:Biharmonic",
        "Gaps only: smooth interpolation",
        Ability.FILL,
    ),
]
METHODS = {row.name: row for row in _ROWS}
LOADED: dict[str, Method] = {}  # The user's own functions that have been asked for, by name.


def find_method(name: str, kind: Kind) -> Method:
    """Look a method up; "auto" is the best one for this kind of data.

    No code of a user's is imported. A function that is not loaded has a row that only names it.
    """
    name = str(name)
    if ":" in name:
        absent = Method(name, name.rpartition(":")[2], Solver, "Outside code: not loaded", Ability(0))
        return LOADED.get(name, absent)
    if name == "auto":
        name = "btc" if kind == "tensor" else "nonlocal"
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose auto, {', '.join(METHODS)}.")
    return METHODS[name]
