import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tensorstudio.numerics.tiles import cut, focus_first

triples = st.tuples(*[st.integers(1, 12)] * 3)


@given(triples, triples, triples)
def test_cores_cover_the_stack_once(extent, largest, margin):
    numbers, counts = np.arange(np.prod(extent)).reshape(extent), np.zeros(extent)

    for tile in cut(extent, largest, margin):
        counts[tile.core] += 1
        np.testing.assert_array_equal(numbers[tile.box][tile.inner], numbers[tile.core])
        assert np.all(np.less_equal(counts[tile.core].shape, largest))

    assert (counts == 1).all()


def test_the_order_follows_a_moving_focus():
    tiles = cut((1, 40, 40), (1, 10, 10), (0, 2, 2))
    focus = [np.s_[0:1, 22:25, 31:33]]
    queue = focus_first(tiles, lambda: focus[0])

    first = next(queue)
    focus[0] = np.s_[0:1, 0:5, 12:15]
    rest = list(queue)

    assert (first.core, rest[0].core) == (np.s_[0:1, 20:30, 30:40], np.s_[0:1, 0:10, 10:20])
    assert sorted([first, *rest], key=tiles.index) == tiles
