"""Name filters for the file dialogs."""

from collections.abc import Iterable

from tensorstudio.data.dataset import Dataset
from tensorstudio.files import FORMATS, Format
from tensorstudio.files.masks import mask_formats, mask_suffix
from tensorstudio.files.saving import default_suffix, formats_for
from tensorstudio.project.storage.archive import SUFFIX

PROJECT_FILTER = f"Tensor Studio project (*{SUFFIX})"
LESSON_FILTER = "Lessons (*.toml)"


def open_filters(*others: str) -> str:
    """Return the filters for Open. `others` are further ones, such as "Project (*.tsproj)"."""
    groups = {
        title: _patterns(suffix for each in FORMATS if each.group == title for suffix in each.suffixes)
        for title in dict.fromkeys(each.group for each in FORMATS)
    }
    everything = " ".join([*groups.values(), *(other.rpartition("(")[2].rstrip(")") for other in others)])
    by_kind = [f"{title} ({patterns})" for title, patterns in groups.items()]
    return ";;".join([f"All that can be opened ({everything})", *by_kind, *others, "All files (*)"])


def save_filters(data: Dataset) -> str:
    """Return a filter for each format that can hold `data`, the default first."""
    return _filters(formats_for(data), default_suffix(data))


def mask_filters(like: Dataset) -> str:
    """Return a filter for each format that can hold a mask of this data, the default first."""
    return _filters(mask_formats(like), mask_suffix(like))


def _filters(formats: list[Format], default: str) -> str:
    ordered = sorted(formats, key=lambda each: default not in each.suffixes)
    return ";;".join(each.dialog_filter(default) for each in ordered)


def _patterns(suffixes: Iterable[str]) -> str:
    """Cameras write upper case, and some systems' dialogs tell the two apart."""
    return " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
