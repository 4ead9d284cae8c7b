"""Executes docs/paper.ipynb in a real kernel, at small sizes."""

import os
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_paper_is_done_and_the_command_gives_the_same_numbers(tmp_path):
    notebook = nbformat.read(ROOT / "docs/paper.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells[0].source = "SIDE, PICTURES, MISSING, SEEDS, STEP = 12, 1, [0.5], 1, 12"
    cells[-2].source = cells[-2].source.replace("restarts=5", "restarts=5, max_iterations=5")
    client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}})
    client.execute(env=os.environ | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(tmp_path)})

    python, shell = (pd.read_csv(tmp_path / name / "results.csv") for name in ("paper", "shell"))
    assert len(python) == 7 and python.error.isna().all() and list(python.name) == list(shell.name)
    np.testing.assert_allclose(python[["psnr", "ssim", "rrse"]], shell[["psnr", "ssim", "rrse"]], atol=1e-6)
    shown = [output.data for cell in cells for output in cell.outputs if "data" in output]
    pages = "".join(each.get("text/html", "") for each in shown)
    assert all(
        words in pages for words in ("<b>astronaut.png</b>", "<b>masked_cp</b>", "95% interval", "<img")
    )
    assert "<progress" not in pages and sum("image/png" in each for each in shown) == 2
