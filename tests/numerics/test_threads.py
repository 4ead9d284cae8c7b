import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, repeat

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tensorstudio as ts
from tensorstudio.numerics import threads
from tensorstudio.numerics.threads import checkpoint, in_background, in_threads, single_blas
from tensorstudio.numerics.work import finish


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


def test_streams_side_by_side_come_whole_and_in_order_though_a_later_one_ends_first(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    second_ended = threading.Event()

    def stream(job):
        yield f"{job}1"
        yield None
        if job == "a":
            second_ended.wait()
        yield f"{job}2"
        second_ended.set()

    news = list(filter(None, threads.side_by_side(stream, "abc")))
    assert news == [(job, result) for job in "abc" for result in (f"{job}1", f"{job}2", None)]


def test_a_stream_s_results_come_before_it_ends_and_closing_ends_it():
    before = threading.active_count()
    with closing(threads.side_by_side(lambda _: chain(["first"], repeat(None)), [0])) as news:
        assert next(filter(None, news)) == (0, "first")
    assert threading.active_count() == before


def test_a_job_shares_out_its_own_work_and_gets_it_back_in_order():
    assert finish(threads.in_background(lambda: threads.all_in_threads(str, range(9)))) == list("012345678")
