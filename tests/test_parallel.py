import threading
from itertools import permutations

import pytest

from wordvane._util.parallel import OrderedStage, run_on_threads


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_lane_does_its_jobs_in_order(order):
    results = []
    stage = OrderedStage(str.upper, then=lambda *result: results.append(result))
    for number in order:
        stage.enter(number, "abc"[number])
    assert results == [(0, "A"), (1, "B"), (2, "C")]


def test_a_lane_stops_at_an_error():
    stage = OrderedStage(lambda number: 1 / number, then=lambda *_: pytest.fail("a job was done"))
    with pytest.raises(ZeroDivisionError):
        stage.enter(0, 0)
    stage.enter(1, 1)


@pytest.mark.parametrize(("backlog", "is_taken_over"), [(3, True), (40, False)])
def test_a_lane_is_free_during_then_and_only_a_short_backlog_is_taken_over(backlog, is_taken_over):
    done = []

    def then(number, _):
        if number == 0:
            stage.enter(backlog, backlog)  # as another thread might
            assert (done != [0]) == is_taken_over

    stage = OrderedStage(done.append, then)
    for number in reversed(range(backlog)):
        stage.enter(number, number)
    assert done == list(range(backlog + 1))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_job_is_done_once_and_few_are_taken_ahead(threads):
    done = []

    def jobs():
        for number in range(200):
            assert set(range(number - 2 * threads - 8)) <= {each for each, _ in done.copy()}
            yield -number

    run_on_threads(jobs(), lambda *job: done.append(job), threads)
    assert sorted(done) == [(number, -number) for number in range(200)]


def test_the_calling_thread_prepares_and_then_works_too():
    all_at_work = threading.Barrier(3, timeout=60)
    prepared = []

    def work(*_):
        assert prepared == [caller]
        all_at_work.wait()

    caller = threading.current_thread()
    run_on_threads(range(3), work, 3, prepare=lambda: prepared.append(threading.current_thread()))


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_ends_the_work_and_its_threads(threads):
    before = set(threading.enumerate())
    jobs = iter(range(1000))
    with pytest.raises(ZeroDivisionError):
        run_on_threads(jobs, lambda _, job: 1 / (job - 5), threads)
    assert next(jobs) < 30
    assert set(threading.enumerate()) <= before
