"""Checksums, and writing files so that a crash never leaves half of one."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

from runtime import errors

_CHUNK = 1 << 22
_CLASSES: dict[int | None, type[errors.OpError]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EDQUOT: errors.ResourceExhaustedError,
    errno.EFBIG: errors.ResourceExhaustedError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
}


def checksum(*parts: Any) -> int:
    """Returns the CRC-32C of buffers of bytes, masked as TensorFlow stores it."""
    import google_crc32c  # noqa: PLC0415 - most programs never need it

    crc = 0
    for part in parts:
        for start in range(0, len(part), _CHUNK):
            crc = google_crc32c.extend(crc, bytes(part[start : start + _CHUNK]))
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def corrupt(path: str, cause: str) -> errors.OpError:
    return errors.DataLossError(None, None, f"{path} cannot be read: {cause}")


@contextlib.contextmanager
def reported(path: Any) -> Iterator[None]:
    """Turns an `OSError` into TensorFlow's class for it."""
    try:
        yield
    except OSError as error:
        kind = _CLASSES.get(error.errno, errors.FailedPreconditionError)
        raise kind(
            None, None, f"{error.filename or path}: {error.strerror or error}"
        ) from None


def read(path: Any) -> bytes:
    with reported(path), open(path, "rb") as file:
        return file.read()


@contextlib.contextmanager
def temporary(path: str) -> Iterator[str]:
    """Gives an unused name beside `path`, and removes what is left under it."""
    name = f"{path}.tmp{os.urandom(6).hex()}"
    try:
        yield name
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(name)


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Gives a file that takes the place of `path` once it is whole and on the disk."""
    with reported(path), temporary(path) as name:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(name, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(name, path)


def write(path: Any, data: bytes) -> None:
    with replacing(os.fspath(path)) as file:
        file.write(data)
