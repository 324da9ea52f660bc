import json
import os
import re
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from hdasym.verification.pages.claim import write_check

CHROMIUM = shutil.which("chromium")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=900,1200 --dump-dom"
)
MEASURE = """<script>
const box = element => element.getBoundingClientRect();
const [above, below] = [...document.querySelector("mfrac").children].map(box);
document.title = JSON.stringify({
  stacked: above.bottom <= below.top,
  figures: [...document.querySelectorAll("svg")].map(box).map(b => b.width > 600 && b.height > 0),
  overflows: document.documentElement.scrollWidth > innerWidth,
});
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_a_browser_typesets_the_formulas_and_fits_the_page(refuted, tmp_path):
    long = " + ".join([r"\frac{1}{x^2}"] * 100)
    page = write_check(
        tmp_path, replace(refuted, formulas=(long,), about="x" * 500), "hdasym check"
    )
    # The page forbids scripts, so the measuring one goes into a copy without that policy.
    html = re.sub('<meta http-equiv="Content-Security-Policy".*', "", page.read_text("utf-8"))
    probe = tmp_path / "probe.html"
    probe.write_text(html + MEASURE, "utf-8")
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium will not start as root without it
    run = subprocess.run([*command, probe.as_uri()], capture_output=True, check=True, timeout=120)
    measured = json.loads(re.search(b"<title>(.*)</title>", run.stdout)[1])
    assert measured == {"stacked": True, "figures": [True, True], "overflows": False}
