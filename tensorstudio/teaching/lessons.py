"""Lessons: TOML files that set a scene, say what to do and notice, and check the outcome."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensorstudio.assets import RESOURCES
from tensorstudio.errors import InputError
from tensorstudio.project.work import Project
from tensorstudio.settings import Setting
from tensorstudio.teaching.outcome import Check
from tensorstudio.teaching.staging import SOURCES, SceneBuilder

PAGES = ("update", "bound", "errors", "factors", "loadings", "components", "patches", "uncertainty")
_VIEWS = ("samples", "outliers")  # Of the last of those pages.
ACTIONS = ("run", "update", "rewind", "reveal", "pick")
_MOST_BYTES, _MOST_STEPS = 1 << 20, 100
_LESSON_KEYS = {"title": str, "step": list}
_STEP_KEYS = {"set": dict, "ask": dict, "do": str, "action": str, "at": list, "show": str}
_STEP_KEYS |= {"notice": str, "expect": list}
_KINDS: dict[type, str] = {str: "text in quotes", dict: "a table in { }", list: "a list in [ ]"}


@dataclass(frozen=True, kw_only=True)
class LessonStep:
    """One step of a lesson. docs/teaching.md describes its keys."""

    opening: Project  # What the student finds.
    sets_scene: bool
    asked: Project  # What the student is told to make of it.
    do: str
    action: str | None
    at: tuple[int, ...]  # Where to pick.
    show: str | None
    notice: str
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Lesson:
    """A lesson whose scenes have been built and whose keys have been checked."""

    title: str
    steps: tuple[LessonStep, ...]

    def measures_of(self, number: int) -> set[str]:
        """Return what a step must measure, for its own checks and for those that look back to it."""
        own = self.steps[number - 1].checks
        checks = (check for step in self.steps for check in step.checks)
        others = [c.other for c in checks if c.step == number or (c in own and not c.step)]
        return {check.measure for check in own} | set(filter(None, others))


def bundled_lessons() -> dict[Path, str]:
    """Return the files of the lessons that come with the app, in order, with their titles."""
    paths = sorted((RESOURCES / "lessons").glob("*.toml"), key=lambda path: path.name.split("-")[0].zfill(3))
    return {path: _read(path)["title"] for path in paths}


def load_lesson(path: Path) -> Lesson:
    """Read a lesson and make all of its scenes, so that a mistake shows now and not before a class."""
    place = path.name
    try:
        content = _read(path)
        _check_keys(content, _LESSON_KEYS, ("title", "step"))
        tables = content["step"]
        if not 0 < len(tables) <= _MOST_STEPS or not all(isinstance(table, dict) for table in tables):
            raise InputError(f"give 1 to {_MOST_STEPS} steps, each under a line that says [[step]].")
        builder, steps = SceneBuilder(path.parent), []
        for number, table in enumerate(tables, 1):
            place = f"{path.name}, step {number}"
            steps.append(_step(table, number, builder))
    except InputError as error:
        raise InputError(f"Cannot open the lesson {place}: {error}") from error
    return Lesson(_flowed(content["title"]), tuple(steps))


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError("it is over 1 MB. Keep the data in a file of its own, and name that.")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{error.strerror}. Check its name and folder.") from error
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not valid TOML. {error}.") from error


def _check_keys(table: Mapping[str, Any], kinds: Mapping[str, type], needed: tuple[str, ...]) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"there is no key {key!r} here. Choose {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise InputError(f"{key} must be {_KINDS[kinds[key]]}.")
    for key in needed:
        if key not in table:
            raise InputError(f"{key} is missing. Add it.")


def _step(table: dict[str, Any], number: int, builder: SceneBuilder) -> LessonStep:
    _check_keys(table, _STEP_KEYS, ("do",))
    if number == 1 and not table.get("set", {}).keys() & SOURCES:
        raise InputError(f"the first step must name its data. In set, give one of {', '.join(SOURCES)}.")
    action, show = (
        Setting(str, None, key, "", choices=choices).checked(key, table.get(key))
        for key, choices in (("action", ACTIONS), ("show", PAGES + _VIEWS))
    )
    checks = tuple(Check.parse(str(text)) for text in table.get("expect", ()))
    if any(check.step is not None and not 0 < check.step < number for check in checks):
        raise InputError("a check can only be compared with an earlier step. Mend the number after @.")
    opening, asked = builder.change(table.get("set", {})), builder.change(table.get("ask", {}))
    at, grid = tuple(table.get("at", ())), asked.scene.data.grid
    inside = all(isinstance(index, int) and 0 <= index < size for index, size in zip(at, grid, strict=False))
    if action == "pick" and (len(at) != len(grid) or not inside):
        raise InputError(f"at cannot be {list(at)}: give the place to pick, within {grid}.")
    return LessonStep(
        opening=opening,
        sets_scene="set" in table,
        asked=asked,
        do=_flowed(table["do"]),
        action=action,
        at=at,
        show=show,
        notice=_flowed(table.get("notice", "")),
        checks=checks,
    )


def _flowed(text: str) -> str:
    return " ".join(text.split())
