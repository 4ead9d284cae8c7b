"""The bound's two parts, and the posterior of the noise."""

import math

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.data.result import Report
from tensorstudio.gui.classroom.pages.page import Page
from tensorstudio.gui.plots.plot import Plot, settled_range
from tensorstudio.gui.state.shown import ShownRun
from tensorstudio.gui.widgets.theme import series_colour


def noise_density(report: Report) -> tuple[Array, Array]:
    """Return values of σ and their density under q, in which τ = 1/σ² has a Gamma distribution."""
    assert report.noise_shape and report.noise_precision
    shape, reach = report.noise_shape, 2.5 / math.sqrt(report.noise_shape)
    relative = np.exp(np.linspace(-min(reach, 2), min(reach, 2), 201))
    rate_times_tau, sigma = shape / relative**2, relative * report.noise_precision**-0.5
    return sigma, 2 / sigma * np.exp(shape * np.log(rate_times_tau) - rate_times_tau - math.lgamma(shape))


class BoundPage(Page):
    """The lower bound is fit minus complexity. Beside them, what the model believes about the noise."""

    def __init__(self, shown: ShownRun) -> None:
        super().__init__(shown)
        tip = "The expected log likelihood of the known values."
        self.fit = self.add_plot("Fit", "iteration", "nats", tip)
        tip = "KL(q ‖ prior): what the fit costs. The bound is fit minus this."
        self.complexity = self.add_plot("Complexity", "iteration", "nats", tip)
        tip = "The density of σ under q(τ). The dashed line is the true value."
        self.noise = self.add_plot("Noise posterior", "σ", "density", tip)
        self.noise.getAxis("left").setStyle(showValues=False)

    def refresh(self) -> None:
        history, frame = self.now
        reports = [report for report in history.block_reports(frame) if not report.update]
        at = [float(report.iteration) for report in reports]
        if frame.report.update:
            reports.append(frame.report)
            at.append(frame.report.iteration - 0.5)
        fits, bounds = np.array([(report.fit, report.lower_bound) for report in reports]).T
        self._show_part(self.fit, "Fit", at, fits, 2)
        self._show_part(self.complexity, "Complexity", at, fits - bounds, 4)
        self._show_noise(frame.report)

    def _show_part(self, chart: Plot, name: str, at: list[float], values: Array, colour: int) -> None:
        chart.begin(f"{name}  {values[-1]:,.0f}")
        chart.line(name.lower(), at, values, colour)
        low, high = settled_range(values.tolist())
        falling, _ = settled_range((-values).tolist())
        chart.span_iterations(at[-1])
        chart.setYRange(low, max(high, -falling), padding=0.06)

    def _show_noise(self, report: Report) -> None:
        if report.noise_shape is None:
            self.noise.begin("No noise posterior: σ was given")
            return
        chart, (sigma, density) = self.noise, noise_density(report)
        chart.begin("Noise posterior")
        shade = series_colour(1)
        shade.setAlpha(60)
        chart.line("density", sigma, density, 1, fillLevel=0, fillBrush=shade)
        ends, top = [sigma[0], sigma[-1]], 1.25 * density.max()
        if true := self.shown.truth.noise_sigma:
            chart.line("true", [true, true], [0, top], chart.faint_ink, dashed=True)
            chart.tag("true", true, top, chart.faint_ink, (float(true > sigma.mean()), 0))
            ends.append(true)
        chart.setRange(xRange=(min(ends), max(ends)), yRange=(0, top), padding=0.04)
