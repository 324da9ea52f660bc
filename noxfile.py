"""The project's tasks. Arguments after `--` go to the command that a session runs."""

import nox

# As a list, it names each environment after the version, so none from another is reused.
PYTHON = ["3.15"]

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True


def hdasym(session: nox.Session, *arguments: str) -> None:
    session.install("--editable", ".")
    session.run("hdasym", *arguments, *session.posargs)


@nox.session(python=PYTHON)
def verify(session: nox.Session) -> None:
    """Check the whole catalogue and write the reports."""
    hdasym(session, "verify")


@nox.session(python=PYTHON)
def reproduce(session: nox.Session) -> None:
    """Redo the papers' figures and tables."""
    hdasym(session, "reproduce")


@nox.session(python=PYTHON)
def counterexamples(session: nox.Session) -> None:
    """Write a counterexample and its report for each false claim in the catalogue."""
    hdasym(session, "verify", "--false")


@nox.session(python=PYTHON)
def conjecture(session: nox.Session) -> None:
    """Check a conjecture: nox -s conjecture -- FILE."""
    hdasym(session, "check")


@nox.session(python=PYTHON)
def tests(session: nox.Session) -> None:
    """Run the tests. `-- --seeds 20` repeats the random ones over 20 seeds."""
    session.install("--editable", ".[test]")
    session.run("pytest", "-q", "--numprocesses=auto", "--dist=worksteal", *session.posargs)


@nox.session(python=PYTHON)
def lint(session: nox.Session) -> None:
    """ruff on all code, strict mypy on the source, and the import contracts."""
    session.install("--editable", ".[lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session(python=PYTHON)
def bench(session: nox.Session) -> None:
    """Time every feature, with peak memory, beside the baselines."""
    session.install("--editable", ".")
    session.run("python", "benchmarks/speed.py", *session.posargs)


@nox.session(python=PYTHON)
def mutants(session: nox.Session) -> None:
    """Measure how well the checker refutes small changes to true claims."""
    session.install("--editable", ".")
    session.run("python", "benchmarks/mutants.py", *session.posargs)


@nox.session(python=PYTHON)
def proofs(session: nox.Session) -> None:
    """Measure how many true claims the prover proves, and that it proves no false one."""
    session.install("--editable", ".")
    session.run("python", "benchmarks/proofs.py", *session.posargs)
