"""Values that are worked out as they are asked for, in the background if that is slow."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from tensorstudio.gui.state.tasks import Queue, Tasks


class Latest(QObject):
    """Keeps one value in each slot, with the key that it was made for. `ready` tells of a new one."""

    ready = pyqtSignal()

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._queue = Queue(tasks)
        self._asked: dict[Hashable, object] = {}
        self._values: dict[Hashable, Any] = {}

    @property
    def busy(self) -> bool:
        """Whether a value is awaited."""
        return self._queue.busy

    def get(self, slot: Hashable, key: object, work: Callable[[], Any], slow: bool = True) -> Any:
        """Return the value of `work` for `key`. While a slow one is awaited, the last, or None, stands in."""
        if slot not in self._asked or self._asked[slot] != key:
            self._asked[slot] = key
            if slow:
                self._queue.add(partial(self._begin, slot, key, work))
            else:
                self._values[slot] = work()
        return self._values.get(slot)

    def clear(self) -> None:
        """Forget every value, and any that is awaited."""
        self._queue.cancel()
        self._asked, self._values = {}, {}

    def _begin(self, slot: Hashable, key: object, work: Callable[[], Any]) -> None:
        if self._asked[slot] is key:  # Otherwise a later request is waiting.
            self._queue.start(work, partial(self._keep, slot))

    def _keep(self, slot: Hashable, value: Any) -> None:
        self._values[slot] = value
        self.ready.emit()
