from tensorstudio.numerics.work import finish, mapped


def test_finishing_returns_the_outcome():
    def work():
        yield None
        return 7

    assert finish(work()) == 7


def test_mapping_keeps_the_pauses_and_closes_the_stream():
    stream = (each for each in (None, 0, 2, 3))
    outer = mapped(lambda number: number + 1, stream)
    assert [next(outer) for _ in range(3)] == [None, 1, 3]
    outer.close()
    assert list(stream) == []
