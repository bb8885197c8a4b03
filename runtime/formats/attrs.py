"""Converts tensors, shapes and attrs to and from their messages."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from runtime import dtypes, shapes
from runtime.dtypes import DType
from runtime.formats import protos
from runtime.ir import Encoded, Function
from runtime.shapes import Shape

_VALUE_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "float16": "half_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
    "string": "string_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
}


def write_shape(proto: Any, shape: Shape) -> None:
    proto.unknown_rank = shape is None
    for size in shape or ():
        proto.dim.add(size=-1 if size is None else size)


def read_shape(proto: Any) -> Shape:
    if proto.unknown_rank:
        return None
    return tuple(None if dim.size < 0 else dim.size for dim in proto.dim)


def write_tensor(proto: Any, array: Any) -> None:
    dtype = dtypes.as_dtype(array.dtype)
    proto.dtype = dtype.as_datatype_enum
    write_shape(proto.tensor_shape, array.shape)
    if dtype is dtypes.string:
        proto.string_val.extend(array.ravel().tolist())
    elif array.size == 1 and dtype is not dtypes.float16 and not dtype.is_complex:
        getattr(proto, _VALUE_FIELDS.get(dtype.name, "int_val")).append(array.item())
    else:
        proto.tensor_content = array.astype(array.dtype.newbyteorder("<")).tobytes()


def read_tensor(proto: Any) -> Any:
    dtype, shape = dtypes.as_dtype(proto.dtype), read_shape(proto.tensor_shape)
    if shape is None or None in shape:
        raise ValueError(f"a tensor has the incomplete shape {shapes.show(shape)}")
    size = math.prod(shape)
    if proto.tensor_content:
        stored = np.frombuffer(proto.tensor_content, dtype.numpy.newbyteorder("<"))
        values = stored.astype(dtype.numpy)
    else:
        listed = list(getattr(proto, _VALUE_FIELDS.get(dtype.name, "int_val")))
        parts = np.uint16 if dtype is dtypes.float16 else dtype.real_dtype.numpy
        values = np.array(listed, parts)
        values = values if dtype is dtypes.string else values.view(dtype.numpy)
        if len(values) < size:  # the last value stands for all that follow
            last = values[-1] if len(values) else b"" if dtype is dtypes.string else 0
            values, given = np.empty(size, dtype.numpy), values
            values[: len(given)], values[len(given) :] = given, last
    if len(values) != size:
        raise ValueError(f"a tensor of shape {list(shape)} has {len(values)} values")
    return values.reshape(shape)


def write_attr(
    proto: Any, key: str, value: Any, name_of: Callable[[Function], str]
) -> None:
    if isinstance(value, Encoded):
        proto.ParseFromString(value.data)
    elif key == "shape":
        write_shape(proto.shape, value)
    elif isinstance(value, Function):
        proto.func.name = name_of(value)
    elif isinstance(value, np.ndarray):
        write_tensor(proto.tensor, value)
    elif isinstance(value, tuple):
        proto.list.SetInParent()
        for item in value:
            if key == "output_shapes":
                write_shape(proto.list.shape.add(), item)
            else:
                field, plain = _plain(item)
                getattr(proto.list, field).append(plain)
    else:
        setattr(proto, *_plain(value))


def _plain(value: Any) -> tuple[str, Any]:
    if isinstance(value, DType):
        return "type", value.as_datatype_enum
    if isinstance(value, str):
        return "s", value.encode(errors="surrogateescape")
    return {bool: "b", int: "i", float: "f"}[type(value)], value


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": lambda data: data.decode(errors="surrogateescape"),
    "type": dtypes.as_dtype,
    "shape": read_shape,
    "tensor": read_tensor,
    "func": lambda func: func.name,
}


def read_attr(proto: Any) -> Any:
    """Returns the value of an attr; for a function, its name."""
    kind = proto.WhichOneof("value")
    if kind is None:
        raise ValueError("an attr has no value")
    if kind != "list":
        return _read(kind, getattr(proto, kind))
    fields = proto.list.ListFields()
    return tuple(_read(field.name, item) for field, items in fields for item in items)


def _read(kind: str, value: Any) -> Any:
    return _READERS[kind](value) if kind in _READERS else value


def decode(encoded: Encoded) -> Any:
    return read_attr(protos.message("AttrValue").FromString(encoded.data))
