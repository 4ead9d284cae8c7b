"""A comparison's folder. Each run has its own record, so a kill loses only the run under way."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tensorstudio.comparing.tables import method_text, settings_text
from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.files import as_path, replacing
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.work import Recipe

_RECORDS = "[0-9a-f]" * 16 + ".json"


@dataclass(frozen=True)
class Case:
    """One run of a comparison."""

    path: str
    file: str  # As the tables name it.
    data: str  # A digest of the values; empty if they cannot be read.
    damage: DamagePlan
    recipe: Recipe
    denoise: bool | None
    version: str

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that the numbers depend on, as it is stored. It has no path, so that a folder can move."""
        recipe = self.recipe
        return {
            "file": self.file,
            "data": self.data,
            "method": recipe.method,
            **{name: value for name, value in asdict(self.damage).items() if value is not None},
            "seed": recipe.seed,
            "settings": settings_text(dict(sorted(recipe.settings.items()))),
            "denoise": self.denoise,
            "version": self.version,
        }

    @cached_property
    def key(self) -> str:
        """A digest of `identity`, which names the run's files."""
        return hashlib.sha256(json.dumps(self.identity).encode()).hexdigest()[:16]

    @property
    def method(self) -> str:
        """The method's name, with any settings."""
        return method_text(self.recipe.method, self.identity["settings"])

    @property
    def title(self) -> str:
        """The case in a line."""
        return f"{self.file}, {self.damage.title}, seed {self.recipe.seed}, {self.method}"


class Ledger:
    """The records of a comparison's runs. It may gain cases, but drops a run only with `overwrite`."""

    def __init__(self, folder: Path, cases: Sequence[Case], overwrite: bool = False) -> None:
        self.folder, self.cases = folder, cases
        self._runs = folder / "runs"
        inputs = {as_path(path).resolve() for path in {case.path for case in cases}}
        if taken := [path for path in self.reports() if path.resolve() in inputs]:
            raise InputError(f"The comparison would replace its input {taken[0]}. Choose another folder.")
        records = {path.stem: each for path in sorted(self._runs.glob(_RECORDS)) if (each := _read(path))}
        if not overwrite and not any(self._runs.glob(_RECORDS)) and (others := self.reports()):
            raise InputError(
                f"{others[0]} is not from this comparison. Choose another folder, or --overwrite."
            )
        wanted = {case.key for case in cases}
        self._outcomes = {key: each["outcome"] for key, each in records.items() if key in wanted}
        stale = {key: each for key, each in records.items() if key not in wanted}
        for record in stale.values():
            if "error" not in record["outcome"] and not overwrite:
                raise InputError(
                    f"{folder} holds a different comparison: {_difference(record['case'], cases)}. "
                    "Choose another folder, or add --overwrite to drop the runs that do not belong."
                )
        self._runs.mkdir(parents=True, exist_ok=True)
        for key in stale:
            for path in [*folder.glob(f"factors/*_{key}.*"), *self._runs.glob(f"{key}.*")]:
                path.unlink()
        if stale or overwrite:
            for path in self.reports():
                path.unlink()

    def reports(self) -> list[Path]:
        """Return the tables and figures in the folder."""
        names = r"results\.csv|summary(-by-file)?\.(csv|md|tex)|figure\.(png|pdf)|pictures-\d+\.png"
        return [path for path in sorted(self.folder.glob("*")) if re.fullmatch(names, path.name)]

    def outcome(self, case: Case) -> Mapping[str, Any] | None:
        """Return a case's measures, or its "error", or None if it was never tried."""
        return self._outcomes.get(case.key)

    def record(self, case: Case, outcome: Mapping[str, Any]) -> None:
        """Write a case's outcome to disk."""
        with replacing(self._runs / f"{case.key}.json", True) as draft:
            draft.write_text(json.dumps({"case": case.identity, "outcome": outcome}, indent=1, default=float))
        self._outcomes[case.key] = outcome

    def keep_previews(self, case: Case, previews: Array) -> None:
        """Write a case's small pictures to disk."""
        with replacing(self._runs / f"{case.key}.npy", True) as draft, draft.open("wb") as file:
            np.save(file, previews)

    def previews(self, case: Case) -> Array | None:
        """Return a case's small pictures, or None if they cannot be read."""
        try:
            return np.load(self._runs / f"{case.key}.npy")
        except (OSError, ValueError, EOFError):
            return None

    def factors_path(self, case: Case, form: str) -> Path:
        """Return where a case's factors go. `form` is "npz" or "mat"."""
        damage, recipe = case.damage, case.recipe
        file = re.sub(r"[^\w.-]", "_", case.file)[-40:]
        name = f"{file}_{recipe.method}_missing{damage.missing:g}_noise{damage.noise:g}_seed{recipe.seed}"
        return self.folder / "factors" / f"{name}_{case.key}.{form}"


def _read(path: Path) -> dict[str, Any] | None:
    """Return a record, or None if a power cut spoilt it: that run is simply made again."""
    try:
        record = json.loads(path.read_bytes())
        return {"case": dict(record["case"]), "outcome": dict(record["outcome"])}
    except (ValueError, LookupError, TypeError):
        return None


def _difference(old: Mapping[str, Any], cases: Sequence[Case]) -> str:
    def differences(case: Case) -> list[str]:
        return [name for name, value in case.identity.items() if old.get(name) != value]

    same_file = [case for case in cases if case.file == old.get("file")]
    if not same_file:
        return f"it has runs on {old.get('file')}, which is not among these files"
    name = min(map(differences, same_file), key=len)[0]
    if name == "data":
        return f"{old['file']} has changed since its runs were made, or is now read differently"
    return f"it has runs with {name.replace('_', ' ')} {old.get(name)!r}, which this command does not make"
