"""`hdasym new`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hdasym.catalog.files import NAMED_FILES, STARTER
from hdasym.cli.common import Status
from hdasym.common.errors import InputError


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
    source = NAMED_FILES[args.source] if args.source else STARTER
    try:
        args.file.parent.mkdir(parents=True, exist_ok=True)
        with args.file.open("xb") as stream:
            stream.write(source.read_bytes())
    except FileExistsError as error:
        taken = error.filename
        raise InputError(f"{taken} exists, and is left as it is. Choose another name.") from None
    except OSError as error:
        raise InputError(f"cannot write {args.file}: {error.strerror}.") from None
    message = f"Wrote {args.file}. Edit it, then run: hdasym check {args.file}"
    print(json.dumps({"file": str(args.file)}) if args.json else message)
    return Status.DONE
