"""`hdasym verify`."""

from argparse import ArgumentParser, Namespace

from hdasym.cli.common import Status, add_out, command_line, emit
from hdasym.cli.scenarios import add_effort, add_workers, workers_for
from hdasym.common.errors import InputError
lazy from hdasym.catalog.pages.index import write_index
lazy from hdasym.catalog.pages.summary import write_summary
lazy from hdasym.catalog.verify import check_entries, entries
lazy from hdasym.hirota.pages.claims import write_law
lazy from hdasym.model.expressions import suggestion
lazy from hdasym.verification.check import require_effort
lazy from hdasym.verification.pages.claim import write_check
lazy from hdasym.verification.records import FALSE_ALARM, Check, Verification


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these claims")
    parser.add_argument("--false", action="store_true", help="only the claims known to be false")
    add_effort(parser)
    add_workers(parser)
    add_out(parser)


def run(args: Namespace) -> Status:
    require_effort(args.effort)
    catalogue = {entry.name: entry for entry in entries()}
    for name in (name for name in args.names if name not in catalogue):
        raise InputError(f"{name!r} is not in the catalogue. {suggestion(name, catalogue)}")
    chosen = [catalogue[name] for name in dict.fromkeys(args.names or catalogue)]
    if args.false and (true := [x for x in args.names if catalogue[x].expected != "refuted"]):
        raise InputError(f"--false would leave out {true[0]}, a true claim. Drop one of the two.")
    chosen = [entry for entry in chosen if entry.expected == "refuted" or not args.false]
    command, checks = command_line(args), []
    with workers_for(args) as workers:
        for entry, found in check_entries(
            chosen, workers, seed=args.seed, effort=args.effort, out=args.out
        ):
            catalogue[entry.name] = entry
            if isinstance(found, Check):
                checks.append(found)
                write_check(args.out, found, command)
            else:
                write_law(args.out, found, command)
        claims = tuple(catalogue[entry.name] for entry in chosen)
        result = Verification(claims, FALSE_ALARM, args.seed, args.effort)
        whole = len(chosen) == len(
            catalogue
        )  # an index of some claims must not replace the full one
        page = write_index(args.out, result, command) if whole else args.out
        if whole:
            write_summary(args.out, result, checks)
    emit(args, result, page)
    if any(entry.fault for entry in claims):
        return Status.FAULT
    if result.surprises:
        return Status.REFUTED
    unproved = args.require_proof and any(entry.word == "supported" for entry in claims)
    return Status.UNDECIDED if unproved else Status.DONE
