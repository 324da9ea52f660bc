"""The time and memory that a count takes, through Python and through the command line.

python benchmarks/counting_speed.py
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from hdasym import count_clusters
from hdasym.common.records import Table

SHAPES = ((400, 2), (400, 20_000), (10_000, 2), (10_000, 50), (10_000, 2_000), (1_000_000, 10))


def command(*arguments):
    """Wall seconds and peak megabytes of one run of hdasym."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "hdasym", *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"hdasym {' '.join(arguments)} failed")
    return round(time.perf_counter() - start, 1), usage.ru_maxrss // 1024


def in_python(path, n, d, method):
    """Save four blobs at `path`, and time their count."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n, d)) + 8 * rng.normal(size=(4, d))[np.arange(n) % 4]
    np.save(path, points)
    start = time.perf_counter()
    count_clusters(points, method=method)
    return round(time.perf_counter() - start, 2)


def main():
    rows = []
    # A command inherits its parent's peak memory, so the data stay in another process.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as worker:
        path = Path(folder, "points.npy")
        for n, d in SHAPES:
            for method in ("valley", "catalan") if d == 2 else ("valley",):
                seconds = worker.submit(in_python, path, n, d, method).result()
                run = command("count", str(path), "--samples", "rows", "--method", method)
                rows.append((n, d, method, seconds, *run))
    columns = ("rows", "features", "method", "Python, s", "command, s", "command, MB")
    print(Table("Counting", columns, tuple(rows)))


if __name__ == "__main__":
    main()
