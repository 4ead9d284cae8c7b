import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import tensorstudio as ts
from tensorstudio.numerics.threads import checkpoint, in_background, in_threads, single_blas
from tensorstudio.numerics.tiles import cut, focus_first
from tensorstudio.patches.layout import Layout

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


def endless(_):
    while True:
        checkpoint()
        threading.Event().wait(0.001)


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}


@pytest.fixture
def two_blas_threads():
    """Set by a thread that then ends, as if the process had started so: none is left in control of BLAS."""

    def limit(count):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(threadpool_limits, count, "blas").result()

    (before,) = blas_threads()
    limit(2)
    yield
    limit(before)


def test_closing_overlapping_runs_ends_their_threads_and_frees_blas(two_blas_threads):
    before, begun = threading.active_count(), threading.Barrier(2)

    def work(job):
        begun.wait()
        endless(job)

    first, second = in_threads(work, [0]), in_threads(work, [0])
    for run in (first, second):
        assert next(run) is None
        begun.wait()
    first.close()
    assert blas_threads() == {1}
    second.close()
    assert blas_threads() == {2}
    assert threading.active_count() == before


def test_blas_comes_back_though_the_thread_that_took_it_leaves_first_and_lives_on(two_blas_threads):
    first, second = single_blas(), single_blas()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert blas_threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == {2}


@pytest.mark.parametrize("method", ["bcpf", "nonlocal"])
def test_runs_in_threads_leave_blas_as_it_was(two_blas_threads, method):
    data = ts.Dataset(np.random.default_rng(0).random((20, 20)), "image")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda seed: ts.restore(data, method=method, seed=seed), range(6)))
        assert blas_threads() == {2}


def test_the_caller_has_blas_between_the_iterations_of_a_fit(two_blas_threads):
    data = ts.Dataset(np.random.default_rng(0).random((20, 20)), "image")
    assert all(blas_threads() == {2} for _ in ts.Run(data, method="bcpf"))


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_background(lambda: 1 / 0))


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
