from pathlib import Path

import numpy as np
import pytest

import tensorstudio as ts
from tensorstudio.data.synthetic import synthetic


def test_the_mask_of_gross_errors_is_that_of_the_planted_ones(command):
    rng, clean = np.random.default_rng(0), synthetic("cp", (12, 11, 10), 2).values
    planted = rng.random(clean.shape) < 0.02
    np.save("t.npy", rng.normal(clean, 0.05) + 8 * planted)
    assert command("restore t.npy -o out.npy --method bcpf --max-rank 4 --save-outliers npy").code == 0
    np.testing.assert_array_equal(ts.load_mask("out-outliers.npy", ts.load("t.npy")), planted)


def test_a_colour_picture_s_mask_keeps_each_channel(command):
    line = "restore a.png -o out.png --method bcpf --robust --max-iterations 3 --save-outliers m.png"
    assert command(line).code == 0
    result = ts.restore(photo := ts.load("a.png"), method="bcpf", robust=True, max_iterations=3)
    np.testing.assert_array_equal(ts.load_mask("m.png", photo), result.outliers)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.png -o out.png --save-outliers m.png", "has no gross errors to export"),
        ("a.png -o out.png --method bcpf --save-outliers m.jpg", "end it in one of"),
        ("a.png -o out.png --method bcpf --save-outliers a.png", "would replace the input"),
        ("a.png b.png -o out --method bcpf --save-outliers m.png", "Give just an ending"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_the_run(command, line, cause):
    done = command("restore " + line)
    assert done.code and cause in done.err and not Path("out.png").exists()
