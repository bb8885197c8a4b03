import pytest

import scopes as tf
from tests.helpers import python


def scopes(*args, cwd=None):
    return python("-m", "scopes", *args, cwd=cwd)


@pytest.fixture
def run(tmp_path):
    def run_source(source, *args, options=()):
        (tmp_path / "my program.py").write_text(source)
        return scopes("run", *options, "my program.py", *args, cwd=tmp_path)

    return run_source


def test_version_and_help():
    assert scopes("--version").stdout == f"scopes {tf.__version__}\n"
    assert "run" in scopes("--help").stdout


@pytest.mark.parametrize(("options", "eager"), [((), False), (("--tf2",), True)])
def test_the_generation(run, options, eager):
    source = (
        "import tensorflow as tf; print(tf.executing_eagerly(), hasattr(tf, 'Session'))"
    )
    assert run(source, options=options).stdout == f"{eager} {not eager}\n"


def test_arguments_neighbours_and_exit_codes(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("from tensorflow.compat.v1.nn import relu")
    done = run(
        "import sys, neighbour; print(__name__, sys.argv); sys.exit(3)", "--tf2", "-h"
    )
    assert (done.stdout, done.returncode) == (
        "__main__ ['my program.py', '--tf2', '-h']\n",
        3,
    )


def test_a_traceback_is_pythons_own(run, tmp_path):
    done = run("def f():\n    1 / 0\nf()")
    plain = python("my program.py", cwd=tmp_path)
    assert (done.stderr, done.returncode) == (plain.stderr, plain.returncode)


def test_a_missing_program(tmp_path):
    done = scopes("run", "absent.py", cwd=tmp_path)
    assert done.returncode == 2 and "absent.py" in done.stderr


def test_a_users_module_named_runtime_is_pointed_out(tmp_path):
    (tmp_path / "runtime.py").write_text("")
    done = python("-c", "import scopes", cwd=tmp_path)
    assert "ImportError" in done.stderr and str(tmp_path / "runtime.py") in done.stderr
