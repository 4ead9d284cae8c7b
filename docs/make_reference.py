"""Writes reference.md from the docstrings: make docs. A test holds the page to them."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic
from tensorstudio.files import describe, save_mask

PAGE = Path(__file__).with_name("reference.md")
GROUPS = {
    "Restoring": [ts.restore, ts.Run, ts.Result, ts.Report, ts.InputError],
    "Data and files": [ts.Dataset, ts.load, ts.save, ts.sample, ts.load_mask, save_mask, describe, synthetic],
    "Damage": [ts.apply_damage, ts.RandomGaps, ts.RandomNoise, ts.MarkOutliers, ts.MarkDust],
    "Scoring and comparing": [ts.score, ts.compare, ts.Comparison, ts.load_comparison, ts.save_factors],
    "Projects": [ts.Project, ts.Scene, ts.save_project, ts.load_project, ts.save_handout],
    "The window": [ts.show],
}
# The members of the other classes serve the window, and may change.
WITH_MEMBERS = ts.Run, ts.Result, ts.Dataset, ts.Comparison
HOMES = {save_mask: "tensorstudio.files", describe: "tensorstudio.files", synthetic: synthetic.__module__}
OPENING = """# API reference

Made from the docstrings by `make docs`. [Python](api.md) is the guide. The examples assume
`import numpy as np`, `import tensorstudio as ts`, and an import of any name that is written without `ts.`"""


def arguments(thing) -> str:
    """Return the signature without `self` and the annotations, whose types the docstring gives in words."""
    parameters = inspect.signature(thing).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare)).replace("<factory>", "...")


def entries(section: str) -> Iterator[str]:
    """Yield a section's terms, each with the text that is indented under it, as the items of a list."""
    for term, text in re.findall(r"^(\S.*)((?:\n +.*)*)", section, re.MULTILINE):
        name, _, kind = term.partition(" : ")
        head = f"- `{name}` ({kind})" if kind else f"- `{name}`"
        yield f"{head}: {' '.join(text.split())}" if text else head


def markdown(thing) -> Iterator[str]:
    """Yield the paragraphs of a docstring in NumPy's style."""
    summary, *sections = re.split(r"^(.+)\n-{3,}\n", inspect.getdoc(thing), flags=re.MULTILINE)
    yield summary.strip()
    for title, section in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{section.strip()}\n```"
        else:
            yield f"**{title}**"
            yield "\n".join(entries(section))


def members(owner: type) -> Iterator[str]:
    """Yield a class's properties as a list, and then each of its methods."""
    public = {name: each for name, each in vars(owner).items() if not name.startswith("_")}
    if properties := {
        name: each for name, each in public.items() if isinstance(each, property | cached_property)
    }:
        yield "**Properties**"
        yield "\n".join(f"- `{name}`: {' '.join(each.__doc__.split())}" for name, each in properties.items())
    for name, each in public.items():
        if inspect.isfunction(each):
            yield f"#### {owner.__name__}.{name}\n\n`{name}{arguments(each)}`"
            yield from markdown(each)


def paragraphs() -> Iterator[str]:
    yield OPENING
    yield "\n".join(
        f"- **{title}:** " + ", ".join(f"[{each.__name__}](#{each.__name__.lower()})" for each in things)
        for title, things in GROUPS.items()
    )
    for title, things in GROUPS.items():
        yield f"## {title}"
        for thing in things:
            called = arguments(thing) if "\nParameters\n" in inspect.getdoc(thing) else ""
            yield f"### {thing.__name__}\n\n`{HOMES.get(thing, 'ts')}.{thing.__name__}{called}`"
            yield from markdown(thing)
            if thing in WITH_MEMBERS:
                yield from members(thing)


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
