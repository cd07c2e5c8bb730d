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
