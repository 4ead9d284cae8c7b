"""Bringing a project of format 2 up to date, so that its runs can still be repeated."""

from typing import Any

_AS_THEN: dict[str | None, dict[str, Any]] = {
    "image": {"holes": "smooth"},
    "video": {"holes": "smooth", "motion": False},
}


def upgrade_records(project: dict[str, Any], shared: list[Any]) -> None:
    """Give `nonlocal`, in place, the settings that fill holes in what was then the only way."""

    def fields(value: dict[str, Any]) -> dict[str, Any]:
        return (shared[value["shared"]] if "shared" in value else value)["fields"]

    work = fields(project)
    trials = [fields(trial) for trial in work.get("trials", ())]
    runs = [(work, work.get("recipe")), *((trial, trial["result"]) for trial in trials)]
    for owner, run in runs:
        run, kind = fields(run) if run else {}, fields(fields(owner["scene"])["data"]).get("kind")
        if run.get("method") in ("auto", "nonlocal") and run.get("filled") != 0:
            run.setdefault("settings", {"map": {}})["map"].update(_AS_THEN.get(kind, {}))
