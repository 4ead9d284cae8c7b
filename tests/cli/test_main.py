import subprocess
import sys
from types import SimpleNamespace

import pytest

from tensorstudio import __version__
from tensorstudio.methods.table import METHODS


@pytest.mark.parametrize(("words", "path"), [([], None), (["a b.png"], "a b.png"), (["--", "-a"], "-a")])
def test_without_a_command_the_window_opens(command, monkeypatch, words, path):
    opened = []
    monkeypatch.setitem(
        sys.modules, "tensorstudio.gui.app", SimpleNamespace(main=lambda p: opened.append(p) or 7)
    )
    assert command("", *words).code == 7
    assert opened == [path]


def test_no_display_is_a_message(command, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    done = command("a.png")
    assert done.code == 2
    assert "no display" in done.err


def test_version(command):
    assert __version__ in command("--version").out


@pytest.mark.parametrize("name", ["restore", "compare"])
def test_every_setting_has_a_flag(command, name):
    text = command(f"{name} --help").out
    for method in METHODS.values():
        for setting in method.solver.settings_type.described():
            assert "--" + setting.replace("_", "-") in text


def test_nothing_slow_is_imported_before_the_command_can_take_ctrl_c():
    code = "import sys, tensorstudio.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
