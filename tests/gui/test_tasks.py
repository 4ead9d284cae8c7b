"""Background work: outcomes come back in order, and what is no longer wanted does not."""

import subprocess
import sys
import threading

import pytest

from tensorstudio.errors import InputError
from tensorstudio.gui.state.tasks import Queue, Tasks, cancellation, wait_while


@pytest.fixture
def tasks(qapp):
    tasks = Tasks()
    yield tasks
    tasks.close()


def refuse():
    raise InputError("No.")


def test_a_failure_is_told_unless_it_is_handled_and_always_comes_last(tasks):
    heard = []
    tasks.failed.connect(heard.append)
    for on_error in (None, lambda error: heard.append(type(error))):
        tasks.start(refuse, heard.append, on_error=on_error, always=lambda: heard.append("last"))
        wait_while(lambda: tasks.busy)
    assert heard == ["No.", "last", InputError, "last"]


def test_a_call_waits_for_the_task_before_it_and_for_its_callback(tasks):
    queue, heard = Queue(tasks), []

    def finish(value):
        queue.add(lambda: heard.append(3))
        heard.append(value)

    queue.add(lambda: queue.start(lambda: 1, finish))
    queue.add(lambda: heard.append(2))
    assert queue.busy and not heard
    wait_while(lambda: queue.busy)
    assert heard == [1, 2, 3]


def test_of_those_that_wait_only_the_latest_is_worked_out(tasks):
    queue, heard = Queue(tasks), []
    for number in range(4):
        queue.start_next(lambda number=number: number, heard.append)
    wait_while(lambda: queue.busy)
    assert heard == [0, 3]


def test_cancelled_work_learns_of_it_and_is_not_heard_from(tasks):
    queue, release, seen, heard = Queue(tasks), threading.Event(), [], []
    queue.start_next(lambda: release.wait(120) and seen.append(cancellation()()), heard.append)
    queue.cancel()
    assert not queue.busy
    queue.start_next(lambda: cancellation()(), heard.append)
    release.set()
    wait_while(lambda: queue.busy)
    assert (seen, heard) == ([True], [False])


def test_an_abandoned_read_that_never_ends_lets_the_program_leave():
    program = """
import threading
from PyQt6.QtCore import QCoreApplication
from tensorstudio.gui.state.tasks import Tasks
app, tasks, begun = QCoreApplication([]), Tasks(), threading.Event()
tasks.abandon(tasks.start(lambda: (begun.set(), threading.Event().wait())))
begun.wait()
tasks.close()
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
