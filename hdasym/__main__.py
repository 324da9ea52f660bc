"""`python -m hdasym` is the `hdasym` command."""

from hdasym.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
