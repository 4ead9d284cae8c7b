"""A class, taught from the window."""

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel
from scipy import stats

import tensorstudio as ts
from tensorstudio.data.result import Group, Report
from tensorstudio.gui.classroom.pages.bound import noise_density
from tensorstudio.gui.classroom.pages.patches import noise_edge
from tensorstudio.gui.classroom.stepping import SPEEDS
from tensorstudio.gui.plots.plot import Plot
from tensorstudio.models.factorization import has_covariance, notation_of
from tensorstudio.project.storage.archive import load_project, save_project


def build(user, model=0, shape="12x11x10", ranks="2", start="5"):
    user.window.teaching.synthetic_action.trigger()
    dialog = user.window.teaching.dialog
    dialog.model.setCurrentIndex(model)
    for field, text in ((dialog.shape, shape), (dialog.ranks, ranks), (dialog.start, start)):
        field.setText(text)
    dialog.snr.setValue(10)
    dialog.build_button.click()
    user.wait()
    return dialog


def page(user, name):
    user.window.teaching.show_page(name)
    user.wait()
    return user.window.teaching.inspector.page(name)


def on_show(user):
    return user.window.viewer.content.result.values


def first_row(user):
    table = user.window.runs.table
    return " ".join(map(table.topLevelItem(0).text, range(table.columnCount())))


def test_nothing_is_built_until_it_is_asked_for(user):
    user.run()
    teaching = user.window.teaching
    assert not vars(teaching).keys() & {"timeline", "inspector", "tutor", "dialog"}
    teaching.inside_action.trigger()
    assert teaching.timeline.slider.maximum() == len(user.window.shown.result.reports) - 1
    teaching.inside_action.trigger()
    assert user.window.runs.isVisible() and not teaching.timeline.isVisible()


def test_the_truth_is_hidden_until_it_is_revealed(user):
    build(user)
    user.run()
    plots, damage = user.window.plots.plots, user.window.sidebar.damage
    noise = page(user, "bound").noise
    assert not damage.noise.isVisible() and " noise 0" not in first_row(user)
    assert not [p.title for p in (*plots.values(), noise) if "true" in p.title + "".join(p.exact)]
    user.window.teaching.timeline.reveal_button.click()
    user.wait()
    assert damage.noise.isVisible() and " noise 0" in first_row(user)
    assert plots["starting_ranks"].title.endswith("5 → 2, true 2")
    assert plots["noise_precision"].exact["true"][1] == pytest.approx([10, 10])
    assert noise.exact["true"][0][0] == pytest.approx(10**-0.5)
    damage.missing.setValue(60)
    assert user.window.document.damaged.noise_sigma == pytest.approx(10**-0.5)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"shape": "12, ten"}, "The shape cannot be"),
        ({"ranks": "2, 3"}, "ranks cannot be"),
        ({"shape": "9999x9999x9999"}, "10⁸"),
    ],
)
def test_the_dialog_explains_a_mistake_in_place(user, fields, message):
    scene = user.window.document.scene
    dialog = build(user, **fields)
    assert dialog.isVisible() and message in dialog.problem.text()
    assert user.window.document.scene is scene


@pytest.mark.parametrize("model", range(3))
def test_stepping_by_updates_gives_the_result_of_running(user, model):
    build(user, model, shape="7x6x5", start="3")
    whole = user.run()
    teaching, update, seen = user.window.teaching, page(user, "update"), []
    while not seen or seen[-1].iteration < 2:
        teaching.stepping.update_action.trigger()
        user.wait()
        seen.append(report := user.window.shown.frame.report)
        update.refresh()
        user.until(lambda: update.equation.outline is not None)
        assert not update.equation.outline.isEmpty()
        fit = user.window.shown.frame.fit
        covariance = has_covariance(fit, report.update == "core")
        assert update.equation.lines == notation_of(fit).explain(report.update, covariance).lines
        if len(seen) > 1 and report.update:
            shown = float(update.gain.text().split()[1].replace(",", ""))
            assert shown == pytest.approx(report.lower_bound - seen[-2].lower_bound, rel=0.01, abs=0.01)
        elif len(seen) == 1:  # With nothing before it, the bound itself must not read as a loss.
            assert update.gain.text().startswith("bound = ")
        if report.update == "factor":
            assert update.diagram.graph.lit == {"UUG"[model] + "₁₂₃"[report.mode]}
    assert {"factor", "lambda", "tau"} <= {report.update for report in seen}
    stepped = user.run()
    np.testing.assert_array_equal(stepped.values, whole.values)
    assert stepped.reports == whole.reports


