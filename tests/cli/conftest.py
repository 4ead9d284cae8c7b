"""A folder with small files, and a way to run the command in it."""

from types import SimpleNamespace

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.cli import main


@pytest.fixture(scope="session")
def pixels():
    return ts.sample("astronaut").values[40:100:3, 80:152:3].astype(np.uint8)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch, pixels):
    monkeypatch.chdir(tmp_path)
    ts.save("a.png", ts.Dataset(pixels, "image"))
    ts.save("b.png", ts.Dataset(pixels[::-1], "image"))


@pytest.fixture
def command(capsys):
    """Split the first argument into words; the others are words as they stand."""

    def run(line, *words):
        try:
            code = main([*line.split(), *words])
        except SystemExit as exit:
            code = exit.code
        out, err = capsys.readouterr()
        assert "Something went wrong" not in err or "planted" in err, err
        return SimpleNamespace(code=code, out=out, err=err)

    return run
