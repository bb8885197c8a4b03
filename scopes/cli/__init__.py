"""The `scopes` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence

from scopes.cli import run


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="scopes", description="TensorFlow's API on a small, fast runtime."
    )
    version = f"scopes {sys.modules['scopes'].__version__}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(dest="command", required=True)
    runner = commands.add_parser(
        "run",
        help="run a TensorFlow program on scopes",
        description="Run a Python file whose `import tensorflow` lines then get scopes.",
    )
    runner.add_argument(
        "--tf2", action="store_true", help="behave as TensorFlow 2, not as TensorFlow 1"
    )
    runner.add_argument("program", help="the Python file")
    runner.add_argument("args", nargs=argparse.REMAINDER, help="its arguments")
    options = parser.parse_args(argv)
    if not os.path.isfile(options.program):
        runner.error(f"there is no file {options.program!r}")
    run.run_program(options.program, options.args, options.tf2)
