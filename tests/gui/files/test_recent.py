import numpy as np


def test_the_recent_menu_opens_a_file_again(user, tmp_path):
    window, menu = user.window, user.window.opening.recent_menu
    menu.aboutToShow.emit()
    assert [(entry.text(), entry.isEnabled()) for entry in menu.actions()] == [("Nothing yet", False)]
    for name, value in (("a&b.npy", 1), ("c.npy", 2)):
        np.save(tmp_path / name, value * np.eye(12))
        user.open(tmp_path / name)
    menu.aboutToShow.emit()
    assert [entry.text() for entry in menu.actions()] == ["c.npy", "a&&b.npy"]
    menu.actions()[1].trigger()
    user.wait()
    np.testing.assert_array_equal(window.document.scene.data.values, np.eye(12))
