"""Whether a window can be opened. Without a display Qt would abort the process."""

import os
import sys


def has_display() -> bool:
    """Return True unless this is a system with no desktop."""
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, screens))
