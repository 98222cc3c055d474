"""Takes code from the manual's pages, and runs it. tests/examples/manual.sh does so for scripts.

A comment "Prints TEXT" in a block promises a line of output. TEXT that ends in "..." begins one.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [code for kind, code in FENCE.findall((ROOT / page).read_text()) if kind == language]


def run(command, code, variables):
    path = [str(ROOT / "build/dev/bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
    variables = {**os.environ, "PATH": os.pathsep.join(path), **variables}
    done = subprocess.run(
        [*command, "-c", code], env=variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    lines = iter(done.stdout.splitlines())
    for promise in re.findall(r"# .*\bPrints (.*)", code):
        pattern = re.escape(promise.removesuffix("...")) + ".*" * promise.endswith("...")
        assert any(re.fullmatch(pattern, line) for line in lines), (promise, done.stdout)
    return done.stdout


def run_python(*codes, **variables):
    """As one program in the current folder. Gives what it printed, having checked each promise."""
    code = "".join(codes)
    assert "Prints " in code, "an example says what it prints"
    return run([sys.executable], code, variables)


def run_shell(code, **variables):
    return run(["bash", "-e"], code, variables)
