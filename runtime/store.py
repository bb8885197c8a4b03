"""The state that outlives a run: variable cells, containers and random streams."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import Any

import numpy as np

from runtime import errors, forks, shapes
from runtime.random_bits import Stream

# Below this size a new array is cheaper than knowing whether the old one is in use.
IN_PLACE_BYTES = 32 * 1024


class Cell:
    """The value of one variable. Reads are snapshots, and updates are atomic.

    A small value is never changed, only replaced. A large one is lent to readers as
    a read-only array that the cell tracks with a weak reference. Views keep that
    array alive, so once it is gone the buffer is safe to update in place.
    """

    __slots__ = ("__weakref__", "_lent", "_lock", "_value", "memory", "name")

    def __init__(self, name: str, memory: Any) -> None:
        self.name, self.memory = name, memory  # the latter is a device
        self._lock = forks.leaf_lock()
        self._value: Any = None
        self._lent: Callable[[], Any] = _nothing

    @property
    def is_initialized(self) -> bool:
        return self._value is not None

    def read(self) -> Any:
        value = self._value
        if value is not None and value.nbytes < IN_PLACE_BYTES:
            return value
        with self._lock:
            return self._snapshot()

    def assign(self, value: Any) -> Any:
        """Stores a copy of `value`. Like each update, returns the new snapshot."""
        with self._lock:
            if self._is_private() and self._value.shape == value.shape:
                self._value[...] = value
            else:
                self._replace(self._copy(value))
            return self._snapshot()

    def clear(self) -> None:
        with self._lock:
            self._replace(None)

    def combine(self, ufunc: Callable[..., Any], operand: Any) -> Any:
        """Stores `ufunc(value, operand)`."""
        with self._lock:
            value = self._current()
            if value.shape != operand.shape:
                raise ValueError(
                    f"variable {self.name!r} has shape {shapes.show(value.shape)}, "
                    f"but the update has {shapes.show(operand.shape)}"
                )
            if self._is_private():
                ufunc(value, operand, out=value)
            else:
                self._replace(ufunc(value, operand))
            return self._snapshot()

    def transform(self, compute: Callable[[Any], Any]) -> Any:
        """Stores `compute(value)`, which must be a new array."""
        with self._lock:
            self._replace(compute(self._current()))
            return self._snapshot()

    def edit(self, change: Callable[[Any], Any]) -> Any:
        """Has `change` write to the value. If it raises, it must not have written."""
        with self._lock:
            value = (
                self._current() if self._is_private() else self._copy(self._current())
            )
            change(value)
            self._replace(value)
            return self._snapshot()

    def _copy(self, value: Any) -> Any:
        return self.memory.xp.array(value, order="C")

    def _current(self) -> Any:
        if self._value is None:
            raise errors.FailedPreconditionError(
                None,
                None,
                f"variable {self.name!r} is uninitialized. Run its initializer, or "
                "global_variables_initializer(), first.",
            )
        return self._value

    def _replace(self, value: Any) -> None:
        self._value, self._lent = value, _nothing

    def _is_private(self) -> bool:
        return _is_tracked(self._value) and self._lent() is None

    def _snapshot(self) -> Any:
        value = self._current()
        if not _is_tracked(value):
            return value
        snapshot = self._lent()
        if snapshot is None:
            # A plain view would not do: NumPy points views of views at the owner.
            snapshot = np.asarray(memoryview(value).toreadonly())
            self._lent = weakref.ref(snapshot)
        return snapshot

    def __getstate__(self) -> tuple[str, Any, Any]:
        value = self.memory.to_host(self.read()) if self.is_initialized else None
        return self.name, self.memory, value

    def __setstate__(self, state: tuple[str, Any, Any]) -> None:
        name, memory, value = state
        Cell.__init__(self, name, memory)
        if value is not None:
            self.assign(memory.from_host(value))


def _nothing() -> None:
    return None


def _is_tracked(value: Any) -> bool:
    return (
        type(value) is np.ndarray
        and value.nbytes >= IN_PLACE_BYTES
        and not value.dtype.hasobject
    )


class Store:
    """The state of one Session, or of the eager context.

    The Sessions of a server share its `cells`, in which a variable with no container
    goes to `container`. `check_path` raises for a file that their graphs may not touch.
    """

    def __init__(
        self,
        max_streams: int | None = None,
        cells: dict[tuple[str, str], Cell] | None = None,
        container: str = "",
        check_path: Callable[[str], object] = str,
    ) -> None:
        self._cells = {} if cells is None else cells
        self._container, self.check_path = container, check_path
        self._streams: dict[Hashable, Stream] = {}
        self._calls: dict[Hashable, Iterator[int]] = {}
        self._max_streams = max_streams
        self._lock = forks.leaf_lock()

    def cell(self, container: str, name: str, memory: Any) -> Cell:
        """Returns a variable's cell. If it is new, it is made in `memory`."""
        key = (container or self._container, name)
        return self._cells.get(key) or self._cells.setdefault(key, Cell(name, memory))

    def reset(self, containers: Collection[str]) -> None:
        """Uninitializes the variables of these containers, or else of the default one."""
        names = {name or self._container for name in containers or [""]}
        for (container, _), cell in self._cells.copy().items():
            if container in names:
                cell.clear()

    def stream(self, owner: Hashable, seed: int, seed2: int) -> Stream:
        """Returns the stream of a random op, at the point where it last stopped."""
        key = (owner, seed, seed2)
        with self._lock:
            known = self._streams.pop(key, None)
            stream = self._streams[key] = known or Stream(seed, seed2)
            if self._max_streams and len(self._streams) > self._max_streams:
                del self._streams[next(iter(self._streams))]
        return stream

    def count_call(self, owner: Hashable) -> int:
        """Returns how many times this was called before for an op."""
        return next(self._calls.setdefault(owner, itertools.count()))

    def restart_streams(self) -> None:
        with self._lock:
            self._streams.clear()

    def clear(self) -> None:
        self._cells.clear()
        self.restart_streams()
