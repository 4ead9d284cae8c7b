"""One run of a comparison, and all that its numbers depend on."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import tensorstudio
from tensorstudio.comparing.entrants import Entrant
from tensorstudio.comparing.specimens import Specimen
from tensorstudio.comparing.tables import settings_text
from tensorstudio.project.damage_plan import DamagePlan

_COMPUTING = ("data", "numerics", "methods", "models", "patches", "baselines")


@dataclass(frozen=True)
class Assignment:
    """What every method is given alike: a dataset with one seed's damage."""

    specimen: Specimen
    damage: DamagePlan
    seed: int
    denoise: bool | None

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that the input depends on. It has no path, so that a folder can move."""
        damage = {name: value for name, value in asdict(self.damage).items() if value is not None}
        data = {"file": self.specimen.label, "data": self.specimen.digest}
        return data | damage | {"seed": self.seed, "denoise": self.denoise}

    def stem(self, method: str = "") -> str:
        """Return a name for a file that is about it."""
        name = re.sub(r"[^\w.-]", "_", f"{self.specimen.label[-40:]}{method and '_'}{method}").lstrip(".")
        return f"{name}_missing{self.damage.missing:g}_noise{self.damage.noise:g}_seed{self.seed}"

    @property
    def exported_stem(self) -> str:
        """The name of its exported input. The digest keeps a result from being scored on another input."""
        return f"{self.stem().replace('.', '_')}_{_digest(self.identity)[:8]}"


@dataclass(frozen=True)
class Case:
    """An assignment, and a method to do it."""

    assignment: Assignment
    entrant: Entrant
    code: str  # A digest of a user's function, or of the file with the result; empty for a method of ours.

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that the numbers depend on, as it is stored."""
        return self.assignment.identity | {
            "method": self.entrant.short_name,
            "settings": settings_text(dict(sorted(self.entrant.settings.items()))),
            "code": self.code,
            "version": tensorstudio.__version__,
            "build": build(),
        }

    @cached_property
    def key(self) -> str:
        """A digest of `identity`, which names the run's files."""
        return _digest(self.identity)


@cache
def build() -> str:
    """Return a digest of our own computing code, which may change between releases under one version."""
    root = Path(tensorstudio.__file__).parent
    files = sorted((path for name in _COMPUTING for path in (root / name).rglob("*.py")), key=Path.as_posix)
    return _digest([path.read_text("utf-8") for path in files])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
