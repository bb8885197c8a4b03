"""The threads that share large kernels."""

from __future__ import annotations

import contextlib
import os
import queue
from collections.abc import Callable, Sequence
from typing import Any

from runtime import forks


def cpu_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Pool:
    def __init__(self) -> None:
        self._executor: Any = None
        forks.reset_in_child(self)

    def reset_after_fork(self) -> None:
        self._executor = None

    def share(
        self, work: Callable[[Any], int], parts: Sequence[Any], threads: int
    ) -> int:
        """Calls `work` on each part, and returns the highest status.

        The caller takes parts too, so it never waits for a pool that others keep busy.
        """
        from concurrent.futures import ThreadPoolExecutor  # noqa: PLC0415 - slow import

        remaining: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for part in [*parts, *[None] * threads]:
            remaining.put(part)

        def drain() -> int:
            return max(map(work, iter(remaining.get, None)), default=0)

        executor = self._executor or ThreadPoolExecutor(cpu_count(), "scopes-kernel")
        self._executor, helpers = executor, []
        with contextlib.suppress(RuntimeError):  # no new work while Python shuts down
            for _ in range(threads - 1):
                helpers.append(executor.submit(drain))
        status = drain()
        return max([status, *(each.result() for each in helpers if not each.cancel())])


share = _Pool().share
