"""TensorFlow 1's API. Importing it switches nothing: `disable_v2_behavior()` does."""

import functools as _functools
import importlib as _importlib
import typing as _typing

from runtime.errors import OpError
from runtime.formats import protos as _protos
from scopes import __version__, _namespaces
from scopes.api.common import *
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

if _typing.TYPE_CHECKING:
    from scopes.api.wide import *
    from scopes.compat.v1 import math, nn, random, train

_SHARED = "compat config debugging dtypes errors graph_util linalg nest"
_MESSAGES = (
    "AttrValue ConfigProto GPUOptions GraphDef GraphOptions NameAttrList NodeDef "
    "OptimizerOptions RunMetadata RunOptions"
)

__getattr__, __dir__ = _namespaces.attach(
    __name__,
    "math nn random train",
    "scopes.api.wide",
    {
        name: _functools.partial(_importlib.import_module, f"scopes.{name}")
        for name in _SHARED.split()
    }
    | {name: _functools.partial(_protos.message, name) for name in _MESSAGES.split()},
)
