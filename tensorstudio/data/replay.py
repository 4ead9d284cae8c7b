"""Recent states of damage, so that one more stroke or an undo does not repeat every step."""

from dataclasses import dataclass
from threading import Lock

import numpy as np

from tensorstudio.data.damage import Damage, Damaged
from tensorstudio.data.dataset import Array, Dataset, read_only

_BUDGET = 256 << 20


@dataclass(frozen=True, eq=False)
class _Saved:
    source: Dataset
    damage: Damage
    values: Array
    packed_missing: Array
    noise_sigma: float | None
    roi: Array | None

    def unpacked(self) -> Damaged:
        missing = np.unpackbits(self.packed_missing, count=self.values.size).view(bool)
        return Damaged(
            self.source,
            self.values,
            read_only(missing.reshape(self.values.shape)),
            self.noise_sigma,
            self.roi,
        )


class Replayer:
    """Gives what `apply_damage` gives, starting from the longest run of steps that it remembers."""

    def __init__(self) -> None:
        self._saved: list[_Saved] = []
        self._latest: tuple[Damage, Damaged] | None = None
        self._lock = Lock()

    def __call__(self, source: Dataset, damage: Damage) -> Damaged:
        latest = self._latest
        if latest and latest[1].source is source and latest[0] == damage:
            return latest[1]
        with self._lock:
            usable = [s for s in self._saved if s.source is source and damage[: len(s.damage)] == s.damage]
        start = max(usable, key=lambda saved: len(saved.damage), default=None)
        state = start.unpacked() if start else Damaged.untouched(source)
        for done in range(len(start.damage) if start else 0, len(damage)):
            state = damage[done].apply(state)
            self._remember(damage[: done + 1], state)
        self._latest = damage, state
        return state

    def _remember(self, damage: Damage, state: Damaged) -> None:
        saved = _Saved(
            state.source, damage, state.values, np.packbits(state.missing), state.noise_sigma, state.roi
        )
        with self._lock:
            self._saved = [each for each in self._saved[-200:] if each.source is state.source] + [saved]
            while len(self._saved) > 2 and self._bytes() > _BUDGET:
                del self._saved[0]

    def _bytes(self) -> int:
        noisy = {id(s.values): s.values.nbytes for s in self._saved if s.values is not s.source.values}
        return sum(noisy.values()) + sum(saved.packed_missing.nbytes for saved in self._saved)
