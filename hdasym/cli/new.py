"""`hdasym new`."""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hdasym.catalog.files import NAMED_FILES, STARTER
from hdasym.cli.common import Status, say
from hdasym.common.errors import InputError
from hdasym.common.files import write_files


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, default="conjecture.toml", help="(default: conjecture.toml)"
    )
    parser.add_argument(
        "--from",
        dest="source",
        choices=NAMED_FILES,
        metavar="NAME",
        help="copy a catalogue entry, or standard-family",
    )


def run(args: Namespace) -> Status:
    if os.path.lexists(args.file):
        raise InputError(f"{args.file} exists, and is left as it is. Choose another name.")
    source = NAMED_FILES[args.source] if args.source else STARTER
    write_files({args.file: source.read_bytes()})
    message = f"Wrote {args.file}. Edit it, then run: hdasym check {args.file}"
    say(json.dumps({"file": str(args.file)}) if args.json else message)
    return Status.DONE
