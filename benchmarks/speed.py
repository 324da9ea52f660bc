"""Time every feature, as a whole process and through Python, beside the baselines.

    python benchmarks/speed.py [SECTION ...]
    python benchmarks/speed.py --beside ENV [--numpy ENV] [TARGET ...]

The second form measures the speed targets. It takes a virtual environment with release 0.2.0, and
one with the latest NumPy if Numba holds this environment to an older one.

Memory is the peak resident size of the largest process. Needs a Unix.
"""

import argparse
import contextlib
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hdasym

BASELINES = Path(__file__).resolve().with_name("baselines.py")
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
# Wall and CPU seconds for six tables of 400 rows, after six others have loaded all the code.
COUNTING = """
import sys, time, numpy as np
sys.path.append(sys.argv[1])
if sys.argv[2] == "sweep":
    from counting import silhouette as count
else:
    from hdasym import count_clusters as count
rng = np.random.default_rng(0)
for _ in range(2):
    wall, cpu = time.perf_counter(), time.process_time()
    for k, d in [(2, 2), (4, 2), (7, 2), (3, 10), (5, 10), (4, 200)]:
        count(rng.normal(size=(400, d)) + 6 * rng.normal(size=(k, d))[np.arange(400) % k])
print(time.perf_counter() - wall, time.process_time() - cpu)
"""
THIS_PYTHON = (sys.executable,)


def scenario(n=10, correlation="independent", algorithm="lloyd"):
    """The paper's setting (a) with a quadratic kernel, in a file."""
    laws = ({"mean": 1, "variance": 11}, {"mean": 3.5})
    populations = [{"n": n, "correlation": correlation, **law} for law in laws]
    document = {"kernel": "polynomial(2)", "algorithm": algorithm, "population": populations}
    path = Path(f"{algorithm}-{correlation}-{n}.toml")
    path.write_text(hdasym.load(document).text)
    return str(path)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0


def output(*command):
    return subprocess.check_output([*map(str, command)], text=True).strip()


