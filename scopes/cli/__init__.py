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
    parser.add_argument(
        "--version",
        action="version",
        version=f"scopes {sys.modules['scopes'].__version__}",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument(
            "--tf2",
            action="store_true",
            help="stand for TensorFlow 2, not TensorFlow 1",
        )
        return command

    runner = add_command(
        "run", "run a program whose `import tensorflow` lines get scopes"
    )
    runner.add_argument(
        "-m", action="store_true", help="the program is a module's name"
    )
    runner.add_argument("program", help="a Python file, or a folder with a __main__.py")
    runner.add_argument("args", nargs=argparse.REMAINDER, help="its arguments")
    checker = add_command(
        "check", "list the TensorFlow names in some code that scopes lacks"
    )
    checker.add_argument(
        "paths", nargs="+", metavar="PATH", help="a Python file, a notebook or a folder"
    )

    options = parser.parse_args(argv)
    if options.command == "check":
        from scopes.cli import check  # noqa: PLC0415 - keeps `run` quick to start

        sys.exit(check.check(options.paths, options.tf2))
    if not options.m and not os.path.exists(options.program):
        runner.error(f"there is no file {options.program!r}")
    run.run_program(options.program, options.args, options.tf2, options.m)
