import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.notebook import showing

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("image", (6, 7)),
        ("video", (2, 6, 7, 3)),
        ("volume", (4, 5, 6, 2)),
        ("tensor", (9,)),
        ("tensor", (2, 3, 4)),
    ],
)
def test_every_kind_of_data_shows_itself_with_its_name_as_text(kind, shape):
    values = RNG.random(shape)
    values.flat[0] = np.nan
    page = ts.Dataset(values, kind, name="<i>")._repr_html_()
    assert f"<b>&lt;i&gt;</b>: {kind} of {'×'.join(map(str, shape))}" in page
    assert "missing" in page and "data:image/png" in page


def test_a_result_names_its_variant_and_says_how_it_ended():
    result = ts.restore(ts.Dataset(RNG.random((5, 6, 7))), method="bcpf", published=True, max_iterations=3)
    assert "<b>BCPF (published)</b>" in (page := result._repr_html_()) and "not converged" in page


def test_a_result_is_shown_beside_its_input_and_scored_where_the_truth_is_known():
    damaged = ts.apply_damage(ts.Dataset(RNG.random((5, 6, 7))), ts.RandomGaps())
    result = ts.restore(damaged.data, ~damaged.missing, "bcpf", max_iterations=2)
    alone, beside = showing.project_of(result), showing.project_of(damaged, result)
    np.testing.assert_array_equal(alone.scene.data.values, np.where(damaged.missing, np.nan, damaged.values))
    assert alone.trials[0].scores is None and beside.trials[0].scores == ts.score(damaged.source, result)
    with pytest.raises(ts.InputError, match="shape"):
        showing.project_of(np.eye(3), result)


def test_show_opens_the_window_on_work_that_has_no_file(monkeypatch, tmp_path):
    probe = (
        "from tensorstudio.gui import app\n"
        "def look():\n"
        "    (w,) = [w for w in app.QApplication.topLevelWidgets() if isinstance(w, app.Window)]\n"
        "    seen = w.isVisible(), w.document.file, w.shown.result.method\n"
        "    w.close()\n"
        "    return 0 if seen == (True, None, 'halrtc') else 1\n"
        "app.QApplication.exec = staticmethod(look)\n"
    )
    monkeypatch.setattr(showing, "_OPEN", probe + showing._OPEN)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    window = ts.show(ts.restore(ts.Dataset(np.array([[1, np.nan], [3, 4]])), method="halrtc"))
    try:
        assert window.wait(120) == 0 and not Path(window.args[-1]).parent.exists()
    finally:
        window.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a desktop")
def test_show_says_so_if_there_is_no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delattr(subprocess, "Popen")
    with pytest.raises(ts.InputError, match="no display"):
        ts.show(np.eye(3))
