"""Runs every example of the manual, and follows its links."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def _folder_of_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head = ts.sample("head")
    ts.save("photo.png", ts.Dataset(np.uint8(ts.sample("astronaut").values[::6, ::6]), "image"))
    ts.save("clip.mp4", ts.Dataset(np.uint8(ts.sample("bunny").values[:6, ::5, ::5]), "video", fps=25))
    ts.save("t1.nii.gz", ts.Dataset(head.values[::5, ::5, ::5], "volume", head.affine))


@pytest.mark.usefixtures("_folder_of_files")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("tensorstudio "):
                words = shlex.split(line, comments=True)[1:]
                expanded = [
                    each for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])
                ]
                assert main(list(map(str, expanded))) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
