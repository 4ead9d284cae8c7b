"""Recent states of damage, so that one more stroke or an undo does not repeat every step."""

from itertools import chain
from threading import Lock

import numpy as np

from tensorstudio.data.damage import Damage, Damaged
from tensorstudio.data.dataset import Dataset

_BUDGET = 256 << 20  # Bytes, a rule of thumb.
_MOST_STATES = 200


class Replayer:
    """A cached `apply_damage`. It starts from the longest leading run of steps that it remembers."""

    def __init__(self) -> None:
        self._saved: list[tuple[Damage, Damaged]] = []  # Their masks are packed, at one bit a value.
        self._latest: tuple[Damage, Damaged] | None = None
        self._lock = Lock()

    def __call__(self, source: Dataset, damage: Damage) -> Damaged:
        latest = self._latest
        if latest and latest[1].source is source and latest[0] == damage:
            return latest[1]
        with self._lock:
            usable = [(d, s) for d, s in self._saved if s.source is source and damage[: len(d)] == d]
        steps, packed = max(usable, key=lambda saved: len(saved[0]), default=((), None))
        state = _unpacked(packed) if packed else Damaged.untouched(source)
        for done in range(len(steps), len(damage)):
            state = damage[done].apply(state)
            self._remember(damage[: done + 1], state)
        self._latest = damage, state
        return state

    def account(self, source: Dataset, damage: Damage) -> str:
        """Return what the last of these steps has to say of its work."""
        before = self(source, damage[:-1])
        return damage[-1].account(before, self(source, damage))

    def _remember(self, damage: Damage, state: Damaged) -> None:
        saved = damage, state.with_missing(np.packbits(state.missing).view(bool))
        with self._lock:
            self._saved = [(d, s) for d, s in self._saved[-_MOST_STATES:] if s.source is state.source]
            self._saved.append(saved)
            while len(self._saved) > 2 and self._bytes() > _BUDGET:
                del self._saved[0]

    def _bytes(self) -> int:
        held = [(s.missing, s.values if s.is_noisy else None, s.texture_source) for _, s in self._saved]
        return sum({id(each): each.nbytes for each in chain(*held) if each is not None}.values())


def _unpacked(state: Damaged) -> Damaged:
    bits = np.unpackbits(state.missing.view(np.uint8), count=state.values.size)
    return state.with_missing(bits.view(bool).reshape(state.values.shape))
