"""Every command of the window's menus, and every tool, on large data that has marks and a result."""

from contextlib import ExitStack
from unittest.mock import patch

from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

import tensorstudio as ts
from benchmarks.efforts import diffusion, noisy
from benchmarks.waits import print_waits, watched_window

_MENUS = "File", "Edit", "View", "Inspect", "Teach", "Mask"  # The `waits` suite has the Run menu.
_LEFT_OUT = "Quit", "Paste", "Undo", "Redo", "Keep", "Try another"  # These replace the work or its result.
_UNNOTICED = 0.1  # Seconds. Quicker rows are only counted.


def _drag(watcher, tool, share=0.45):
    viewer, left = watcher.window.viewer, Qt.MouseButton.LeftButton
    grid, plane = viewer.camera.data.grid, viewer.camera.plane.axes

    def position(share):
        places = enumerate(zip(grid, viewer.camera.cursor, strict=True))
        return viewer.widget_position(
            tuple(int(share * n) if axis in plane else at for axis, (n, at) in places)
        )

    tool.trigger()
    (pane, start), (_, end) = position(share), position(share + 0.06)
    QTest.mousePress(pane, left, pos=start)
    QTest.mouseMove(pane, end)
    QTest.mouseRelease(pane, left, pos=end)


def _tour(watcher, name, path):
    window, viewer, stack = watcher.window, watcher.window.viewer, watcher.window.document.undo_stack

    def time(title, act, undo=True):
        def settled():
            return not (window.runner.working or window.tasks.busy)

        index = stack.index()
        window.notices.dismiss()
        watcher.time(f"{title}, {name}", act, settled, may_refuse=True)
        for other in QApplication.topLevelWidgets():
            if other is not window:
                other.close()
        if undo:
            watcher.time("", lambda: stack.setIndex(index), settled, may_refuse=True)
            watcher.rows.pop()

    time("Open", lambda: window.opening.open_path(path), undo=False)
    for share in (0.4, 0.5):
        for _ in range(5):
            viewer.action("Next slice").trigger()
        time("Brush", lambda share=share: _drag(watcher, viewer.action("Brush"), share), undo=False)
    window.sidebar.method.choose("nonlocal")
    window.document.change_recipe(denoise=True, settings={"effort": "fast"})
    time("Fill and denoise, fast", lambda: watcher.start("nonlocal"), undo=False)
    if window.document.scene.data.kind == "volume":
        time("Add an overlay", lambda: window.inspection.overlays.add_file(path), undo=False)
    time("Region from the marks", window.inspection.regions.marks_action.trigger, undo=False)
    tools = viewer.tool_actions[0].actionGroup().actions()
    for command in (each for menu in _MENUS for each in window.menus[menu].actions()):
        title = command.text().replace("&", "")
        if not (title and command.isEnabled()) or command.menu() or title.startswith(_LEFT_OUT):
            continue
        if command in tools:
            time(title, lambda tool=command: _drag(watcher, tool))
            continue
        time(title, command.trigger)
        if command.isCheckable() and not command.actionGroup():
            time(f"{title}, again", command.trigger)


def run_commands(corpus, only: str) -> None:
    inputs = {
        "12 megapixels": ("photo.png", lambda: corpus.photograph),
        "whole head": ("head.nii.gz", lambda: corpus.head[0]),
        "64 frames of 480×360": ("clip.mp4", lambda: corpus.long_clip),
        "series of 96×96×60×24": (
            "series.nii",
            lambda: ts.Dataset(noisy(diffusion(corpus, (96, 96, 60), 24), 0.03), "volume"),
        ),
    }
    with watched_window() as (watcher, folder), ExitStack() as answers:

        def destination(dialog):
            return [str(folder / f"{len(watcher.rows)}.{dialog.defaultSuffix()}")]

        # A dialog that saves is accepted as it comes, and any other is cancelled.
        for owner, method, answer in (
            (QDialog, "exec", lambda _: 0),
            (QMessageBox, "exec", lambda _: 0),
            (QFileDialog, "exec", lambda _: 1),
            (QFileDialog, "selectedFiles", destination),
            (QFileDialog, "getOpenFileName", lambda *_: ("", "")),
            (QFileDialog, "getExistingDirectory", lambda *_: ""),
        ):
            answers.enter_context(patch.object(owner, method, answer))
        for name, (file, make) in inputs.items():
            if only in name:
                ts.save(folder / file, make())
                _tour(watcher, name, folder / file)
    slow = [row for row in watcher.rows if row[0] > _UNNOTICED]
    print_waits(slow)
    print(f"\n{len(watcher.rows) - len(slow)} others took {_UNNOTICED} s at most.")
