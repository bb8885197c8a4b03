"""TensorFlow's scoping model and API, on a small runtime of its own.

`import scopes as tf` is TensorFlow 2's API, and `scopes.compat.v1` is TensorFlow 1's.
"""

from scopes import _bootstrap  # noqa: F401 - checks that `runtime` is ours, so it is first

# isort: split
from scopes import api, compat, math, nn, random
from scopes.api import *  # noqa: F403
from scopes.autodiff.symbolic import gradients
from scopes.control_flow import cond, while_loop
from scopes.core.apply import convert_to_tensor
from scopes.ops.array import expand_dims, pad, squeeze, transpose
from scopes.ops.basic import constant, ones_like, shape, size, zeros_like
from scopes.ops.indexing import gather
from scopes.ops.linalg import norm
from scopes.ops.logic import where
from scopes.ops.reduction import (
    argmax,
    argmin,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from scopes.scoping.name_scope import name_scope
from scopes.variables.initializers import (
    SmallRandomNormal as random_normal_initializer,
    SmallRandomUniform as random_uniform_initializer,
)
from scopes.variables.variable import Variable

__version__ = "0.1.0"

__all__ = [
    "Variable",
    "argmax",
    "argmin",
    "compat",
    "cond",
    "constant",
    "convert_to_tensor",
    "expand_dims",
    "gather",
    "gradients",
    "math",
    "name_scope",
    "nn",
    "norm",
    "ones_like",
    "pad",
    "random",
    "random_normal_initializer",
    "random_uniform_initializer",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "shape",
    "size",
    "squeeze",
    "transpose",
    "where",
    "while_loop",
    "zeros_like",
]
__all__ += api.__all__
