import numpy as np
from PIL import Image

import tensorstudio as ts
from tensorstudio.data.strokes import Box


def open_picture(user, folder, pixels):
    Image.fromarray(pixels).save(folder / "print.png")
    user.open(folder / "print.png")


def test_another_sensitivity_replaces_the_finding_and_keeps_what_was_erased(user, window, tmp_path):
    pixels = np.full((60, 120), 100, np.uint8)
    pixels[28:31, 20:23] = pixels[28:31, 60:63] = 200
    pixels[28:31, 100:103] = 110
    open_picture(user, tmp_path, pixels)
    marking, document = window.marking, window.document
    window.editing.outliers_action.trigger()
    assert window.notices.text == "Found no black or white outliers." and not marking.dust_line.isVisible()
    marking.dust_action.trigger()
    assert window.notices.text == "Found 3 specks." and not document.recipe.denoise
    window.editing.add_step(Box(span=((20, 40), (10, 30)), erase=True))
    marking.sensitivity.setValue(10)
    assert window.notices.text == "Found 2 specks."
    assert document.damaged.missing[29, [21, 61, 101]].tolist() == [False, True, False]
    window.editing.undo_action.trigger()
    assert marking.sensitivity.value() == 50 and document.damaged.missing[29, 101]
    window.viewer.action("Clear").trigger()
    assert not marking.dust_line.isVisible()
    marking.dust_action.trigger()
    assert document.damaged.missing[29, [21, 61, 101]].all()


def test_try_another_and_a_painted_source_reach_the_run(user, window, tmp_path):
    pixels = np.random.default_rng(0).integers(60, 200, (96, 96), np.uint8)
    open_picture(user, tmp_path, pixels)
    marking, document, viewer = window.marking, window.document, window.viewer
    window.editing.add_step(Box(span=((50, 84), (50, 84))))
    assert not marking.another_line.isVisible()
    first = user.run()
    assert marking.another_line.isVisible()
    viewer.options.brush.setValue(40)
    user.paint((22, 10), (22, 90), tool="Take texture from")
    source = document.damaged.texture_source
    assert source[5:40, 10:90].all() and not source[45:].any() and document.damaged.missing.sum() == 34**2
    marking.another_action.trigger()
    user.until(lambda: len(document.trials) == 2)
    user.wait()
    expected = ts.restore(document.scene.data, ~document.damaged.missing, seed=1, texture_source=source)
    assert np.array_equal(window.shown.result.values, expected.values)
    assert not np.array_equal(first.values, expected.values)
    marking.anywhere_action.trigger()
    assert document.damaged.texture_source is None and not marking.source_line.isVisible()


def test_filling_between_too_early_says_so_and_forgets_no_key(user, window, tmp_path):
    ts.save(tmp_path / "clip.mp4", ts.Dataset(np.zeros((9, 32, 48, 3), np.uint8), "video"))
    user.open(tmp_path / "clip.mp4")
    fill, add = window.viewer.action("Fill between").trigger, window.editing.add_step
    add(Box(span=((0, 9), (0, 4))))
    add(Box(span=((0, 1), (10, 20), (0, 4))))
    fill()
    assert window.notices.text.startswith("Nothing to fill in") and len(window.document.scene.damage) == 2
    add(Box(span=((8, 9), (10, 20), (40, 44))))
    fill()
    assert window.notices.text == "Filled in 7 frames between 0 and 8."
    assert np.flatnonzero(window.document.damaged.missing[4, 15, :, 0]).tolist() == [20, 21, 22, 23]
