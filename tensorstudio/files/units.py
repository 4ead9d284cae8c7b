"""Units of length and time, as NIfTI, NRRD, ImageJ and OME spell them."""

import re
import unicodedata

_MILLIMETRES = {"m": 1e3, "meter": 1e3, "cm": 10, "mm": 1, "nm": 1e-6, "å": 1e-7, "pm": 1e-9, "inch": 25.4}
_MILLIMETRES |= dict.fromkeys(("um", "μm", "micron", "microns", "micrometer"), 1e-3)
_SECONDS = {"h": 3600, "hr": 3600, "min": 60, "s": 1, "sec": 1, "ms": 1e-3, "msec": 1e-3}
_SECONDS |= dict.fromkeys(("us", "μs", "usec"), 1e-6)


def millimetres(unit: object) -> float | None:
    """Return a unit's length, or None if it is none that we know, such as "pixel"."""
    return _MILLIMETRES.get(_plain(unit))


def seconds(unit: object) -> float | None:
    """Return a unit's duration, or None if it is none that we know, such as "frame"."""
    return _SECONDS.get(_plain(unit))


def _plain(unit: object) -> str:
    """ImageJ escapes what is not ASCII, and Unicode has two signs each for micro and ångström."""
    text = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), str(unit))
    return unicodedata.normalize("NFKC", text).strip().lower()
