"""Runs Python in a process of its own, for what a test cannot undo in this one."""

import os
import subprocess
import sys
from pathlib import Path


def python(*arguments, **environment):
    """What the process prints. It must succeed and keep stderr empty."""
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    paths = [str(Path(__file__).parent), *filter(None, [inherited.get("PYTHONPATH")])]
    inherited["PYTHONPATH"] = os.pathsep.join(paths)
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout.strip()
