"""A time limit on code that has none of its own, as sympy's has not."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(BaseException):
    """Not an `Exception`, so that no library's broad `except` swallows it."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` inside the block once the process has computed for this long.

    Counting processor time keeps a busy machine from changing a verdict. Signals would do this
    only on Unix and in the main thread, and Dask runs tasks in others.
    """
    thread, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    lock, left = threading.Lock(), threading.Event()

    def watch() -> None:
        while (remaining := deadline - time.process_time()) > 0:
            if left.wait(remaining):
                return
        with lock:
            if not left.is_set():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with lock:
            left.set()
