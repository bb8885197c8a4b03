"""Messages with tensors in them, as bytes.

Protobuf would copy a large tensor three times each way. Here its bytes are copied
once when sent and not at all when received, and the rest of a message is protobuf's.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from runtime import dtypes
from runtime.formats import attrs, limits, protos
from runtime.formats.table import read_varints, varint
from runtime.tensor_list import TensorList, from_items

Tensors = Mapping[str, Any]  # by name; the one tensor of `RecvTensor` is named ""
_LARGE = 1 << 14
_CONTENT, _SIZED = 4, 2  # a field of `TensorProto`, and the wire type of all those here
_LIST_ITEMS = 1000  # a field that TensorFlow lacks: its lists are of another form
_TensorProto = protos.message("TensorProto")


def _field(number: int, pieces: list[Any]) -> list[Any]:
    return [varint(number << 3 | _SIZED) + varint(sum(map(len, pieces))), *pieces]


def _fields(data: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Yields the number of each field, its payload, and the whole of it."""
    at = 0
    while at < len(data):
        start, ((tag,), at) = at, read_varints(data, at, 1)
        if tag & 7 in (0, _SIZED):
            (number,), at = read_varints(data, at, 1)
            size = number if tag & 7 else 0
        else:
            size = {1: 8, 5: 4}.get(tag & 7, len(data))
        if (at := at + size) > len(data):
            raise ValueError("the message is cut short")
        yield tag >> 3, data[at - size : at], data[start:at]


def _split(data: memoryview, number: int) -> tuple[list[memoryview], bytes]:
    """Returns the payloads of one field, and the rest of the message."""
    found, rest = [], []
    for each, payload, whole in _fields(data):
        found.append(payload) if each == number else rest.append(whole)
    return found, b"".join(rest)


def _pieces(value: Any) -> list[Any]:
    proto = _TensorProto()
    if isinstance(value, TensorList):
        proto.dtype = dtypes.variant.as_datatype_enum
        attrs.write_shape(proto.tensor_shape, value.element_shape)
        items = ([] if x is None else _pieces(x) for x in value.items())
        return [
            proto.SerializeToString(),
            *(p for x in items for p in _field(_LIST_ITEMS, x)),
        ]
    if not isinstance(value, np.ndarray | np.generic):
        raise ValueError("a variable's handle cannot be sent. Send its value.")
    if value.nbytes < _LARGE or value.dtype.hasobject or not np.little_endian:
        attrs.write_tensor(proto, value)
        return [proto.SerializeToString()]
    proto.dtype = dtypes.as_dtype(value.dtype).as_datatype_enum
    attrs.write_shape(proto.tensor_shape, value.shape)
    content = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    return [proto.SerializeToString(), *_field(_CONTENT, [content])]


def write_tensor(value: Any) -> bytes:
    return b"".join(_pieces(value))


def read_tensor(data: Any, depth: int = 0) -> Any:
    """Returns a list, or a read-only array that may be a view of `data`."""
    content: list[memoryview] = []
    rest = data
    # A writer puts the content within the first few fields, before any long list.
    head = zip(range(4), _fields(memoryview(data)), strict=False)
    if len(data) >= _LARGE and any(field[0] == _CONTENT for _, field in head):
        content, rest = _split(memoryview(data), _CONTENT)
    proto = _TensorProto.FromString(bytes(rest))
    dtype = dtypes.stored(proto.dtype)
    if dtype is dtypes.variant and depth < limits.NESTING:
        listed, _ = _split(memoryview(data), _LIST_ITEMS)
        if any(
            field[0] not in (1, 2, _LIST_ITEMS) for field in _fields(memoryview(data))
        ):
            raise ValueError("scopes cannot read a list or a variant of TensorFlow's")
        items = [read_tensor(x, depth + 1) if len(x) else None for x in listed]
        return from_items(items, attrs.read_shape(proto.tensor_shape))
    if not content or dtype.numpy.hasobject:
        return attrs.read_tensor(proto)
    stored = np.frombuffer(content[-1], dtype.numpy.newbyteorder("<"))
    array = stored.astype(dtype.numpy, copy=False)
    return array.reshape(attrs.read_whole_shape(proto.tensor_shape))


def dtype_of(value: Any) -> dtypes.DType:
    is_list = isinstance(value, TensorList)
    return dtypes.variant if is_list else dtypes.as_dtype(value.dtype)


def encode(message: Any, number: int, tensors: Tensors) -> bytes:
    """Returns a message with `tensors` in its field `number`."""
    pieces = [message.SerializeToString()]
    for name, value in tensors.items():
        entry = _pieces(value)
        if name:
            entry = _field(1, [name.encode()]) + _field(2, entry)
        pieces += _field(number, entry)
    return b"".join(pieces)


def decode(
    kind: Any, number: int, data: bytes, named: bool = True
) -> tuple[Any, Tensors]:
    if not number:
        return kind.FromString(data), {}
    entries, rest = _split(memoryview(data), number)
    tensors = {}
    for entry in entries:
        parts = (
            {n: payload for n, payload, _ in _fields(entry)} if named else {2: entry}
        )
        name = bytes(parts.get(1, b"")).decode()
        if name in tensors:
            raise ValueError(f"the message has two tensors named {name!r}")
        tensors[name] = read_tensor(parts.get(2, b""))
    return kind.FromString(rest), tensors
