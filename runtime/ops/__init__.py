"""The registry of ops. Importing this package fills it."""

from runtime.ops import (
    array,
    basic,
    control_flow,
    convolution,
    indexing,
    linalg,
    lists,
    math,
    nn,
    pooling,
    random,
    reduction,
    state,
)
from runtime.ops.registry import OPS, OpDef, find

__all__ = [
    "OPS",
    "OpDef",
    "array",
    "basic",
    "control_flow",
    "convolution",
    "find",
    "indexing",
    "linalg",
    "lists",
    "math",
    "nn",
    "pooling",
    "random",
    "reduction",
    "state",
]
