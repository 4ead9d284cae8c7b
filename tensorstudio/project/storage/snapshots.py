"""A copy of the work in hand, in a folder where each array is written only once.

After one more stroke, only a little JSON is written, however large the data and the runs are.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.files import replacing
from tensorstudio.project.storage.arrays import ArrayTable, Place, narrowed, place_of
from tensorstudio.project.storage.contents import CONTENTS, contents_of, project_of, reading
from tensorstudio.project.work import Project


class Snapshots:
    """Keeps the latest snapshot in `folder`. A kill at any moment leaves that one, or the one before."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stored: dict[Place, tuple[Array, dict[str, Any]]] = {}

    def write(self, project: Project, notes: Mapping[str, Any]) -> None:
        """Replace the snapshot. `notes` are JSON values, which can be read back without the project."""
        arrays = ArrayTable(self._entry)
        contents = contents_of(project, arrays) | {"notes": notes}
        with replacing(self.folder / CONTENTS, overwrite=True) as draft:
            draft.write_text(json.dumps(contents, allow_nan=False))
        self._keep_only(arrays.arrays)

    def clear(self) -> None:
        """Delete the snapshot, if there is one."""
        (self.folder / CONTENTS).unlink(missing_ok=True)
        self._keep_only([])

    def _entry(self, array: Array) -> dict[str, Any]:
        if (place := place_of(array)) not in self._stored:
            name, (stored, entry) = f"{uuid4().hex}.npy", narrowed(array)
            with replacing(self.folder / name, overwrite=False) as draft:
                np.save(draft, stored, allow_pickle=False)
            self._stored[place] = array, entry | {"file": name}
        return self._stored[place][1]

    def _keep_only(self, arrays: list[Array]) -> None:
        for place in self._stored.keys() - map(place_of, arrays):
            (self.folder / self._stored.pop(place)[1]["file"]).unlink(missing_ok=True)


def read_notes(folder: Path) -> dict[str, Any]:
    """Return the notes that were written with the snapshot in `folder`."""
    with reading(folder):
        return dict(json.loads((folder / CONTENTS).read_bytes())["notes"])


def read_snapshot(folder: Path) -> Project:
    """Return the project whose snapshot is in `folder`."""
    with reading(folder):
        contents = json.loads((folder / CONTENTS).read_bytes())
        return project_of(contents, lambda name: (folder / name).open("rb"))
