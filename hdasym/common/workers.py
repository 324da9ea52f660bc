"""Running tasks here, in local processes, or on any `concurrent.futures` executor."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import msgspec
from loky import cpu_count, get_reusable_executor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hdasym.common.errors import InputError, require_whole
from hdasym.common.progress import SavedProgress

RESUMABLE = "Finished work is kept: run the same again to resume."

_QUIET_SECONDS = {True: 0.2, False: 2.0}  # before progress is shown, in a terminal and in a log
_IN_FLIGHT_ELSEWHERE = 512  # enough to keep a cluster busy, and still a bounded queue

# mpmath's precision is shared by a process's threads, so two tasks at once could change each
# other's last digits.
_ONE_AT_A_TIME = threading.RLock()
# The analysis makes small objects by the million; collecting as usual takes a third of its time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

tqdm.monitor_interval = 0  # no monitor thread: forking a process that has threads is unsafe


class Task[R]:
    """A piece of work whose result depends on nothing but its own fields."""

    result_type: Any = None  # what `run` returns, for reading a saved result back

    def run(self) -> R:
        raise NotImplementedError

    def identity(self) -> str | None:
        """Text that fixes the result, so that it can be kept. None if there is no such text."""
        return None


class Workers:
    """Where tasks run. Use it as a context manager, so that an interrupted run can resume.

    `executor` may also be a Dask client. `fork` is for a program that owns its process: it starts
    workers at once, but is unsafe beside other threads. `keep_in` is the folder for progress.
    """

    def __init__(
        self,
        jobs: int | None = None,
        executor: Any = None,
        *,
        keep_in: Path | None = None,
        progress: bool = False,
        fork: bool = False,
    ) -> None:
        if jobs is not None:
            require_whole("jobs", jobs, 1)
        if hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        self._executor: Executor | None = executor
        self._jobs = 1 if executor else min(jobs or _cores(), 4 * _cores())
        self._window = _IN_FLIGHT_ELSEWHERE if executor else 3 * self._jobs
        self._began = time.monotonic()
        self._fork, self._progress = fork and sys.platform == "linux", progress
        self._saved = SavedProgress(keep_in) if keep_in else None
        self._owned: Any = None
        self._cut_short = False
        self._meanwhile: Callable[[], object] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._fork and self._owned:
            self._owned.kill_workers()
        elif self._owned and (kind or self._cut_short):
            self._owned.shutdown(wait=False, kill_workers=True)
        if error and self.keep_progress():
            error.add_note(RESUMABLE)
        if self._saved:
            self._saved.discard()

    def begin(self, run: str | None) -> None:
        """Name a run that its first task would not tell from another. None keeps no progress."""
        if run is None:
            self._saved = None
        elif self._saved:
            self._saved.open(run)

    def keep_progress(self) -> bool:
        """End a run that is cut short, and say whether there is anything to resume from."""
        saved, self._saved, self._cut_short = self._saved, None, True
        if saved is None:
            return False
        with suppress(InputError):
            saved.flush()
        return saved.path is not None and saved.path.exists()

    def each[T: Task[Any]](
        self, tasks: Iterable[T], total: int, label: str, *, heavy: bool = False
    ) -> Iterator[tuple[T, Any]]:
        """Each task with its result, as they finish. `heavy` starts the processes at once."""
        quiet_seconds = _QUIET_SECONDS[sys.stderr.isatty()]
        with tqdm(
            desc=label,
            total=total,
            disable=not (self._progress and total),
            # Once a run is long, each stage shows at its start, since one task may take a while.
            delay=max(0, self._began + quiet_seconds - time.monotonic()),
            mininterval=quiet_seconds,
            leave=False,
        ) as bar:
            for task, result in self._results(iter(tasks), heavy and total > 1):
                bar.update()
                yield task, result

    def map[T: Task[Any]](self, tasks: list[T], label: str, *, heavy: bool = False) -> list[Any]:
        """The results in the order of the tasks."""
        done = {
            id(task): result for task, result in self.each(tasks, len(tasks), label, heavy=heavy)
        }
        return [done[id(task)] for task in tasks]

    def here[R](self, task: Task[R]) -> R:
        """The result of one task, run in this process unless it was kept."""
        kept: R | None = self._recall(task)
        return self._keep(task, _run(task)) if kept is None else kept

    def beside[R](self, task: Task[R], label: str, warm_up: Callable[[], object]) -> R:
        """The result of one task. If other cores are idle, `warm_up` runs here meanwhile.

        The workers that are forked later then start with whatever it has loaded.
        """
        if not (self._fork and self._jobs > 1 and self._executor is None):
            result: R = self.map([task], label)[0]
            return result
        self._start(1)
        self._meanwhile = warm_up
        (result,) = self.map([task], label)
        self._owned.shutdown()
        self._executor = self._owned = self._meanwhile = None
        return result

    def _results[T: Task[Any]](self, tasks: Iterator[T], heavy: bool) -> Iterator[tuple[T, Any]]:
        running: dict[Future[Any], T] = {}
        # Short runs are over before a process would have started. The first task pays for imports.
        patience, started = 0.02 if self._fork else 0.5, float("inf")
        try:
            for task in tasks:
                if (kept := self._recall(task)) is not None:
                    yield task, kept
                    continue
                if self._jobs > 1 and (heavy or time.monotonic() - started > patience):
                    self._start(self._jobs)
                if self._executor is None:
                    yield task, self._keep(task, _run(task))
                    started = min(started, time.monotonic())
                    continue
                running[self._executor.submit(_run, task)] = task
                if len(running) >= self._window:
                    yield from self._collect(running)
            while running:
                yield from self._collect(running)
        finally:
            for future in running:
                future.cancel()

    def _collect[T: Task[Any]](self, running: dict[Future[Any], T]) -> Iterator[tuple[T, Any]]:
        if self._meanwhile:
            self._meanwhile()
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task = running.pop(future)
            yield task, self._keep(task, future.result())

    def _start(self, jobs: int) -> None:
        if self._executor:
            return
        if self._fork:
            context = multiprocessing.get_context("fork")
            self._owned = ProcessPoolExecutor(jobs, context, initializer=_set_up_forked)
        else:
            # loky needs no guard in the main script, ships lambdas, and stays warm between calls.
            single = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
            self._owned = get_reusable_executor(jobs, timeout=60, env=single)
        self._executor = self._owned

    def _recall[R](self, task: Task[R]) -> Any:
        if self._saved and (identity := task.identity()):
            with suppress(msgspec.ValidationError):
                return msgspec.convert(self._saved.recall(identity), task.result_type)
        return None

    def _keep[R](self, task: Task[R], result: R) -> R:
        if self._saved and (identity := task.identity()):
            self._saved.keep(identity, msgspec.to_builtins(result))
        return result


def _run[R](task: Task[R]) -> R:
    with _ONE_AT_A_TIME:
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return task.run()
        finally:
            gc.set_threshold(*usual)


def _cores() -> int:
    """The cores that this process may use, which in a container can be few of the machine's."""
    return int(cpu_count())


def _set_up_forked() -> None:
    """Use one BLAS thread, leave Ctrl-C to the parent, and do not outlive it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
