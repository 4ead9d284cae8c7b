"""What `compare` returns: a record of each run, and the tables and figures that follow from them."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tensorstudio.comparing import paper
from tensorstudio.comparing.inset import InsetLike, checked_inset
from tensorstudio.comparing.ledger import stored_previews, stored_rows
from tensorstudio.comparing.measures import FIELDS, scores_for
from tensorstudio.comparing.statistics import by_damage, by_name
from tensorstudio.comparing.tables import Column, Row, Table
from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, as_path, check_writable, replacing
from tensorstudio.settings import Setting

if TYPE_CHECKING:  # matplotlib is slow to import.
    from tensorstudio.comparing.plate import Plate


class Comparison(Sequence[Row]):
    """A sequence of records, one for each run: ``pandas.DataFrame(comparison)`` makes it a frame.

    A record is a dict with the columns of results.csv. A table has `markdown`, `latex`, `csv` and `save`,
    and a figure is matplotlib's. All of them show themselves in a notebook.

    Examples
    --------
    >>> cat = ts.Dataset(ts.sample("cat").values[::8, ::8], "image")
    >>> runs = ts.compare(cat, {"Smooth": "biharmonic", "Low rank": "halrtc"}, missing=0.5, jobs=1)
    >>> print(runs.table("psnr").markdown())
    | Method | 50% missing |
    | --- | ---: |
    | Smooth | **...** |
    | Low rank | ... |
    ...
    """

    def __init__(
        self, records: Sequence[Row], folder: Path, baseline: str | None = None, inset: InsetLike = None
    ) -> None:
        self.records = list(records)
        self._folder, self._baseline, self._inset = folder, baseline, inset

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: Any) -> Any:
        return self.records[index]

    @property
    def failures(self) -> list[Row]:
        """The records of the runs that failed. Each has its `error`, and perhaps a `traceback`."""
        return [row for row in self if row["error"]]

    def table(self, *scores: str) -> Table:
        """Return the methods by the damage, with the best in bold.

        `scores` are among "psnr", "ssim", "rrse" and "seconds". By default they are PSNR and SSIM, or RRSE
        for plain tensors.
        """
        lead, *others = scores_for(self)
        usual = [lead, *(each for each in others if each.key == "ssim")]
        return paper.methods_by_damage(self, [paper.measure(key) for key in scores] or usual)

    def differences(self, baseline: str | None = None, score: str | None = None) -> Table:
        """Return each method's score minus the baseline's on the same inputs, with a 95% interval.

        `baseline` is a method's name in the tables; by default, the first's.
        """
        return paper.paired_differences(self, self._baseline_named(baseline), self._score(score))

    def summary(self, by_file: bool = False) -> Table:
        """Return the mean and sample SD of every measure, over seeds and, unless `by_file`, over files."""
        return paper.summary_table(self, by_file)

    def figure(self, baseline: str | None = None, score: str | None = None) -> "Plate":
        """Return a chart of the mean score, the paired differences and the time, against the damage."""
        from tensorstudio.comparing.figures import chart

        return chart(self, self._score(score), self._baseline_named(baseline))

    def pictures(self, damage: int = 0, inset: InsetLike = None) -> "Plate":
        """Return the original, the input and each method's result at seed 0, for up to 12 files.

        Parameters
        ----------
        damage : int
            Which of the table's kinds of damage, from 0.
        inset : bool or (x, y) or (x, y, side), optional
            Show a part enlarged. True takes the part where the original has most detail. Otherwise give its
            middle as shares of the width and the height, and its side as a share of the shorter of them.
        """
        from tensorstudio.comparing.figures import sheet

        damages = list(by_damage(self).items())
        title, rows = damages[Setting(int, 0, "", "", maximum=len(damages) - 1).checked("damage", damage)]
        inset = self._inset if inset is None else checked_inset(inset)
        return sheet(title, rows, lambda row: stored_previews(self._folder, row["run"]), inset)

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write results.csv, each table as CSV, Markdown and LaTeX, and each figure as PNG and PDF."""
        folder = as_path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        check_writable(folder / "results.csv", overwrite)
        results_table(self).save(folder / "results.csv", overwrite)
        tables = {"table": self.table(), "summary": self.summary(), "summary-by-file": self.summary(True)}
        tables |= {"differences": self.differences()} if len(by_name(self)) > 1 else {}
        for name, table in tables.items():
            for suffix in (".csv", ".md", ".tex"):
                table.save(folder / (name + suffix), overwrite)
        for name, figure in self._figures():
            for form in ("png", "pdf"):
                with replacing(folder / f"{name}.{form}", overwrite) as draft:
                    figure.savefig(draft, format=form)

    def _figures(self) -> Iterator[tuple[str, "Plate"]]:
        yield "figure", self.figure()
        for number in range(len(by_damage(self))):
            yield f"pictures-{number + 1}", self.pictures(number)

    def _score(self, key: str | None) -> Column:
        return paper.measure(key) if key else scores_for(self)[0]

    def _baseline_named(self, wanted: str | None) -> str:
        return paper.chosen_baseline(wanted or self._baseline, {row["name"]: row["method"] for row in self})

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(by_name(self))}; runs: {len(self)}, failed: {len(self.failures)}>"

    def _repr_html_(self) -> str | None:
        return self.table().html() + self.figure().html() + failures_html(self) if self else None


def failures_html(comparison: Comparison) -> str:
    """Return a traceback, or else an error, for each method that failed."""
    failures = {row["name"]: row["traceback"] or row["error"] for row in comparison.failures}
    return "".join(f"<pre>{html.escape(f'{name} failed: {text}')}</pre>" for name, text in failures.items())


def results_table(records: Sequence[Row]) -> Table:
    """Return a row for each run, with every field."""
    return Table([Column(key, key) for key in FIELDS], records)


def load_comparison(folder: PathLike) -> Comparison:
    """Read the runs in a comparison's folder, from this release or an earlier one. Nothing is run.

    Parameters
    ----------
    folder : path
        What was given to `compare`, or to the command as -o.

    Returns
    -------
    Comparison
        The runs as they were recorded.

    Raises
    ------
    InputError
        If the folder holds no runs.

    Examples
    --------
    >>> _ = ts.compare(np.outer(range(9), range(8)), "halrtc", missing=0.3, folder="paper")
    >>> ts.load_comparison("paper")
    <Comparison of HaLRTC; runs: 1, failed: 0>
    """
    if not (records := stored_rows(as_path(folder))):
        raise InputError(f"{folder} holds no runs of a comparison. Give the folder that has runs/ in it.")
    return Comparison(records, as_path(folder).absolute())
