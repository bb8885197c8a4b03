"""A cache for hot paths."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeVar

_Entry = TypeVar("_Entry")


class BoundedCache(dict[Hashable, _Entry]):
    """A dict that forgets its older half when it is full. Lookups cost nothing extra."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def add(self, key: Hashable, entry: _Entry) -> _Entry:
        if len(self) >= self._limit:
            for old in list(self)[: self._limit // 2]:
                self.pop(old, None)
        return self.setdefault(key, entry)