def test_slow_play_steps_to_the_end_and_stops(user, monkeypatch):
    build(user)
    stepping = user.window.teaching.stepping
    monkeypatch.setitem(SPEEDS, stepping.speed, ("iteration", 10))
    user.window.document.change_recipe(settings={"max_iterations": 4})
    asked, go = [], user.window.controls.go
    monkeypatch.setattr(user.window.controls, "go", lambda pace: (asked.append(pace), go(pace)))
    stepping.play_action.trigger()
    user.until(lambda: not stepping.play_action.isChecked())
    # The solver rests after each iteration, and one more step finds that it has finished.
    assert user.window.shown.result.finished and asked == ["iteration"] * 5


def test_the_timeline_rewinds_picture_factors_and_plots_together(user):
    teaching = user.window.teaching
    factors = page(user, "factors")
    for _ in range(2):
        user.window.controls.step()
        user.wait()
    picture, heat = on_show(user).copy(), np.array([row for _, row in factors.charts[0].exact.values()])
    result = user.run()
    teaching.timeline.slider.setValue(1)
    user.wait()
    np.testing.assert_allclose(on_show(user), picture, atol=1e-3)
    np.testing.assert_array_equal([row for _, row in factors.charts[0].exact.values()], heat)
    assert user.window.plots.plots["lower_bound"].exact["lower_bound"][1] == [
        r.lower_bound for r in result.reports[:2]
    ]
    bound = page(user, "bound")
    difference = bound.fit.exact["fit"][1] - bound.complexity.exact["complexity"][1]
    assert difference == pytest.approx([report.lower_bound for report in result.reports[:2]])
    teaching.inside_action.trigger()
    np.testing.assert_array_equal(on_show(user), result.values)


def test_a_ghost_says_when_it_went_and_rewinds_to_its_last_moment(user):
    build(user)
    reports = user.run().reports
    components = page(user, "components")
    number = min(set(reports[0].components[0]) - set(reports[-1].components[0]))
    went = next(report.iteration for report in reports if number not in report.components[0])
    index = components.gallery.index(number)
    assert index.data() == f"✕ at {went}"
    place = components.view.visualRect(index).center()
    user.qtbot.mouseClick(components.view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.wait()
    assert user.window.shown.frame.report.iteration == went - 1
    assert not index.data().startswith("✕")


def test_the_errors_plotted_are_those_of_the_result(user):
    build(user)
    result, damaged = user.run(), user.window.document.damaged
    curves = page(user, "errors").data.exact
    for name, where in (("training", ~damaged.missing), ("held out", damaged.missing)):
        assert curves[name][1][-1] == pytest.approx(
            np.sqrt(np.mean((result.values - damaged.values)[where] ** 2))
        )


@pytest.mark.parametrize("shape", [3.0, 1e5])
def test_the_noise_density_is_the_gamma_posterior_in_sigma(shape):
    sigma, density = noise_density(Report(iteration=1, progress=0, noise_shape=shape, noise_precision=1e-18))
    expected = stats.gamma.pdf(sigma**-2, shape, scale=1e-18 / shape) * 2 / sigma**3
    np.testing.assert_allclose(density, expected, rtol=1e-6)
    assert np.trapezoid(density, sigma) == pytest.approx(1, abs=0.01)


def test_the_uncertainty_map_is_the_result_s_and_goes_with_it(user, tmp_path):
    result, content = user.run("btc"), user.window.viewer.content
    user.window.teaching.uncertainty_action.trigger()
    uncertainty = user.window.teaching.inspector.page("uncertainty")
    uncertainty.button.click()
    user.wait()
    assert content.map is None and uncertainty.button.text() == "Work it out"
    user.window.teaching.show_page("update")
    user.window.teaching.stepping.back_action.trigger()
    user.window.teaching.uncertainty_action.trigger()  # It leaves the rewound moment, which has no map.
    user.wait()
    std = result.std
    np.testing.assert_array_equal(content.map.layer.values, std)
    user.window.sidebar.damage.seed.stepUp()
    user.wait()
    assert content.map is None

    # A student who is handed the project sees the same map, and every other page.
    user.window.document.undo_stack.undo()
    save_project(tmp_path / "class.tsproj", user.window.document.project)
    user.window.opening.open_project(load_project(tmp_path / "class.tsproj"))
    user.window.shown.show_trial(user.window.document.trials[0])
    page(user, "uncertainty")
    np.testing.assert_array_equal(content.map.layer.values, std)
    for name in ("update", "bound", "errors", "factors", "components"):
        assert page(user, name).isVisible()
    assert user.window.teaching.timeline.position.text() == "run again to rewind"


def test_a_click_shows_a_patch_method_s_group_and_its_maps(user):
    user.window.editing.randomize((ts.RandomNoise(level=0.1),))
    user.run("nonlocal")
    patches = page(user, "patches")
    widget, place = user.window.viewer.widget_position((20, 11))
    user.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place)
    user.wait()
    (top, left), (height, width) = patches.group.corners[0], patches.group.size
    assert top <= 20 < top + height and left <= 11 < left + width
    assert len(patches.given.images) == len(patches.fitted.images) > 1
    assert len(patches.maps) >= 2
    user.qtbot.keyClick(patches.map, Qt.Key.Key_Down)
    assert user.window.viewer.content.map.layer.values is next(iter(patches.maps.values()))


