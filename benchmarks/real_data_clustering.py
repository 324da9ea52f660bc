"""KernelKMeans against scikit-learn's KMeans with 200 starts: the objective and the time.

    python benchmarks/real_data_clustering.py FOLDER

FOLDER holds tables with samples in rows and a column `label`, which gives the number of clusters.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from hdasym import KernelKMeans
from hdasym.data.prepare import log_hint, take_logs
from hdasym.data.reader import read_table


def measure(model, values):
    """The sum of squares of the model's labels, computed afresh, and the seconds it took."""
    start = time.perf_counter()
    labels = model.fit_predict(values)
    seconds = time.perf_counter() - start
    parts = (values[labels == label] for label in np.unique(labels))
    return sum(((part - part.mean(axis=0)) ** 2).sum() for part in parts), seconds


def scalings(path):
    table = read_table(path, label_column="label")
    yield "as given", table
    if log_hint(table):
        yield "log", take_logs(table)


def main(folder):
    KernelKMeans().fit(np.eye(3))  # Loads the compiled code.
    print("table | values | N × d | K | objective / KMeans's | seconds | KMeans | times faster")
    for path in sorted(Path(folder).glob("*.csv*")):
        for scaling, table in scalings(path):
            k, (n, d) = len(set(table.labels) - {"0"}), table.values.shape
            ours, our_time = measure(KernelKMeans(k, random_state=0), table.values)
            theirs, their_time = measure(KMeans(k, n_init=200, random_state=0), table.values)
            print(
                f"{path.name.split('.')[0]} | {scaling} | {n} × {d} | {k} | {ours / theirs:.6f} | "
                f"{our_time:.3f} | {their_time:.2f} | {their_time / our_time:.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1])
