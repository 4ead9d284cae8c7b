"""A folder of runs that release 0.2 wrote, with the command below."""

import csv
import json
import shutil
from pathlib import Path

from tensorstudio.cli import main
from tensorstudio.comparing import experiment, figures
from tensorstudio.project.work import Recipe

COMMAND = (
    "compare cat.png --methods biharmonic bcpf:smooth=false:max-rank=2 --missing 0 0.3 --pattern pixels "
    "--noise-kind rician -o ."
)


def test_a_comparison_of_an_earlier_release_resumes_with_no_run_repeated(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("release-0.2"), tmp_path / "paper"))
    monkeypatch.setattr(experiment, "__version__", "0.2.0")
    monkeypatch.setattr(figures, "save_figures", lambda *_: None)
    monkeypatch.delattr(Recipe, "start")
    then = {path: path.read_bytes() for path in Path("runs").iterdir()}
    assert main(COMMAND.split()) == 0
    assert {path: path.read_bytes() for path in Path("runs").iterdir()} == then
    rows = csv.DictReader(Path("results.csv").read_text().splitlines())
    scores = sorted(json.loads(record)["outcome"]["psnr"] for record in then.values())
    assert sorted(float(row["psnr"]) for row in rows) == scores and len(scores) == 4
