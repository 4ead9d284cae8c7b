"""A lecture on the published models, and what a fit says of its own end."""

import numpy as np
import pytest
from PyQt6.QtWidgets import QCheckBox

import tensorstudio as ts
from tensorstudio.gui.classroom.equation import typeset
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.methods.table import METHODS
from tensorstudio.teaching.staging import SceneBuilder

TENSOR = {"tensor": "cp", "shape": [12, 11, 10], "ranks": 2, "snr": 10, "missing": 0.3, "max_rank": 5}


def stage(user, **values):
    user.window.document.open(SceneBuilder().change(TENSOR | values))


def page(user, name):
    user.window.teaching.show_page(name)
    user.wait()
    stack = user.window.teaching.inspector.stack
    user.until(lambda: isinstance(stack.currentWidget(), Page))
    return stack.currentWidget()


def repeat(user, method="bcpf", **settings):
    damaged, recipe = user.window.document.damaged, user.window.document.recipe
    return ts.restore(damaged.data, ~damaged.missing, method, denoise=recipe.denoise, **settings)


@pytest.mark.parametrize("method", ["bcpf", "btc", "btrd"])
def test_every_equation_can_be_typeset(method):
    notation = METHODS[method].solver.model_type.notation
    shared = "factor", "lambda", "tau", "weights", "extrapolate", "birth", "restart", "gauge", "prune", None
    every = {
        each.explain(update, covariance).lines
        for each in (notation, notation.paper)
        for update in (*shared, *each.updates)
        for covariance in (False, True)
    }
    assert not any(typeset(lines).isEmpty() for lines in every)


def test_the_switch_brings_the_thesis_s_equations_and_takes_smoothness_away(user):
    section = user.window.sidebar.method
    section.advanced.setChecked(True)
    assert [box.isChecked() for box in section.smooth.boxes.values()] == [True, True]
    section.smooth.boxes[0].click()
    assert user.window.document.recipe.settings == {"smooth_axes": (1,)}
    switch = next(iter(section.forms[0].editors.values()))
    assert isinstance(switch, QCheckBox) and switch.text() == "As published"
    switch.click()
    assert user.window.document.recipe.settings == {"published": True} and section.smooth.isHidden()
    user.window.document.change_settings(max_rank=4)
    user.window.teaching.stepping.update_action.trigger()
    update = page(user, "update")
    update.refresh()
    assert "(2.12)" in update.equation.lines[-1] and update.title.text() == "Factor A₁"
    parents = {each.key: each.parents for each in update.diagram.graph.variables if not each.fixed}
    assert parents == {
        "λ": ("prior",),
        **dict.fromkeys(("A₁", "A₂", "A₃"), ("λ",)),
        "y": ("A₁", "A₂", "A₃", "τ"),
        "τ": ("noise_prior",),
    }


def test_no_star_gives_away_a_hidden_model(user):
    lists = []
    for model in ("cp", "tucker", "ring"):
        stage(user, tensor=model, hidden=True)
        user.wait()
        lists.append(user.window.sidebar.method.methods.grab().toImage())
    assert lists[0] == lists[1] == lists[2]
    user.window.document.hide_truth(False)
    assert user.window.sidebar.method.methods.grab().toImage() != lists[2]


def test_a_plain_tensor_is_smooth_only_along_the_modes_that_are_ticked(user):
    stage(user)
    boxes = user.window.sidebar.method.smooth.boxes
    assert {box.text(): box.isChecked() for box in boxes.values()} == dict.fromkeys("123", False)
    boxes[2].click()
    assert user.window.document.recipe.settings["smooth_axes"] == (2,)


def test_each_update_is_a_stair_and_lambda_is_plotted_on_a_log_axis(user):
    stage(user, published=True)
    for _ in range(4):
        user.window.teaching.stepping.update_action.trigger()
        user.wait()
    reports, plots = user.window.shown.reports, user.window.plots.plots
    x, y = plots["lower_bound"].curves["lower_bound"].getData()
    assert list(y[::2]) == [report.lower_bound for report in reports] and 0 < x[0] < x[-1] < 1
    assert all((np.diff(x) == 0) != (np.diff(y) == 0))
    result, plot = user.run(), plots["precisions"]
    last = result.reports[-1]
    ends = [plot.exact[f"component {number + 1}"][1][-1] for number in range(5)]
    assert [ends[number] for number in last.components[0]] == list(last.precisions[0])
    assert np.isnan(ends).sum() == 3
    assert all(10**at == pytest.approx(float(text)) for at, text in plot.getAxis("left")._tickLevels[0])


