import tifffile

import tensorstudio as ts
from tensorstudio.inspection.space import is_oriented
from tests.files.making import noise


def test_a_microscopes_stack_has_no_left_and_right_and_no_place(user, tmp_path):
    metadata = {"axes": "TZYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", noise(2, 5, 8, 8), imagej=True, metadata=metadata)
    user.open(tmp_path / "a.tif")
    assert not is_oriented(ts.load(tmp_path / "a.tif"))
    assert "mm" not in user.window.viewer.content.describe((1, 2, 3, 0))
