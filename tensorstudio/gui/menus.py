"""Where each action stands in the menus and on the toolbar."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSettings, QSize, Qt
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from tensorstudio.gui.panels.help import show_about, show_keys
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import action

if TYPE_CHECKING:
    from tensorstudio.gui.window import Window


def build_menus(window: Window) -> dict[str, QMenu]:
    opening, saving, editing, viewer = window.opening, window.saving, window.editing, window.studio.viewer
    layout: dict[str, list[list[QAction | QMenu]]] = {
        "&File": [
            [opening.open_action, opening.folder_action, opening.recent_menu, opening.samples_menu],
            [window.recovery.recover_action],
            [saving.result_action, saving.project_action, saving.project_as_action],
            [saving.noise_action, saving.residual_action],
            [*window.runs.export_actions],
            [action(window, "Quit", window.close, keys="Ctrl+Q")],
        ],
        "&Edit": [
            [editing.undo_action, editing.redo_action],
            [saving.copy_action, opening.paste_action],
            [editing.keep_action],
        ],
        "&Mask": [
            [*viewer.tool_actions],
            [*viewer.mask_actions, editing.outliers_action],
            [opening.mask_action, saving.mask_action],
            [*window.noise.menu_actions],
        ],
        "&View": [
            [*viewer.view_actions],
            [*viewer.display_actions],
            [window.plots_action, _theme_menu(window)],
        ],
        "&Run": [[*window.controls.run_actions], [*window.runs.compare_actions]],
        "&Teach": [*window.teaching.menu_groups, [saving.handout_action]],
        "&Help": [
            [action(window, "Keys and mouse", lambda: show_keys(window, window.menus), keys="F1")],
            [action(window, "About Tensor Studio", lambda: show_about(window))],
        ],
    }
    bar = window.menuBar()
    assert bar
    menus = {title.replace("&", ""): _menu(window, title, groups) for title, groups in layout.items()}
    for menu in menus.values():
        bar.addMenu(menu)
    return menus


def build_toolbar(window: Window) -> QToolBar:
    viewer, editing, style = window.studio.viewer, window.editing, Qt.ToolButtonStyle
    bar = QToolBar("Toolbar")
    bar.setObjectName("toolbar")
    bar.setMovable(False)
    bar.setIconSize(QSize(20, 20))
    bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
    samples = action(window, "Samples", icon="mdi6.image-multiple-outline", tip="Open a bundled sample")
    samples.setMenu(window.opening.samples_menu)
    _add(
        bar,
        [window.opening.open_action, samples, window.saving.result_action],
        style.ToolButtonTextBesideIcon,
    )
    bar.addSeparator()
    _add(bar, viewer.tool_actions, style.ToolButtonIconOnly)
    bar.addSeparator()
    _add(bar, map(viewer.action, ("Grow", "Shrink", "Clear")), style.ToolButtonTextOnly)
    bar.addSeparator()
    _add(bar, [editing.undo_action, editing.redo_action], style.ToolButtonIconOnly)
    bar.addSeparator()
    viewer.action("Noise map").setIconText("Noise")  # The toolbar has to fit a laptop's screen.
    editing.keep_action.setIconText("Keep")
    _add(bar, viewer.view_actions, style.ToolButtonTextOnly)
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    _add(bar, [editing.keep_action, window.teaching.inside_action], style.ToolButtonTextBesideIcon)
    _add(bar, [window.plots_action], style.ToolButtonIconOnly)
    return bar


def _add(bar: QToolBar, actions: Iterable[QAction], style: Qt.ToolButtonStyle) -> None:
    for each in actions:
        bar.addAction(each)
        button = bar.widgetForAction(each)
        assert isinstance(button, QToolButton)
        button.setToolButtonStyle(style)
        if each.menu():
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)


def _menu(parent: QWidget, title: str, groups: list[list[QAction | QMenu]]) -> QMenu:
    menu = QMenu(title, parent)
    menu.setToolTipsVisible(True)
    for group in groups:
        for entry in group:
            menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
        menu.addSeparator()
    return menu


def _theme_menu(window: QWidget) -> QMenu:
    def choose(name: str) -> None:
        QSettings().setValue("theme", name)
        theme.apply_theme(name)

    menu, group = QMenu("Theme", window), QActionGroup(window)
    for name in theme.THEMES:
        entry = action(group, name.capitalize(), checkable=True)
        entry.setChecked(name == QSettings().value("theme", "system"))
        entry.triggered.connect(lambda _, name=name: choose(name))
        menu.addAction(entry)
    return menu
