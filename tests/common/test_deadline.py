import gc
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hdasym.common.deadline import OutOfTime, time_limit


def compute(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def test_a_limit_holds_outside_the_main_thread():
    def work():
        with time_limit(0.05):
            compute(30)

    with ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(work).exception(), OutOfTime)


def test_a_limit_that_fires_in_a_garbage_collection_callback_still_holds(monkeypatch):
    dropped = []
    monkeypatch.setattr("sys.unraisablehook", lambda event: dropped.append(event.exc_type))

    def callback(phase, info):
        gc.callbacks.remove(callback)
        compute(30)

    def work():
        gc.callbacks.append(callback)
        gc.collect(0)
        compute(30)

    with pytest.raises(OutOfTime), time_limit(0.05):
        work()
    assert dropped == [OutOfTime]
    compute(0.25)  # nothing more is raised once the block is left
