"""Listing the series under a path, and reading the chosen one."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tensorstudio.data.dataset import Dataset
from tensorstudio.errors import InputError
from tensorstudio.files.formats.dicom.conversion import converted
from tensorstudio.files.formats.dicom.headers import Part, Series, find_series
from tensorstudio.files.formats.dicom.pictures import picture
from tensorstudio.files.reading import Entry, Selection, with_notice


def describe(path: Path) -> list[Entry]:
    """Return an entry for each series under `path`, or for each echo, map or orientation of one."""
    found, _ = find_series(path)
    return [part.entry for part in _parts(found)]


def read(path: Path, selection: Selection) -> Dataset:
    """Read the chosen series, or the only one."""
    found, unreadable = find_series(path)
    wanted = str(selection.variable)
    # Only what may be the chosen one is converted.
    likely = [each for each in found if wanted.partition(".")[0] == str(each.number)]
    if described := [each for each in found if each.description == wanted and not likely]:
        likely, selection = [e for e in found if e.number in {d.number for d in described}], Selection()
    with ExitStack() as drafts:
        parts = list(_parts(likely or found, drafts if likely or len(found) == 1 else None))
        part = parts[selection.among([each.entry for each in parts], "series")]
        try:
            data = part.read()
        except InputError as error:
            raise InputError(f"{error} {_passed_over(unreadable)}".strip()) from error
    return with_notice(replace(data, name=_file_name(part.entry.note)), _passed_over(unreadable))


def _parts(found: list[Series], drafts: ExitStack | None = None) -> Iterator[Part]:
    """Yield what there is to choose from, named "7", "7.2" and so on by the series' number.

    A scan's part can be read only while `drafts` is open. Without it, one series is on disk at a time.
    """
    used = Counter[int]()
    for series in found:
        with ExitStack() as own:
            parts = [picture(series)] if series.is_flat else (drafts or own).enter_context(converted(series))
        for part in parts:
            used[series.number] += 1
            name = f"{series.number}.{used[series.number]}".removesuffix(".1")
            yield replace(part, entry=replace(part.entry, name=name))


def _passed_over(unreadable: list[Path]) -> str:
    names = ", ".join(path.name for path in unreadable[:3]) + (" and others" if unreadable[3:] else "")
    return f"{names} in the same folder could not be read, and may belong to it." if unreadable else ""


def _file_name(description: str) -> str:
    """A dataset's name is offered when it is saved, so it must suit every system."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]+', "_", description).strip(" .")
