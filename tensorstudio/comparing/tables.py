"""Tables as CSV, Markdown and LaTeX, in which a user's text stays text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, replacing

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    """`key` names the value in a row, and heads the CSV; `title` heads the tables that people read."""

    key: str
    title: str
    style: str = ""  # A number's format; none for text.
    has_sd: bool = False  # The row holds key_mean and key_sd.

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys of its values in a row."""
        return (f"{self.key}_mean", f"{self.key}_sd") if self.has_sd else (self.key,)

    def text(self, row: Row) -> str:
        """Return its cell of a row, for people to read."""
        values = [row[key] for key in self.keys if row.get(key) is not None]
        texts = ["∞" if value == math.inf else format(value, self.style) for value in values]
        return printable(" ± ".join(texts)) if texts or not self.style else "–"


@dataclass(frozen=True)
class Table:
    """Columns and rows. A row may have keys that no column shows."""

    columns: Sequence[Column]
    rows: Sequence[Row]

    def csv(self) -> str:
        """Return every digit, for programs to read."""
        keys = [key for column in self.columns for key in column.keys]
        text = io.StringIO()
        csv.writer(text).writerows([keys, *([_csv_cell(row.get(key)) for key in keys] for row in self.rows)])
        return text.getvalue()

    def markdown(self) -> str:
        """Return a Markdown table."""
        head, *body = ([_MARKDOWN.sub(r"\\\g<0>", cell) for cell in line] for line in self._lines())
        rule = ["---:" if column.style else "---" for column in self.columns]
        return "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *body))

    def latex(self) -> str:
        """Return a tabular that needs no package."""
        head, *body = (" & ".join(map(_latex_cell, line)) + r" \\" for line in self._lines())
        sides = "".join("r" if column.style else "l" for column in self.columns)
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", head, r"\hline", *body, r"\hline"]
        tabular = "\n".join([*lines, r"\end{tabular}", ""])
        return _LETTER + tabular if r"\tsletter{" in tabular else tabular

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the table in the form that the suffix names: .csv, .md or .tex."""
        form = {".csv": self.csv, ".md": self.markdown, ".tex": self.latex}.get(Path(path).suffix.lower())
        if not form:
            raise InputError(f"{path} cannot hold a table: give a name that ends in .csv, .md or .tex.")
        with replacing(path, overwrite) as draft:
            draft.write_bytes(form().encode())

    def _lines(self) -> list[list[str]]:
        cells = [[column.text(row) for column in self.columns] for row in self.rows]
        return [[column.title for column in self.columns], *cells]


def printable(text: str) -> str:
    """Replace line breaks, terminal codes, and a file name's bytes that are not text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def settings_text(settings: Mapping[str, Any]) -> str:
    """Write settings as "max_rank=20, smooth=False"."""
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def method_text(method: str, settings: str) -> str:
    """Write a method's name, with any settings in brackets."""
    return f"{method} ({settings})" if settings else method


def ranks_text(ranks: Sequence[int]) -> str:
    """Write ranks as "20×20×3"."""
    return "×".join(map(str, ranks))


def _csv_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # A spreadsheet would take these for a formula.
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)


_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # At the start of a row, these two would be read as part of the \\ before.
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "\ufffd": "?",
}


# All but ASCII, the dash, and the Latin-1 letters that LaTeX's default fonts can build.
_RARE = re.compile("[^ -~–À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
# Sets a letter if the document's engine and fonts have it, and otherwise its code point.
_LETTER = r"""\providecommand{\tsletter}[2]{{\def\TextSymbolUnavailable##1{#2}%
  \ifdefined\Umathcode\iffontchar\font`#1 #1\else#2\fi
  \else\ifcsname u8:\detokenize{#1}\endcsname#1\else#2\fi\fi}}%
"""


def _latex_cell(text: str) -> str:
    escaped = unicodedata.normalize("NFC", text).translate(str.maketrans(_LATEX))  # macOS splits off accents.
    return _RARE.sub(_latex_letter, re.sub("-(?=-)", "-{}", escaped))


def _latex_letter(found: re.Match[str]) -> str:
    code = f"(U+{ord(found[0]):04X})"
    return rf"\tsletter{{{found[0]}}}{{{code}}}" if found[0].isprintable() else code