def measure(*command):
    """Run under a small launcher, as a child would inherit this process's peak memory."""
    status, wall, cpu, peak = output(sys.executable, "-c", LAUNCHER, *command).split()
    if int(status) not in (0, 1, 3):  # supported, refuted or undecided
        raise SystemExit(f"{command} ended with status {status}")
    return Cost(float(wall), float(cpu), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def process(label, *command):
    cost = measure(*THIS_PYTHON, *command)
    if label:
        print(f"{label:62} {cost.wall:8.2f} s {cost.megabytes:6.0f} MB", flush=True)
    return cost.wall


def command(label, *arguments):
    return process(label, "-m", "hdasym", *arguments)


def simulate(label, file, d, replicates, *more):
    """Seconds a replicate, start-up included."""
    label = label and f"{label}, {replicates:,} replicates"
    return (
        command(label, "simulate", file, "--dims", d, "--replicates", replicates, *more)
        / replicates
    )


def baseline(label, name, replicates):
    return process(f"{label}, {replicates:,} replicates", BASELINES, name, replicates) / replicates


def call(label, function, *arguments, **options):
    """The best of three calls."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    print(f"{label:62} {min(times):8.3f} s", flush=True)
    return min(times)


def ratio(label, value):
    print(f"  => {label}: {value:,.2f}", flush=True)


def other_ways():
    phi, plain = scenario(correlation="phi"), scenario()
    careful = baseline("careful batched NumPy, Φ at d = 4096", "careful_numpy", 2000)
    loop = baseline("scikit-learn loop, Φ at d = 4096", "scikit_learn_loop", 500)
    exact = simulate("Φ at d = 4096, exact", phi, 4096, 20_000, "--sampler", "exact")
    ratio("exact sampler against careful NumPy", careful / exact)
    matched = simulate("Φ at d = 4096, default", phi, 4096, 2_000_000)
    ratio("default sampler against careful NumPy", careful / matched)
    ratio("default sampler against the scikit-learn loop", loop / matched)
    near, far = (simulate(f"independent, d = {d}", plain, d, 4_000_000) for d in ("2**14", "2**50"))
    ratio("d = 2^50 against 2^14", far / near)


class Comparison:
    """The speed targets, each as a ratio measured in this run.

    `old` is the Python of an environment with release 0.2.0, and `numpy` one with the latest NumPy.
    """

    def __init__(self, old, numpy):
        self.old, self.numpy, self.runs = (old, "-E"), (numpy, "-E"), itertools.count()
        for correlation in ("independent", "phi"):  # Numba compiles once, on first use
            self.both("simulate", scenario(correlation=correlation), "--dims", "512,4096")
        self.both("check", "theorem-2", "--effort", 0.1)
        print(f"{'':52}{'now':>9}{'beside':>9}{'ratio':>7}{'of CPU':>8}  target")

    def run(self, *arguments, python=THIS_PYTHON):
        """One command, with a folder of its own so that it resumes nothing."""
        return measure(*python, "-m", "hdasym", *arguments, "--out", f"out-{next(self.runs)}")

    def both(self, *arguments):
        return self.run(*arguments), self.run(*arguments, python=self.old)

    @staticmethod
    def row(label, now, beside, target=""):
        times = f"{now.wall:7.2f} s{beside.wall:7.2f} s"
        ratios = f"{now.wall / beside.wall:7.2f}{now.cpu / beside.cpu:8.2f}"
        print(f"{label:52}{times}{ratios}  {target}", flush=True)

    def checks(self):
        for name in ("theorem-2", "gaussian-kernel", "ward"):
            self.row(f"check {name}, beside 0.2.0", *self.both("check", name), 0.5)

    def verify(self):
        self.row("verify, beside 0.2.0", *self.both("verify"), 1)

    def replicates(self):
        now, old = self.both("simulate", scenario(), "--dims", "2**14", "--replicates", 4_000_000)
        drawing = measure(*self.numpy, BASELINES, "only_normals", 4_000_000)
        version = output(*self.numpy, "-c", "import numpy; print(numpy.__version__)")
        self.row(f"4 million replicates, beside NumPy {version}'s normals", now, drawing, 1)
        self.row("4 million replicates, beside 0.2.0", now, old)

    def phi(self):
        for sampler, replicates in (("exact", 20_000), ("auto", 2_000_000)):
            options = "--dims", 4096, "--replicates", replicates, "--sampler", sampler
            runs = self.both("simulate", scenario(correlation="phi"), *options)
            self.row(f"Φ, {sampler}, {replicates:,} replicates, beside 0.2.0", *runs, 0.5)

    def count(self):
        now, sweep, old = (
            Cost(*map(float, output(*python, "-c", COUNTING, BASELINES.parent, way).split()))
            for python, way in ((THIS_PYTHON, "count"), (THIS_PYTHON, "sweep"), (self.old, "count"))
        )
        self.row("count on 400 rows, beside a silhouette sweep", now, sweep, 0.5)
        self.row("count on 400 rows, beside 0.2.0", now, old)

    def growth(self):
        """A job and a larger one, with the growth that the job itself needs."""
        replicates, brief = ("--dims", "2**20", "--replicates"), ("--effort", 0.2)
        jobs = {
            "check, 2 to 12 classes (the most); 66 times the pairs": (
                ("check", claim(classes=k), *brief) for k in (2, 12)
            ),
            "check, 3 to 30 parameters": (("check", claim(parameters=p), *brief) for p in (3, 30)),
            "simulate, N from 20 to 200; 100 times the entries": (
                ("simulate", scenario(n), *replicates, 20_000) for n in (10, 100)
            ),
            "count, 400 to 4,000 rows": (("count", *table(n, 10)) for n in (400, 4000)),
            "cluster, 2,000 to 20,000 features": (
                ("cluster", *table(60, d), "--clusters", 2) for d in (2000, 20_000)
            ),
        }
        for label, sizes in jobs.items():
            print(label)
            usual, large = (self.both(*arguments) for arguments in sizes)
            for name, before, after in zip(("now", "0.2.0"), usual, large, strict=True):
                memory = f"memory {before.megabytes:.0f} to {after.megabytes:.0f} MB"
                self.row(f"  {name}: the larger beside the usual", after, before, memory)


def claim(classes=2, parameters=3):
    """A file with a true claim. Two parameters are variances, and the others add up to a mean."""
    ranges = {f"p{i}": {"reals": [1, 3]} for i in range(parameters)}
    populations = [{"n": 3, "mean": -a, "variance": f"p{a % 2}"} for a in range(classes)]
    populations[0]["mean"] = f"({' + '.join([*ranges][2:])})/{parameters - 2}"
    condition = "Delta_Sigma < d"  # every Δ is d or more
    document = {"parameters": ranges, "population": populations}
    path = Path(f"claim-{classes}-{parameters}.toml")
    path.write_text(hdasym.load(document | {"claim": {"consistent_if": condition}}).text)
    return str(path)


def table(n, d):
    """The arguments that name a file with two groups of rows."""
    rng, path = np.random.default_rng(1), f"table-{n}-{d}.npy"
    np.save(path, rng.standard_normal((n, d)) + 3 * (np.arange(n) % 2)[:, None])
    return path, "--samples", "rows"


def scaling():
    plain = scenario()
    times = [
        call(f"Python: 2000 replicates at d = 2^{k}", hdasym.simulate, plain, [2**k])
        for k in (10, 50)
    ]
    ratio("d = 2^50 against 2^10", times[1] / times[0])
    for n, replicates in ((10, 400_000), (100, 4000), (1000, 16)):
        for times in (1, 10):
            simulate(f"N = {2 * n}", scenario(n), "2**20", replicates * times)


def algorithms():
    for n, replicates in ((10, 100_000), (100, 1000)):
        times = {}
        for name in (
            "lloyd",
            "hartigan",
            "single",
            "complete",
            "average",
            "ward",
            "madd",
            "kernel_pca",
        ):
            label = f"Python, one core: {name}, N = {2 * n}, {replicates:,} replicates"
            times[name] = call(
                label, hdasym.simulate, scenario(n, algorithm=name), [2**14], replicates, jobs=1
            )
        print("  => against Lloyd:", {k: round(t / times["lloyd"], 1) for k, t in times.items()})


def commands():
    command("hdasym --help", "--help")
    command("hdasym list", "list")
    command("hdasym derive setting-a --set r=2", "derive", "setting-a", "--set", "r=2")
    command("hdasym derive --kernel", "derive", "--kernel", "polynomial(r, xi)")
    command("hdasym simulate setting-a --set r=2", "simulate", "setting-a", "--set", "r=2")
    for name in ("theorem-2", "gaussian-kernel", "three-classes", "ward-needs-rho-below-1"):
        command(f"hdasym check {name}", "check", name)
    command("", "new", "starter.toml")
    command(
        "hdasym phase, 625 points", "phase", "starter.toml", "--set", "r=2", "--x", "a", "--y", "s"
    )
    command("hdasym compare, 40 contenders", "compare", scenario())
    call("Python: derive", hdasym.derive, scenario(correlation="phi"))
    call("Python: check theorem-2", hdasym.check, "theorem-2")


def tables():
    rng = np.random.default_rng(1)
    for n, d in ((60, 2000), (200, 50_000)):
        labels = np.arange(n) % 2
        data = rng.standard_normal((n, d)) + 0.3 * labels[:, None]
        header = ",".join(["label", *(f"g{j}" for j in range(d))])
        np.savetxt("table.csv", np.c_[labels, data], "%.4g", ",", header=header, comments="")
        for name, more in (("count", ()), ("cluster", ("--clusters", 2)), ("advise", ())):
            command(
                f"hdasym {name}, {n} × {d:,}",
                name,
                "table.csv",
                "--label-column",
                "label",
                "--samples",
                "rows",
                *more,
            )
        call(f"Python: count_clusters, {n} × {d:,}", hdasym.count_clusters, data)
        call(f"Python: KernelKMeans, {n} × {d:,}", hdasym.KernelKMeans(2).fit, data)


def whole_runs():
    command("hdasym reproduce", "reproduce")
    command("hdasym verify", "verify")


SECTIONS = {f.__name__: f for f in (other_ways, scaling, algorithms, commands, tables, whole_runs)}
TARGETS = ("checks", "replicates", "phi", "count", "growth", "verify")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    for option in ("--beside", "--numpy"):
        parser.add_argument(option, type=lambda path: Path(path, "bin", "python").absolute())
    args = parser.parse_args()
    known = TARGETS if args.beside else SECTIONS
    if not set(args.names) <= set(known) or (args.numpy and not args.beside):
        parser.error(f"choose among {', '.join(known)}; --numpy goes with --beside")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if args.beside:
            comparison = Comparison(args.beside, args.numpy or sys.executable)
            for name in args.names or known:
                getattr(comparison, name)()
            return
        for correlation in ("independent", "phi"):  # Numba compiles once, on first use
            simulate("", scenario(correlation=correlation), "512,4096", 10)
        for name in args.names or known:
            print(f"\n{name}")
            SECTIONS[name]()


if __name__ == "__main__":
    main()
