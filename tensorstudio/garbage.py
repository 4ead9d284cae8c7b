"""Libraries make so many lasting objects that each search of them for garbage takes a tenth of a second."""

import atexit
import gc

_LIBRARY_OBJECTS = 50_000  # A user's work is far fewer, being a few large arrays.


def exempt_libraries() -> None:
    """Collect garbage from now on, but not among what has been loaded, nor among libraries loaded later."""
    gc.freeze()
    gc.enable()
    gc.callbacks.append(_after_collection)
    atexit.register(gc.freeze)


def _after_collection(phase: str, info: dict[str, int]) -> None:
    if phase == "stop" and info["generation"] == 2 and len(gc.get_objects(2)) > _LIBRARY_OBJECTS:
        gc.freeze()
