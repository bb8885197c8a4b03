"""TensorFlow 1's API. Importing it switches nothing: `disable_v2_behavior()` does."""

import sys
from typing import Any

from runtime.errors import OpError
from runtime.formats import protos
from scopes import api
from scopes.api import *  # noqa: F403
from scopes.compat.v1 import math, nn, random, train
from scopes.compat.v1.adapters import (
    argmax,
    argmin,
    cond,
    constant,
    convert_to_tensor,
    depth_to_space,
    div,
    expand_dims,
    gather,
    gradients,
    name_scope,
    norm,
    ones_like,
    pad,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    shape,
    size,
    space_to_depth,
    squeeze,
    transpose,
    while_loop,
    zeros_like,
)
from scopes.compat.v1.behavior import (
    disable_eager_execution,
    disable_resource_variables,
    disable_v2_behavior,
    disable_v2_tensorshape,
    enable_eager_execution,
    enable_resource_variables,
    enable_v2_behavior,
    enable_v2_tensorshape,
    resource_variables_enabled,
)
from scopes.compat.v1.collections import (
    add_to_collection,
    add_to_collections,
    get_collection,
    get_collection_ref,
    global_variables,
    global_variables as all_variables,
    global_variables_initializer,
    global_variables_initializer as initialize_all_variables,
    local_variables,
    local_variables_initializer,
    trainable_variables,
    variables_initializer,
    variables_initializer as initialize_variables,
)
from scopes.compat.v1.variables import (
    Variable,
    assign,
    assign_add,
    assign_sub,
    get_variable,
    is_variable_initialized,
)
from scopes.core.frame import default_session as get_default_session
from scopes.core.graph import GraphKeys
from scopes.core.modes import get_default_graph, reset_default_graph
from scopes.core.tensor_shape import Dimension
from scopes.ops.array import invert_permutation
from scopes.ops.basic import placeholder, placeholder_with_default
from scopes.ops.indexing import unsorted_segment_sum
from scopes.ops.logic import (
    is_finite,
    is_inf,
    is_nan,
    select as where,
    where as where_v2,
)
from scopes.ops.math import (
    ceil,
    divide_no_nan as div_no_nan,
    expm1,
    floordiv,
    floormod,
    floormod as mod,
    log,
    log1p,
    reciprocal,
    rsqrt,
    squared_difference,
)
from scopes.ops.random import (
    normal as random_normal,
    set_seed as set_random_seed,
    truncated_normal,
    uniform as random_uniform,
)
from scopes.ops.reduction import cumprod
from scopes.session.session import InteractiveSession, Session
from scopes.variables.initializers import (
    GlorotUniform as glorot_uniform_initializer,
    RandomNormal as random_normal_initializer,
    RandomUniform as random_uniform_initializer,
    TruncatedNormal as truncated_normal_initializer,
)

__all__ = [
    "Dimension",
    "GraphKeys",
    "InteractiveSession",
    "OpError",
    "Session",
    "Variable",
    "add_to_collection",
    "add_to_collections",
    "all_variables",
    "argmax",
    "argmin",
    "assign",
    "assign_add",
    "assign_sub",
    "ceil",
    "cond",
    "constant",
    "convert_to_tensor",
    "cumprod",
    "depth_to_space",
    "disable_eager_execution",
    "disable_resource_variables",
    "disable_v2_behavior",
    "disable_v2_tensorshape",
    "div",
    "div_no_nan",
    "enable_eager_execution",
    "enable_resource_variables",
    "enable_v2_behavior",
    "enable_v2_tensorshape",
    "expand_dims",
    "expm1",
    "floordiv",
    "floormod",
    "gather",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "get_variable",
    "global_variables",
    "global_variables_initializer",
    "glorot_uniform_initializer",
    "gradients",
    "initialize_all_variables",
    "initialize_variables",
    "invert_permutation",
    "is_finite",
    "is_inf",
    "is_nan",
    "is_variable_initialized",
    "local_variables",
    "local_variables_initializer",
    "log",
    "log1p",
    "math",
    "mod",
    "name_scope",
    "nn",
    "norm",
    "ones_like",
    "pad",
    "placeholder",
    "placeholder_with_default",
    "random",
    "random_normal",
    "random_normal_initializer",
    "random_uniform",
    "random_uniform_initializer",
    "reciprocal",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reset_default_graph",
    "resource_variables_enabled",
    "rsqrt",
    "set_random_seed",
    "shape",
    "size",
    "space_to_depth",
    "squared_difference",
    "squeeze",
    "train",
    "trainable_variables",
    "transpose",
    "truncated_normal",
    "truncated_normal_initializer",
    "unsorted_segment_sum",
    "variables_initializer",
    "where",
    "where_v2",
    "while_loop",
    "zeros_like",
]
__all__ += api.__all__

_MESSAGES = (
    "AttrValue",
    "ConfigProto",
    "GPUOptions",
    "GraphDef",
    "GraphOptions",
    "NameAttrList",
    "NodeDef",
    "OptimizerOptions",
    "RunMetadata",
    "RunOptions",
)


def __getattr__(name: str) -> Any:
    if name in _MESSAGES:  # built on first use, since protobuf is slow to import
        return protos.message(name)
    if name == "compat":
        return sys.modules["scopes.compat"]
    if name == "__version__":
        return sys.modules["scopes"].__version__
    raise AttributeError(f"scopes.compat.v1 has no {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MESSAGES, "compat"]
