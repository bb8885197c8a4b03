"""Runs a program with `tensorflow` standing for this library, in this process only."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import os
import sys
import types
from collections.abc import Sequence
from typing import Any

from scopes import compat
from scopes._namespaces import exported


class _Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Answers `import tensorflow.a.b` with a stand-in for the module `root.a.b`."""

    def __init__(self, root: types.ModuleType) -> None:
        self._root = root

    def find_spec(
        self, name: str, path: Any = None, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        first, *rest = name.split(".")
        if first != "tensorflow":
            return None
        found: Any = self._root
        for part in rest:
            found = getattr(found, part, None)
        if not isinstance(found, types.ModuleType):
            raise ModuleNotFoundError(f"scopes has no module {name!r}", name=name)
        return importlib.machinery.ModuleSpec(
            name, self, loader_state=found, is_package=True
        )

    def exec_module(self, module: types.ModuleType) -> None:
        assert module.__spec__
        real = module.__spec__.loader_state
        vars(module).update(exported(real))
        vars(module).update(
            __getattr__=lambda name: getattr(real, name), __dir__=lambda: dir(real)
        )


def run_program(path: str, args: Sequence[str], as_tf2: bool) -> None:
    if not as_tf2:
        compat.v1.disable_v2_behavior()
    sys.meta_path.insert(0, _Alias(compat.v2 if as_tf2 else compat.v1))
    sys.argv = [path, *args]
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = path = os.path.abspath(path)
    try:
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
        exec(code, vars(main))
    except Exception as error:  # shown as Python would show it, without this frame
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
