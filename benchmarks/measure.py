"""Quality, time and memory of one call."""

import ctypes
import threading
from dataclasses import dataclass
from time import perf_counter

import numpy as np
import psutil


def psnr(clean, estimate):
    return -10 * np.log10(np.mean(np.square(np.clip(estimate, 0, 1) - clean, dtype=float)))


@dataclass
class Meter:
    """Measures a `with` block: its seconds, and the most that the process grew by, in MB."""

    seconds: float = 0
    megabytes: float = 0
    forecast: float = 0  # Of the megabytes, if the caller has one.

    def __enter__(self):
        # Memory that an earlier call freed would otherwise be reused unseen.
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=(psutil.Process().memory_info().rss,))
        self._watcher.start()
        self._start = perf_counter()
        return self

    def __exit__(self, *_):
        self.seconds = perf_counter() - self._start
        self._done.set()
        self._watcher.join()

    def _watch(self, before):
        while not self._done.wait(0.02):
            self.megabytes = max(self.megabytes, (psutil.Process().memory_info().rss - before) / 1e6)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
