"""A comparison's folder. Each run has its own record, so a kill loses only the runs under way."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tensorstudio.comparing.cases import Case
from tensorstudio.comparing.measures import as_record
from tensorstudio.comparing.tables import Row
from tensorstudio.data.dataset import Array
from tensorstudio.errors import InputError
from tensorstudio.files import replacing

_RECORDS = "runs/" + "[0-9a-f]" * 16 + ".json"
_NAMES = "runs/names"  # JSON: what the tables call each run's method, in their order.
_REPORTS = (
    r"results\.csv|(summary(-by-file)?|table|differences)\.(csv|md|tex)|(figure|pictures-\d+)\.(png|pdf)"
)


class Ledger:
    """The records of a comparison's runs.

    It may gain cases. It drops the runs of a method that has been edited, and others only with `overwrite`.
    """

    def __init__(self, folder: Path, cases: Sequence[Case], overwrite: bool = False) -> None:
        self.folder, self.cases = folder, cases
        origins = {case.assignment.specimen.origin for case in cases}
        inputs = {origin.resolve() for origin in origins if isinstance(origin, Path)}
        if taken := [path for path in self.reports() if path.resolve() in inputs]:
            raise InputError(f"The comparison would replace its input {taken[0]}. Choose another folder.")
        records = _stored(folder)
        if not overwrite and not any(folder.glob(_RECORDS)) and (others := self.reports()):
            raise InputError(
                f"{others[0]} is not from this comparison. Choose another folder, or --overwrite."
            )
        wanted = {case.key: case.entrant.name for case in cases}
        self._outcomes = {key: each["outcome"] for key, each in records.items() if key in wanted}
        stale = {key: each for key, each in records.items() if key not in wanted}
        codes = {case.code for case in cases}
        vacant = {_slot(case.identity) for case in cases if case.key not in records}
        for old, outcome in (each.values() for each in stale.values()):
            edited = old.get("code") and old["code"] not in codes and _slot(old) in vacant
            if not ("error" in outcome or edited or overwrite):
                raise InputError(
                    f"{folder} holds a different comparison: {_difference(old, cases)}. "
                    "Choose another folder, or add --overwrite to drop the runs that do not belong."
                )
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        for key in stale:
            for path in [*folder.glob(f"factors/*_{key}.*"), *folder.glob(f"runs/{key}.*")]:
                path.unlink()
        if stale or overwrite:
            for path in self.reports():
                path.unlink()
        with replacing(folder / _NAMES, True) as draft:
            draft.write_text(json.dumps(wanted, indent=1))

    def reports(self) -> list[Path]:
        """Return the tables and figures in the folder."""
        return [path for path in sorted(self.folder.glob("*")) if re.fullmatch(_REPORTS, path.name)]

    def outcome(self, case: Case) -> Mapping[str, Any] | None:
        """Return a case's measures, or its "error", or None if it was never tried."""
        return self._outcomes.get(case.key)

    def record(self, case: Case, outcome: Mapping[str, Any]) -> None:
        """Write a case's outcome to disk."""
        with replacing(self.folder / "runs" / f"{case.key}.json", True) as draft:
            draft.write_text(json.dumps({"case": case.identity, "outcome": outcome}, indent=1, default=float))
        self._outcomes[case.key] = outcome

    def row(self, case: Case) -> Row:
        """Return the record of a case that has been tried, as users get it."""
        entrant = case.entrant
        about = {"variant": (entrant.method and entrant.method.variant(entrant.settings)) or ""}
        about |= {"run": case.key, "name": entrant.name, "kind": case.assignment.specimen.kind}
        return as_record({**case.identity, **about, **self._outcomes[case.key]})

    def rows(self) -> list[Row]:
        """Return the record of each case that has been tried."""
        return [self.row(case) for case in self.cases if self.outcome(case)]

    def keep_previews(self, case: Case, previews: Array) -> None:
        """Write a case's pictures to disk."""
        with replacing(self.folder / "runs" / f"{case.key}.npy", True) as draft, draft.open("wb") as file:
            np.save(file, previews)

    def factors_path(self, case: Case, form: str) -> Path:
        """Return where a case's factors go. `form` is "npz" or "mat"."""
        return self.folder / "factors" / f"{case.assignment.stem(case.entrant.short_name)}_{case.key}.{form}"


def stored_rows(folder: Path) -> list[Row]:
    """Return the records in a folder of any release, as users get them."""
    records = _stored(folder)
    names = _read(folder / _NAMES)

    def place(key: str) -> list[str]:
        return [
            str(records[key]["case"].get(name)) for name in ("file", "missing", "noise", "seed", "method")
        ]

    order = dict.fromkeys([*(key for key in names if key in records), *sorted(records, key=place)])
    return [
        as_record({**records[key]["case"], **records[key]["outcome"], "run": key, "name": names.get(key)})
        for key in order
    ]


def stored_previews(folder: Path, run: str) -> Array | None:
    """Return a run's pictures, or None if they cannot be read."""
    try:
        return np.load(folder / "runs" / f"{run}.npy")
    except (OSError, ValueError, EOFError):
        return None


def _stored(folder: Path) -> dict[str, dict[str, Any]]:
    """Return each run's case and outcome. One that a power cut spoilt is left out, and so made again."""
    records = {path.stem: _read(path) for path in sorted(folder.glob(_RECORDS))}
    return {
        key: {part: each[part] for part in ("case", "outcome")}
        for key, each in records.items()
        if isinstance(each.get("case"), dict) and isinstance(each.get("outcome"), dict)
    }


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _slot(identity: Mapping[str, Any]) -> str:
    """Return what stays the same of a run when its method is edited, defaults and all."""
    return json.dumps({name: value for name, value in identity.items() if name not in ("code", "settings")})


def _difference(old: Mapping[str, Any], cases: Sequence[Case]) -> str:
    def differences(case: Case) -> list[str]:
        return [name for name, value in case.identity.items() if old.get(name, "") != value]

    same_file = [case for case in cases if case.assignment.specimen.label == old.get("file")]
    if not same_file:
        return f"it has runs on {old.get('file')}, which is not among these files"
    names = min(map(differences, same_file), key=len)
    if "version" in names or "build" in names:
        other = "" if "version" in names else "another build of "
        return f"its runs are from {other}Tensor Studio {old.get('version')}, whose numbers may differ"
    if names[0] == "data":
        return f"{old['file']} has changed since its runs were made, or is now read differently"
    return f"it has runs with {names[0].replace('_', ' ')} {old.get(names[0])!r}, which are not asked for now"
