"""Loading and saving."""

from tensorstudio.files.atomic import check_writable, replacing
from tensorstudio.files.format import Format
from tensorstudio.files.formats import FORMATS, format_of, stem_of, suffix_of
from tensorstudio.files.loading import describe, load
from tensorstudio.files.masks import load_mask, mask_suffix, save_mask
from tensorstudio.files.paths import PathLike, as_path, expand_wildcards
from tensorstudio.files.saving import check_destination, default_suffix, save

__all__ = [
    "FORMATS",
    "Format",
    "PathLike",
    "as_path",
    "check_destination",
    "check_writable",
    "default_suffix",
    "describe",
    "expand_wildcards",
    "format_of",
    "load",
    "load_mask",
    "mask_suffix",
    "replacing",
    "save",
    "save_mask",
    "stem_of",
    "suffix_of",
]
