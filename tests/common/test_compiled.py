"""Stored machine code is used when it is current, and only then. Each run is a new process."""

import subprocess
import sys
from pathlib import Path

from hdasym.common.compiled import compiled

HEAD = "from hdasym.common.compiled import compiled\n"
CALLER = f"""{HEAD}
import constants
from callee import inner
from constants import ONES

@compiled
def outer(x):
    return x + ONES + 10 * constants.TENS + 100 * inner()
"""
REPORT = "import caller; print(caller.outer(0), len(caller.outer._dispatcher.stats.cache_hits))"
# The index fits in this many bytes and the code does not, as on a disk that is filling up.
SMALL_FILES = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)); "


def install(ones, tens, hundreds):
    Path("caller.py").write_text(CALLER)
    Path("constants.py").write_text(f"ONES, TENS = {ones}, {tens}\n")
    Path("callee.py").write_text(f"{HEAD}@compiled\ndef inner():\n    return {hundreds}\n")


def run(first=""):
    """The result, and whether it came from stored code."""
    output = subprocess.check_output([sys.executable, "-B", "-c", first + REPORT], text=True)
    return tuple(map(int, output.split()))


def test_a_change_in_another_file_is_compiled_afresh():
    install(1, 1, 1)
    assert [run(), run()] == [(111, 0), (111, 1)]
    for numbers, result in ((2, 1, 1), 112), ((2, 2, 1), 122), ((2, 2, 2), 222):
        install(*numbers)
        assert run() == (result, 0)


def test_a_failed_write_neither_stops_the_run_nor_leaves_old_code_in_use():
    install(1, 1, 1)
    assert run() == (111, 0)
    install(2, 2, 2)
    assert [run(SMALL_FILES if sys.platform != "win32" else ""), run()[:1]] == [(222, 0), (222,)]
    stored = list(Path("__pycache__").glob("*.nb[ic]"))
    assert stored
    for path in stored:
        path.write_bytes(path.read_bytes()[:40])
    assert run() == (222, 0)


def test_code_is_compiled_even_where_it_cannot_be_kept():
    without_a_file = eval("lambda x: x + 1")
    assert compiled(without_a_file)(1) == 2


def test_the_model_and_the_algorithms_are_imported_without_numba():
    code = "import sys, hdasym.model.reader, hdasym.algorithms.registry; print(*sys.modules)"
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
