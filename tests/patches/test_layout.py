import numpy as np
import pytest

from tensorstudio.patches.layout import Layout


@pytest.mark.parametrize(
    ("axes", "shape"),
    [("yx", (4, 5)), ("yxc", (4, 5, 3)), ("tyx", (6, 4, 5)), ("ijk", (6, 4, 2)), ("ijkt", (4, 6, 2, 5))],
)
def test_a_layout_is_a_view_that_keeps_places(axes, shape):
    layout, values = Layout(axes, shape), np.random.default_rng(0).random(shape)
    index = (3, 2, 1)[: len(layout.places)]
    stack = layout.stack(values)

    assert np.shares_memory(stack, values)
    assert stack.shape == (*layout.extent, layout.channels)
    assert layout.from_stack(layout.to_stack(index)) == index
    np.testing.assert_array_equal(stack[layout.to_stack(index)], values[index])
    region = tuple(slice(1, at + 1) for at in index)
    np.testing.assert_array_equal(layout.unstack(stack[layout.box(region)]), values[region])
