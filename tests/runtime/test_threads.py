import threading

from msimg.runtime import threads


def test_a_limit_bounds_the_calls_in_progress():
    places, meeting = threading.Semaphore(2), threading.Barrier(2, timeout=30)

    def call(number):
        assert places.acquire(blocking=False)
        meeting.wait()  # which needs two at once
        places.release()
        return number

    with threads.budget(6):
        assert threads.each(call, range(40), limit=2) == list(range(40))


def test_the_caller_never_waits_without_end(monkeypatch):
    """On Windows, such a wait would hold Ctrl-C back."""
    waits, wait, released = [], threading.Condition.wait, threading.Event()

    def watched(condition, timeout=None):
        if threading.current_thread() is threading.main_thread() and condition is pool.changed:
            waits.append(timeout)
            released.set()
        return wait(condition, timeout)

    with threads.budget(1):
        pool = threads._here.pool
        monkeypatch.setattr(threading.Condition, "wait", watched)
        threads.each(lambda _: released.wait(), [0])
    assert waits
    assert all(waits)
