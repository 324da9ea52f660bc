"""`hdasym check`."""

import hashlib
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from hdasym.cli.common import Status, add_out, command_line, emit
from hdasym.cli.scenarios import (
    add_effort,
    add_scenario,
    add_workers,
    read_scenario,
    with_settings,
    workers_for,
)
from hdasym.cli.writer import Write, report_writer
from hdasym.common.errors import InputError
lazy from hdasym.api import require_starts
lazy from hdasym.hirota.claims import CLAIMS
lazy from hdasym.hirota.pages.claims import write_law
lazy from hdasym.model.reader import from_document
lazy from hdasym.model.scenario import Scenario
lazy from hdasym.verification.check import (
    Checker,
    counterexample_path,
    earlier_points,
    require_effort,
)
lazy from hdasym.verification.pages.claim import write_check
lazy from hdasym.verification.records import FALSE_ALARM

_FORMS = {
    "--if": "consistent_if",
    "--only-if": "consistent_only_if",
    "--iff": "consistent_iff",
    "--holds": "holds",
    "--concentrates-if": "concentrates_if",
}
_SETTINGS = ("kernel", "algorithm", "start")
# A file with one of these names must not replace the report of another command.
_OTHER_PAGES = (
    "index",
    "simulation",
    "phase",
    "comparison",
    "figure1",
    "hirota",
    "count",
    "cluster",
    "advice",
    "README",
)
_STATUS = {"supported": Status.DONE, "refuted": Status.REFUTED, "undecided": Status.UNDECIDED}


def configure(parser: ArgumentParser) -> None:
    add_scenario(parser, optional=True)
    inline = parser.add_argument_group("a conjecture without a file, over the standard family")
    inline.add_argument("--kernel", metavar="EXPR", help="(default: linear)")
    inline.add_argument("--algorithm", metavar="NAME", help="(default: lloyd)")
    inline.add_argument("--start", help="one-per-class (default) or random")
    inline.add_argument("--assume", action="append", metavar="COND", help="repeatable; all hold")
    forms = inline.add_mutually_exclusive_group()
    for flag, key in _FORMS.items():
        forms.add_argument(flag, dest=key, metavar="COND", help=f"the claim's {key}")
    add_effort(parser)
    add_workers(parser)
    add_out(parser)


def run(args: Namespace) -> Status:
    if args.file in CLAIMS and not Path(args.file).is_file():
        return _check_law(args)
    with report_writer(args) as write:
        return _check(args, write)


def _check(args: Namespace, write: Write) -> Status:
    scenario, name = _conjecture(args)
    saved = counterexample_path(args.out, name)
    # A file with nothing left to vary is its own counterexample, and is never written over.
    replayed = not scenario.ranges and not args.set and Path(scenario.origin).is_file()
    file = scenario.origin if replayed else str(saved)
    usual = args.out / f"{name}-counterexample.toml"  # not `saved`, if the user has edited it
    earlier = earlier_points(scenario, saved) or earlier_points(scenario, usual)
    search = Checker(scenario, name, args.seed, args.effort, earlier=earlier, file=file)
    with workers_for(args) as workers:
        result = search.run_until_interrupted(workers)

    page = write(
        partial(write_check, args.out, result, command_line(args), save_counterexample=not replayed)
    )
    emit(args, result, page)
    return Status.FAULT if result.faults else _status(args, result.verdict, result.proved)


def _conjecture(args: Namespace) -> tuple[Scenario, str]:
    """The scenario, and the name of its report."""
    claim = {key: text for key in _FORMS.values() if (text := getattr(args, key))}
    if assumed := args.assume:
        claim["assume"] = " and ".join(f"({x})" for x in assumed) if assumed[1:] else assumed[0]
    document = {key: text for key in _SETTINGS if (text := getattr(args, key))}
    if args.file and not (claim or document):
        stem = Path(args.file).stem
        return read_scenario(args), f"{stem}-check" if stem in _OTHER_PAGES else stem
    if args.file:
        raise InputError(f"{args.file} has its own kernel and claim: edit it, or leave it out.")
    if not claim.keys() - {"assume"}:
        raise InputError("give either a FILE, or a claim such as --kernel EXPR --iff COND.")
    if (args.holds or args.concentrates_if) and (args.algorithm or args.start):
        raise InputError(
            "--algorithm and --start do not apply to --holds or --concentrates-if, which speak of "
            "no clustering. Leave them out, or use --if, --only-if or --iff."
        )
    if args.start:
        require_starts(args.algorithm or "lloyd", "--start")
    document["title"] = f"A conjecture on the kernel {args.kernel or 'linear'}"
    scenario = with_settings(from_document(document | {"claim": claim}, "conjecture"), args)
    return scenario, f"conjecture-{hashlib.sha256(scenario.text.encode()).hexdigest()[:6]}"


def _check_law(args: Namespace) -> Status:
    """Check one of the catalogue's claims on spectra."""
    options = _FORMS | {f"--{key}": key for key in (*_SETTINGS, "assume", "set", "scheduler")}
    if given := [flag for flag, key in options.items() if getattr(args, key)]:
        raise InputError(
            f"{given[0]} does not apply to {args.file}, a built-in claim on spectra. Leave it out."
        )
    require_effort(args.effort)
    result = CLAIMS[args.file].check(seed=args.seed, effort=args.effort, false_alarm=FALSE_ALARM)
    emit(args, result, write_law(args.out, result, command_line(args)))
    return _status(args, result.verdict, proved=False)


def _status(args: Namespace, verdict: str, proved: bool) -> Status:
    unproved = args.require_proof and verdict == "supported" and not proved
    return Status.UNDECIDED if unproved else _STATUS[verdict]
