import csv
import io
import math
import shutil
import subprocess

import pytest

import tensorstudio as ts
from tensorstudio.comparing.tables import Column, Table


def named(name):
    return Table([Column("file", "File"), Column("psnr", "PSNR", ".1f")], [{"file": name, "psnr": -1 / 3}])


@pytest.mark.parametrize("name", ["a, \"b\" 'c'.png", "été 图.png", "<b>_%.png", "two\nlines"])
def test_csv_gives_back_names_and_every_digit(name, tmp_path):
    named(name).save(tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.DictReader(file)) == [{"file": name, "psnr": repr(-1 / 3)}]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_csv_holds_no_formula(name):
    assert next(csv.DictReader(io.StringIO(named(name).csv())))["file"] == "'" + name


@pytest.mark.parametrize(
    ("name", "markdown", "latex"),
    [
        ("a_b 5%", r"a\_b 5%", r"a\_b 5\%"),
        ("<b>|&", r"\<b\>\|\&", r"\textless{}b\textgreater{}\textbar{}\&"),
        (r"\input{x}", r"\\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]--é", r"\[1\]--é", "{[}1]-{}-é"),
        ("a\nb\udcff", "a\ufffdb\ufffd", "a?b?"),
    ],
)
def test_names_stay_text(name, markdown, latex):
    assert named(name).markdown().splitlines()[2] == f"| {markdown} | -0.3 |"
    assert named(name).latex().splitlines()[4] == rf"{latex} & -0.3 \\"


def test_deviations_and_absent_values():
    rows = [{"x_mean": 1.25, "x_sd": 0.5}, {"x_mean": math.inf}, {}]
    table = Table([Column("x", "X", ".2f", has_sd=True)], rows)
    assert table.csv().split() == ["x_mean,x_sd", "1.25,0.5", "inf,", ","]
    assert table.latex().splitlines()[4:7] == [r"1.25 $\pm$ 0.50 \\", r"$\infty$ \\", r"– \\"]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(ts.InputError, match=r"\.csv"):
        named("a").save(tmp_path / "t.xlsx")


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex", "lualatex"])
def test_latex_compiles_whatever_the_names(tmp_path, engine):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    letters = "".join(map(chr, [*range(0x500), *range(0x2000, 0x2200), 0xFEFF, 0xFFFF, 0xDCFF, 0x10FFFF]))
    names = ["写真 🙂.png", "e\u0301te\u0301 Łódź.png", "^^41 ^^M", "*", "[1]", r"\end{document}"]
    names += [letters[start : start + 16] for start in range(0, len(letters), 16)]
    Table([Column("file", "File")], [{"file": name} for name in names]).save(tmp_path / "t.tex")
    document = r"\documentclass{article}\begin{document}\setbox0\hbox{\input{t}\input{t}}\box0\end{document}"
    (tmp_path / "paper.tex").write_text(document)

    done = subprocess.run([engine, "-halt-on-error", "-interaction=batchmode", "paper"], cwd=tmp_path)

    log = (tmp_path / "paper.log").read_text("latin-1")
    assert done.returncode == 0, log[-1000:]
    assert "Missing character" not in log
