"""Tables as CSV, Markdown, LaTeX and HTML, in which a user's text stays text."""

import csv
import io
import math
import re
import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from tensorstudio.errors import InputError
from tensorstudio.files import PathLike, replacing

Row = Mapping[str, Any]

_WORDS = {math.inf: "∞", True: "yes", False: "no"}


@dataclass(frozen=True)
class Column:
    """`key` names the value in a row, and heads the CSV; `title` heads the tables that people read."""

    key: str
    title: str  # Empty for a column that only the CSV has.
    style: str = ""  # A number's format; none for text.
    has_sd: bool = False  # The row holds key_mean and key_sd.
    group: str = ""  # A heading that it shares with its neighbours.
    stored: bool = True  # False for a column that the CSV does not have.

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys of its values in a row."""
        return (f"{self.key}_mean", f"{self.key}_sd") if self.has_sd else (self.key,)

    def text(self, row: Row) -> str:
        """Return its cell of a row, for people to read."""
        values = [row[key] for key in self.keys if row.get(key) is not None]
        texts = [_WORDS[each] if _has_word(each) else format(each, self.style) for each in values]
        return printable(" ± ".join(texts)) if texts or not self.style else "–"


class Cell(NamedTuple):
    """A cell for people to read."""

    text: str
    bold: bool
    marks: str  # Each refers to a note.


@dataclass(frozen=True)
class Table:
    """Columns and rows, with a few lines of notes below.

    A row may have keys that no column shows. Of those, "bold" lists the keys whose cells are bold, and
    "marks" gives by key the signs that refer to notes.
    """

    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()

    @property
    def shown(self) -> list[Column]:
        """The columns that people read. One that is alone under its heading takes that as its title."""
        columns = [column for column in self.columns if column.title]
        alone = len(self._titles) == 1 and all(column.group for column in columns if column.style)
        return [replace(c, title=c.group, group="") if alone and c.group else c for c in columns]

    @property
    def _titles(self) -> set[str]:
        return {column.title for column in self.columns if column.group}

    @property
    def remarks(self) -> list[str]:
        """The notes, after what the cells hold if no title says so."""
        unsaid = self._titles - {column.title for column in self.shown}
        return [printable(note) for note in (*(f"{title}." for title in unsaid), *self.notes)]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each shared heading, with how many columns it spans; none if no column has one."""
        groups = [(name, len(list(own))) for name, own in groupby(column.group for column in self.shown)]
        return groups if any(name for name, _ in groups) else []

    def cells(self) -> list[list[Cell]]:
        """Return the body."""
        return [
            [
                Cell(c.text(row), c.key in row.get("bold", ()), row.get("marks", {}).get(c.key, ""))
                for c in shown
            ]
            for shown in [self.shown]
            for row in self.rows
        ]

    def csv(self) -> str:
        """Return every digit, for programs to read."""
        keys = [key for column in self.columns if column.stored for key in column.keys]
        text = io.StringIO()
        csv.writer(text).writerows([keys, *([_csv_cell(row.get(key)) for key in keys] for row in self.rows)])
        return text.getvalue()

    def markdown(self) -> str:
        """Return a Markdown table."""
        head = [_markdown(", ".join(filter(None, (each.group, each.title)))) for each in self.shown]
        rule = ["---:" if column.style else "---" for column in self.shown]
        body = self._body(_markdown, "**{}**", "{}")
        table = "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *body))
        return table + "".join(f"\n{_markdown(note)}\n" for note in self.remarks)

    def latex(self) -> str:
        """Return a tabular that needs no package."""
        shown = self.shown
        groups = [rf"\multicolumn{{{span}}}{{c}}{{{_latex_cell(name)}}}" for name, span in self.groups]
        heads = [*filter(None, [groups]), [_latex_cell(column.title) for column in shown]]
        body = self._body(_latex_cell, r"\textbf{{{}}}", r"\rlap{{\textsuperscript{{{}}}}}")
        notes = [
            [rf"\multicolumn{{{len(shown)}}}{{l}}{{\rlap{{\footnotesize {_latex_cell(line)}}}}}"]
            for line in self._wrapped_remarks()
        ]
        lines = [rf"\begin{{tabular}}{{{''.join('r' if column.style else 'l' for column in shown)}}}"]
        for part in (heads, body, notes):
            lines += [r"\hline", *(" & ".join(line) + r" \\" for line in part)]
        tabular = "\n".join([*lines, r"\end{tabular}", ""])
        return _LETTER + tabular if r"\tsletter{" in tabular else tabular

    def html(self) -> str:
        """Return an HTML table."""
        sides = [f'style="text-align: {"right" if column.style else "left"}"' for column in self.shown]

        def line(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag} {side}>{text}</{tag}>" for side, text in zip(sides, texts, strict=True))

        groups = [
            f'<th colspan="{n}" style="text-align: center">{escape(name)}</th>' for name, n in self.groups
        ]
        heads = filter(None, ["".join(groups), line("th", [escape(column.title) for column in self.shown])])
        body = (line("td", texts) for texts in self._body(escape, "<b>{}</b>", "<sup>{}</sup>"))
        head, rest = ("".join(f"<tr>{each}</tr>" for each in part) for part in (heads, body))
        notes = "<br>".join(map(escape, self.remarks))
        # The classes keep a notebook from reading $ in a name as mathematics.
        table = f"<table><thead>{head}</thead><tbody>{rest}</tbody></table><small>{notes}</small>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'

    _repr_html_ = html
    __str__ = markdown

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the table in the form that the suffix names: .csv, .md or .tex."""
        form = {".csv": self.csv, ".md": self.markdown, ".tex": self.latex}.get(Path(path).suffix.lower())
        if not form:
            raise InputError(f"{path} cannot hold a table: give a name that ends in .csv, .md or .tex.")
        with replacing(path, overwrite) as draft:
            draft.write_bytes(form().encode())

    def _body(self, escaped: Callable[[str], str], bold: str, raised: str) -> list[list[str]]:
        def written(cell: Cell) -> str:
            marks = raised.format(escaped(cell.marks)) if cell.marks else ""
            return (bold if cell.bold else "{}").format(escaped(cell.text)) + marks

        return [list(map(written, line)) for line in self.cells()]

    def _wrapped_remarks(self) -> list[str]:
        """Return the notes as one paragraph, in lines that are about as wide as the table."""
        lines = [[column.title for column in self.shown], *([c.text for c in line] for line in self.cells())]
        width = sum(max(map(len, column)) + 3 for column in zip(*lines, strict=True))
        paragraph = " ".join(re.sub(r"^(\W) ", r"\1", note) for note in self.remarks)  # A mark clings.
        return textwrap.wrap(paragraph, max(30, width))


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


def _has_word(value: Any) -> bool:
    return isinstance(value, bool) or value == math.inf


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _csv_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # A spreadsheet would take these for a formula.
    guard = "'" if value.lstrip().startswith(("=", "+", "-", "@")) else ""
    return guard + "\n".join(map(printable, value.split("\n")))  # A traceback keeps its lines.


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
    "−": "$-$",
    "Δ": r"$\Delta$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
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
