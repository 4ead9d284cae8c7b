"""The window shows what the job needs, and fits a small screen."""

import pytest
from PyQt6.QtWidgets import QLabel, QToolButton

import tensorstudio as ts
from tensorstudio.gui.state.layouts import WindowLayout
from tensorstudio.gui.widgets import theme


@pytest.fixture
def own_file(user):
    user.window.resize(1366, 700)
    user.window.opening.open_dataset(ts.Dataset(ts.sample("cat").values[:48, :60].astype("u1"), "image"))
    user.wait()
    return user


def on_screen(window):
    parts = {"plots": window.plot_column, "runs": window.runs, "damage": window.sidebar.damage}
    names = {name for name, part in parts.items() if part.isVisible()}
    return window.arrangement.layout, len(window.viewer.stage.shown), names


EXPERIMENT = WindowLayout.EXPERIMENT, 2, {"plots", "runs", "damage"}


def test_an_experiment_shows_everything(window):
    assert on_screen(window) == EXPERIMENT


def test_a_file_is_looked_at_then_marked_without_moving_then_repaired(own_file):
    window = own_file.window
    assert on_screen(window) == (WindowLayout.LOOK, 1, set())
    assert "finds the noise" in window.sidebar.summary.text.text()
    frame = window.viewer.stage.main.frame
    own_file.paint((5, 5), (20, 20))
    own_file.wait()
    assert on_screen(window) == (WindowLayout.REPAIR, 1, set())
    assert window.viewer.stage.main.frame == frame
    assert "leaves the rest" in window.sidebar.summary.text.text()
    own_file.run("btc")
    assert on_screen(window) == (WindowLayout.REPAIR, 2, {"plots", "runs"})
    assert window.sidebar.summary.text.text().startswith(f"Filled {window.document.damaged.missing.sum()} ")
    window.editing.keep_action.trigger()
    assert on_screen(window) == (WindowLayout.REPAIR, 1, {"runs"})


def test_adding_damage_begins_an_experiment_under_a_name_that_says_so(own_file):
    window, sidebar = own_file.window, own_file.window.sidebar
    assert sidebar.damage_fold.text().startswith("Add damage")
    sidebar.damage_fold.click()
    own_file.wait()
    place = sidebar.damage.mapTo(window, sidebar.damage.rect().topLeft())
    sidebar.damage.noise.setValue(5)
    own_file.wait()
    assert on_screen(window) == EXPERIMENT
    assert sidebar.damage.mapTo(window, sidebar.damage.rect().topLeft()) == place
    window.editing.undo_action.trigger()
    assert on_screen(window) == (WindowLayout.LOOK, 1, {"damage"})


def test_a_narrow_window_lays_the_result_over_the_picture(own_file):
    own_file.window.resize(1024, 700)
    own_file.paint((5, 5), (20, 20))
    own_file.run("biharmonic")
    assert own_file.window.viewer.action("Result").isChecked()
    own_file.window.editing.keep_action.trigger()
    assert own_file.window.viewer.action("Side by side").isChecked()


def test_words_follow_the_theme(window, qtbot):
    window.notices.advise("Saved")
    theme.apply_theme("dark")
    qtbot.wait(1)
    parts = window.notices.findChild(QLabel), window.sidebar.damage_fold
    inks = [part.palette().color(part.foregroundRole()).lightness() for part in parts]
    theme.apply_theme("light")
    assert min(inks) > 200


def test_a_scan_opens_on_the_inspection_and_nothing_overflows_1024_pixels(user):
    window = user.window
    window.resize(1024, 700)
    window.opening.open_dataset(ts.Dataset(ts.sample("head").values[::6, ::6, ::6], "volume", name="x" * 200))
    user.wait()
    assert window.inspection.isVisible()
    user.paint((5, 5, 7), (9, 9, 7))
    user.run("biharmonic")
    window.notices.advise("y" * 300, *[("A rather long offer", print)] * 3)
    window.progress.text.setText("z" * 300)
    user.qtbot.wait(10)
    assert window.width() == 1024 and window.minimumSizeHint().width() <= 1024
    window.teaching.inside_action.trigger()
    user.wait()
    assert window.width() == 1024
    for bar in (window.toolbar, window.columns.tools):
        assert not bar.findChild(QToolButton, "qt_toolbar_ext_button").isVisible()
