"""The names of an atlas's labels, from the text file beside it."""

import re
from pathlib import Path

from tensorstudio.files import stem_of

_LINE = re.compile(r"\s*(\d+)(?:\t+([^\t]+)| +(\S+))")  # A number, and a name that ends at a tab or a space.


def label_names(path: Path) -> dict[str, str]:
    """Return the name for each number that is listed beside an atlas, as BIDS, MRIcron or FreeSurfer do."""
    stem = stem_of(path)
    for name in (f"{stem}.tsv", f"{stem}.nii.txt", f"{stem}.txt"):
        if (file := path.parent / name).is_file():
            lines = map(_LINE.match, file.read_text("utf-8-sig", "replace").splitlines())
            return {str(int(found[1])): (found[2] or found[3]).strip() for found in lines if found}
    return {}
