"""Runs every example of the manual, and follows its links."""

import doctest
import pkgutil
import re
import shlex
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from docs import make_reference
from tensorstudio.cli import main
from tensorstudio.methods.table import METHODS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
USER_NAMES = [thing for group in make_reference.GROUPS.values() for thing in group]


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


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_to_sections_lead_to_one(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if link[1] not in anchors(page.parent / (link[0] or page.name))] == []


def test_the_reference_is_current_and_whole():
    assert make_reference.PAGE.read_text(encoding="utf-8") == make_reference.page(), "Run `make docs`."
    assert set(ts.__all__) <= {thing.__name__ for thing in USER_NAMES}


def test_the_list_of_methods_is_whole():
    page = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| \[?`([\w-]+)`\S* \| (.+?) \|", page, re.MULTILINE)
    assert dict(listed) == {name: row.title for name, row in METHODS.items()}


def test_the_changelog_and_the_citation_have_this_version():
    assert f"\n## {ts.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert f"\nversion: {ts.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


@pytest.mark.parametrize("thing", USER_NAMES, ids=lambda thing: thing.__name__)
def test_every_name_for_users_has_an_example(thing):
    assert "Examples" in thing.__doc__
    assert ">>>" in thing.__doc__


def test_the_examples_in_docstrings_hold(tmp_path, monkeypatch):
    runner, finder = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), doctest.DocTestFinder()
    for found in pkgutil.walk_packages(ts.__path__, "tensorstudio."):
        if ">>>" in Path(found.module_finder.find_spec(found.name).origin).read_text(encoding="utf-8"):
            for test in finder.find(import_module(found.name), extraglobs={"ts": ts, "np": np}):
                (folder := tmp_path / test.name).mkdir()
                monkeypatch.chdir(folder)
                runner.run(test)
    assert runner.tries > 50
    assert runner.failures == 0
