import tifffile

import tensorstudio as ts
from tensorstudio.gui.viewer.planes import is_oriented
from tests.files.making import noise


def test_a_microscopes_stack_has_no_left_and_right(tmp_path):
    metadata = {"axes": "TZYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", noise(2, 5, 8, 8), imagej=True, metadata=metadata)
    assert not is_oriented(ts.load(tmp_path / "a.tif"))
