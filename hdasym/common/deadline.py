"""A time limit on code that has none of its own, as sympy's has not."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_TRIES = 0.02


class OutOfTime(BaseException):
    """A time limit has passed. It is no `Exception`, so that no broad `except` swallows it."""


_OUT_OF_TIME = ctypes.py_object(OutOfTime)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` inside the block once the process has computed for this long.

    Counting processor time keeps a busy machine from changing a verdict. Signals would do this
    only on Unix and in the main thread, and Dask runs tasks in others.
    """
    thread, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    running, raising = threading.Lock(), threading.Lock()

    def watch() -> None:
        # Python drops an exception that lands in a garbage-collection callback or a `__del__`,
        # so raise it again and again until the block is left.
        wait = seconds
        while not running.acquire(timeout=wait):
            if (wait := deadline - time.process_time()) <= 0:
                with raising:
                    if running.locked():
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, _OUT_OF_TIME)
                wait = _SECONDS_BETWEEN_TRIES

    try:
        with running:  # no exception can come between the block's end and this lock's release
            threading.Thread(target=watch, daemon=True).start()
            yield
    finally:
        with raising:  # an exception that is on its way must land here, not in later code
            pass
