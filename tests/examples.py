"""Finds and runs the examples in the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from lahjat.models import SAMPLE

ROOT = Path(__file__).parent.parent
# These set a checkout up, or run until they are interrupted. Each has tests of its own.
_NOT_RUN = re.compile(r"^(make|lahjat local|lahjat worker)\b", re.MULTILINE)
_STRICT = 'set -euo pipefail; curl() { command curl --fail "$@"; }\n'


def examples(page):
    """The language and the code of each."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in blocks if not _NOT_RUN.search(code)]


def run_example(language, code, folder, env):
    """What it prints. The sample stands in for the MADAR files that the examples name."""
    for name in "train.tsv", "dev.tsv":
        shutil.copy(SAMPLE, folder / name)
    rows = (line.split("\t") for line in SAMPLE.read_text().splitlines()[1:])
    users = sorted({f"{row[0]}\t{row[4]}\n" for row in rows})
    (folder / "dev-users.tsv").write_text("".join(["#1 User\t#2 Label\n", *users]))
    command = ["bash", "-c", _STRICT + code] if language == "sh" else [sys.executable, "-c", code]
    env = os.environ | env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
