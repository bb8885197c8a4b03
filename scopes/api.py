"""The names that TensorFlow 1 and TensorFlow 2 share, with the same arguments."""

from runtime.device_spec import DeviceSpec
from runtime.dtypes import (
    DType,
    as_dtype,
    bool,
    complex64,
    complex128,
    float16,
    float16 as half,
    float32,
    float64,
    float64 as double,
    int8,
    int16,
    int32,
    int64,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from scopes import config, debugging, dtypes, errors, graph_util, linalg, nest

# These have no names of their own: they install operators and register gradients.
from scopes.autodiff import functional  # noqa: F401
from scopes.autodiff.tape import GradientTape
from scopes.autodiff.walk import UnconnectedGradients
from scopes.core.graph import Graph
from scopes.core.modes import (
    executing_eagerly,
    executing_eagerly_outside_functions,
    inside_function,
)
from scopes.core.operation import Operation
from scopes.core.tensor import Tensor, is_tensor
from scopes.core.tensor_shape import TensorShape
from scopes.core.tensor_spec import TensorSpec
from scopes.drawing import draw
from scopes.functions.polymorphic import function
from scopes.importer import import_graph_def
from scopes.module import Module
from scopes.ops import broadcasting, operators  # noqa: F401
from scopes.ops.array import broadcast_to, concat, reshape, split, stack, tile, unstack
from scopes.ops.basic import (
    Assert,
    ensure_shape,
    fill,
    group,
    identity,
    no_op,
    ones,
    rank,
    stop_gradient,
    zeros,
)
from scopes.ops.clip import clip_by_value
from scopes.ops.gradients import RegisterGradient
from scopes.ops.indexing import one_hot, slice
from scopes.ops.linalg import matmul
from scopes.ops.logic import (
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    not_equal,
)
from scopes.ops.math import (
    abs,
    add,
    add_n,
    cast,
    cos,
    divide,
    divide as truediv,
    exp,
    floor,
    maximum,
    minimum,
    multiply,
    negative,
    pow,
    range,
    realdiv,
    round,
    sigmoid,
    sign,
    sin,
    sqrt,
    square,
    subtract,
    tanh,
)
from scopes.ops.reduction import cumsum
from scopes.scoping.attributes import attr_scope, container, gradient_override_map
from scopes.scoping.colocate_with import colocate_with
from scopes.scoping.control_dependencies import control_dependencies
from scopes.scoping.current import current_scopes
from scopes.scoping.device import device
from scopes.scoping.explain import explain
from scopes.scoping.init_scope import init_scope
from scopes.scoping.name_scope import get_current_name_scope
from scopes.variables.initializers import (
    Constant as constant_initializer,
    Ones as ones_initializer,
    Zeros as zeros_initializer,
)

newaxis = None

__all__ = [
    "Assert",
    "DType",
    "DeviceSpec",
    "GradientTape",
    "Graph",
    "Module",
    "Operation",
    "RegisterGradient",
    "Tensor",
    "TensorShape",
    "TensorSpec",
    "UnconnectedGradients",
    "abs",
    "add",
    "add_n",
    "as_dtype",
    "attr_scope",
    "bool",
    "broadcast_to",
    "cast",
    "clip_by_value",
    "colocate_with",
    "complex128",
    "complex64",
    "concat",
    "config",
    "constant_initializer",
    "container",
    "control_dependencies",
    "cos",
    "cumsum",
    "current_scopes",
    "debugging",
    "device",
    "divide",
    "double",
    "draw",
    "dtypes",
    "ensure_shape",
    "equal",
    "errors",
    "executing_eagerly",
    "executing_eagerly_outside_functions",
    "exp",
    "explain",
    "fill",
    "float16",
    "float32",
    "float64",
    "floor",
    "function",
    "get_current_name_scope",
    "gradient_override_map",
    "graph_util",
    "greater",
    "greater_equal",
    "group",
    "half",
    "identity",
    "import_graph_def",
    "init_scope",
    "inside_function",
    "int16",
    "int32",
    "int64",
    "int8",
    "is_tensor",
    "less",
    "less_equal",
    "linalg",
    "logical_and",
    "logical_not",
    "logical_or",
    "matmul",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "nest",
    "newaxis",
    "no_op",
    "not_equal",
    "one_hot",
    "ones",
    "ones_initializer",
    "pow",
    "range",
    "rank",
    "realdiv",
    "reshape",
    "resource",
    "round",
    "sigmoid",
    "sign",
    "sin",
    "slice",
    "split",
    "sqrt",
    "square",
    "stack",
    "stop_gradient",
    "string",
    "subtract",
    "tanh",
    "tile",
    "truediv",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "unstack",
    "variant",
    "zeros",
    "zeros_initializer",
]
