"""Time every feature, as a whole process and through Python, beside the baselines.

    python benchmarks/speed.py [SECTION ...]

Memory is the peak resident size of the largest process. Needs a Unix.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hdasym

BASELINES = Path(__file__).resolve().with_name("baselines.py")
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def scenario(n=10, correlation="independent", algorithm="lloyd"):
    """The paper's setting (a) with a quadratic kernel, in a file."""
    laws = ({"mean": 1, "variance": 11}, {"mean": 3.5})
    populations = [{"n": n, "correlation": correlation, **law} for law in laws]
    document = {"kernel": "polynomial(2)", "algorithm": algorithm, "population": populations}
    path = Path(f"{algorithm}-{correlation}-{n}.toml")
    path.write_text(hdasym.load(document).text)
    return str(path)


def process(label, *command):
    """Run under a small launcher, as a child would inherit this process's peak memory."""
    arguments = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, command)]
    status, seconds, peak = subprocess.check_output(arguments, text=True).split()
    if int(status) not in (0, 1):
        raise SystemExit(f"{command} ended with status {status}")
    if label:
        megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"{label:62} {float(seconds):8.2f} s {megabytes:6.0f} MB", flush=True)
    return float(seconds)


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


def targets():
    phi, plain = scenario(correlation="phi"), scenario()
    careful = baseline("careful batched NumPy, Φ at d = 4096", "careful_numpy", 2000)
    loop = baseline("scikit-learn loop, Φ at d = 4096", "scikit_learn_loop", 500)
    exact = simulate("Φ at d = 4096, exact", phi, 4096, 2000, "--sampler", "exact")
    ratio("exact sampler against careful NumPy, same replicates", careful / exact)
    exact = simulate("Φ at d = 4096, exact", phi, 4096, 20_000, "--sampler", "exact")
    ratio("exact sampler against careful NumPy", careful / exact)
    matched = simulate("Φ at d = 4096, default", phi, 4096, 2_000_000)
    ratio("default sampler against careful NumPy", careful / matched)
    ratio("default sampler against the scikit-learn loop", loop / matched)
    drawing = baseline("one NumPy thread drawing 230 normals", "only_normals", 4_000_000)
    near = simulate("independent, d = 2^14", plain, "2**14", 4_000_000)
    ratio("time against drawing the normals", near / drawing)
    ratio(
        "d = 2^50 against 2^14", simulate("independent, d = 2^50", plain, "2**50", 4_000_000) / near
    )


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


if __name__ == "__main__":
    sections = {f.__name__: f for f in (targets, scaling, algorithms, commands, tables, whole_runs)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for correlation in ("independent", "phi"):  # Numba compiles once, on first use
            simulate("", scenario(correlation=correlation), "512,4096", 10)
        for name in sys.argv[1:] or sections:
            print(f"\n{name}")
            sections[name]()
