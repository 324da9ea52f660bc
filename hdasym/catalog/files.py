"""The catalogue's scenario files. A claim's number sets its place in the reports."""

from pathlib import Path

_HERE = Path(__file__).parent
STARTER = _HERE / "starter.toml"
CLAIM_FILES = {path.stem.partition("-")[2]: path for path in sorted(_HERE.glob("claims/*.toml"))}
SETTING_FILES = {path.stem: path for path in sorted(_HERE.glob("settings/*.toml"))}
NAMED_FILES = {
    **CLAIM_FILES,
    **SETTING_FILES,
    "standard-family": _HERE.parent / "model" / "standard-family.toml",
}
