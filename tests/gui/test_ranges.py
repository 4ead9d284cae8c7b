"""A value out of range is told of in place, with the range."""

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QLabel


def typed(user, field, text):
    QApplication.instance().focusChanged.emit(None, field)
    field.selectAll()
    user.qtbot.keyClicks(field, text)
    return [note.text() for note in user.window.findChildren(QLabel, "complaint") if note.isVisible()]


@pytest.mark.parametrize("text", ["9", "50", "12", "-1"])
@pytest.mark.parametrize("name", ["strength", "colour_strength"])
def test_a_setting_out_of_range_says_its_range_until_it_is_mended(user, name, text):
    user.choose("nonlocal")
    field = user.window.sidebar.method.forms[0].editors[name]
    (said,) = typed(user, field, text)
    assert said.startswith("Give a number from 0 to 4")
    assert typed(user, field, "2") == []
    assert user.window.document.recipe.settings == {name: 2}


@pytest.mark.parametrize("text", ["0", "1000"])
def test_any_other_box_does_too(user, text):
    user.window.viewer.action("Brush").trigger()
    brush = user.window.viewer.options.brush
    brush.setValue(7)
    assert typed(user, brush, text) == ["Give a whole number from 1 to 999. It stays at 7."]
    user.qtbot.keyClick(brush, Qt.Key.Key_Return)
    assert brush.text() == "7 px"