def test_ranks_have_a_legend_that_flags_a_limit(user):
    stage(user, tensor="tucker", ranks=[2, 3, 4], method="btc", max_rank=[4, 2, 6])
    user.run()
    legend = list(user.window.plots.plots["starting_ranks"].legend)
    assert legend[:2] == ["mode 1: 2, true 2", "mode 2: 2 at limit, true 3"]


@pytest.mark.parametrize("settings", [{}, {"block_size": 24}], ids=["goes on", "begins again"])
def test_continue_gives_the_run_with_the_higher_limit_in_the_same_row(user, settings):
    window, settings = user.window, settings | {"max_rank": 8}
    window.document.change_settings(max_iterations=2, **settings)
    user.run()
    user.run("biharmonic")
    assert not window.controls.continuing.action.isEnabled()
    window.shown.show_trial(window.document.trials[0])
    for limit in (4, 8):  # The first has to make its run again, and the second still holds it.
        assert window.progress.text.text().startswith(f"Not converged after {limit // 2} iterations")
        window.controls.continuing.action.trigger()
        user.until(lambda: not window.runner.active)
        user.wait()
        result, expected = window.shown.result, repeat(user, max_iterations=limit, **settings)
        np.testing.assert_array_equal(result.values, expected.values)
        assert [trial.result is result for trial in window.document.trials] == [True, False]
        assert [f.report.lower_bound for f in window.shown.frames] == [
            r.lower_bound for r in expected.reports
        ]


def test_a_converged_run_says_so_and_cannot_be_continued(user):
    stage(user)
    user.run()
    assert user.window.progress.text.text().startswith("Converged in")
    assert not user.window.controls.continuing.action.isEnabled()


def test_the_run_before_is_the_one_that_was_run_before(user):
    stage(user)
    errors = []
    for rank in (1, 2, 3):
        user.window.document.change_settings(max_rank=rank, max_iterations=4)
        result = user.run()
        errors.append(np.sqrt(np.mean((result.values - user.window.document.scene.data.values) ** 2)))
        if rank == 1:
            page(user, "errors")
            page(user, "bound")
    for shown in (2, 1):
        user.window.shown.show_trial(user.window.document.trials[shown])
        chart = page(user, "errors").truth
        user.until(lambda: chart.exact["run before"][1][-1] == pytest.approx(errors[shown - 1]))  # noqa: B023


def test_the_viewer_shows_the_posterior_of_the_result(user):
    stage(user, noise=0.02, noise_kind="salt-and-pepper", denoise=True)
    result, content = user.run(), user.window.viewer.content
    page(user, "uncertainty")
    left, right = content.sides("Side by side", with_input=False)
    assert "Var(x)" in left.caption and "predictive" in right.caption
    np.testing.assert_allclose(left.layer.values**2, result.posterior_variance)
    samples = page(user, "samples")
    samples.button.click()
    user.wait()
    left, right = content.sides("Side by side", with_input=False)
    assert right.caption.startswith("Sample 2") and right.look == content.look and left.layer is content.input
    np.testing.assert_array_equal(right.layer.values, result.draw(seed=1))
    page(user, "outliers")
    assert result.outliers.any() and np.array_equal(content.map.layer.values, result.outliers)


@pytest.mark.parametrize("method", ["bcpf", "btc"])
def test_the_loadings_drawn_are_those_of_the_result(user, method):
    stage(user, method=method)
    loadings = user.run().loadings
    for mode, chart in enumerate(page(user, "loadings").charts):
        np.testing.assert_allclose(chart.exact["component 2"][1], loadings.factors[mode][:, 1])
        np.testing.assert_allclose(chart.exact["component 2, high"][1], loadings.band(mode)[1][:, 1])


def test_every_page_copes_with_a_rank_that_outgrows_its_start(user, monkeypatch):
    monkeypatch.setattr("tensorstudio.models.tuned.DETAIL_MARGIN", 0.5)  # The ranks then start low.
    stage(user, tensor="tucker", shape=[20, 8, 8], ranks=[14, 4, 4], snr=30, missing=0, method="btc")
    user.window.document.change_settings(max_rank=None)
    reports = user.run().reports
    assert reports[-1].starting_ranks > reports[0].starting_ranks
    for name in ("update", "factors", "loadings", "components"):
        for place in (0, len(reports)):
            user.window.shown.seek(place)
            assert page(user, name).isVisible()
    assert page(user, "components").gallery.rowCount() == reports[-1].starting_ranks[0]