def test_noise_alone_reaches_the_line_drawn_for_it():
    given = np.random.default_rng(0).normal(0, 3, (32, 8, 8, 3))
    largest = np.linalg.norm((given - given.mean(0)).reshape(32, -1), 2)
    group = Group((), (8, 8), given, given, np.array([largest]), rank=0, noise_sigma=3)
    assert 0.93 < largest / noise_edge(group) < 1.02


def test_compare_opens_over_the_pictures_when_its_button_is_out_of_sight(user):
    user.run()
    page(user, "errors")
    user.window.runs.compare_action.trigger()
    user.wait()
    chooser, viewer = user.window.runs.chooser, user.window.viewer
    assert viewer.rect().contains(viewer.mapFromGlobal(chooser.geometry().center()))
    chooser.hide()


def test_presenting_fits_a_projector_and_is_undone(user):
    build(user)
    user.run()
    window, teaching = user.window, user.window.teaching
    controls = window.sidebar, window.toolbar, window.menuBar(), window.statusBar()
    points = teaching.timeline.position.font().pointSizeF()
    teaching.present_action.trigger()
    for name in ("update", "bound", "errors", "factors", "components", "uncertainty"):
        page(user, name)
        least = window.minimumSizeHint()
        assert least.width() <= 1280 and least.height() <= 720
        assert all(plot.presenting for plot in window.findChildren(Plot) if plot.isVisible())
    assert not any(part.isVisible() for part in controls)
    assert all(
        text.font().pointSizeF() > 1.4 * points
        for text in teaching.inspector.page("update").findChildren(QLabel)
    )
    assert window.controls.step_action in window.actions()
    teaching.presentation.leave_action.trigger()
    assert all(part.isVisible() for part in controls) and not window.isFullScreen()
    assert teaching.timeline.position.font().pointSizeF() == points


@pytest.mark.parametrize("name", ["run.gif", "run.mp4"])
def test_a_run_is_exported_frame_by_frame(user, tmp_path, name):
    user.window.document.change_recipe(settings={"max_iterations": 3, "max_rank": 8})
    result, teaching = user.run(), user.window.teaching
    user.save(teaching.animation_action, tmp_path / name)
    user.until(lambda: not teaching.animation.busy)
    user.wait()
    frames = ts.load(tmp_path / name).values
    assert len(frames) >= 3 and not np.array_equal(frames[0], frames[-1])
    restored = Image.fromarray(frames[-1, 90:424, 444:862].astype(np.uint8))
    assert np.abs(restored.resize((40, 32), Image.Resampling.BOX) - result.values.clip(0, 255)).mean() < 5
    assert np.abs(frames[-1, :, :432] - frames[0, :, :432]).mean() < 3  # The input stays.


def test_an_animation_of_a_run_that_has_gone_is_not_written(user, tmp_path):
    user.run()
    user.window.teaching.animation.save(tmp_path / "run.gif")
    user.window.shown.clear()
    user.wait()
    assert "not saved" in user.window.notices.text and not (tmp_path / "run.gif").exists()
