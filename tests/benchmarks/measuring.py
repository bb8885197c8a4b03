"""What the benchmarks share: running a program by itself, and printing a table."""

import compileall
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYTHONS = {"scopes": sys.executable, "tensorflow": os.environ.get("TENSORFLOW_PYTHON")}
ENV = {**os.environ, "PYTHONPATH": str(ROOT), "TF_CPP_MIN_LOG_LEVEL": "3"}


def compile_sources():
    """Writes the bytecode that an installed package has, and a checkout may lack."""
    for package in ("scopes", "runtime"):
        compileall.compile_dir(ROOT / package, quiet=1)


def run(python, *args):
    """Returns a program's output, its seconds from start to end, and its peak in MB."""
    start = time.perf_counter()
    with subprocess.Popen(
        [python, *map(str, args)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=ENV,
        text=True,
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
    if status:
        raise RuntimeError(output[-3000:])
    return output.splitlines()[-1], time.perf_counter() - start, usage.ru_maxrss / 1024


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
