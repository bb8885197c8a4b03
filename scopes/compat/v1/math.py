"""Elementwise functions and reductions, with TensorFlow 1's arguments."""

from scopes.math import *

# isort: split
from scopes.compat.v1.adapters import (
    argmax,
    argmin,
    log_softmax,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    softmax,
)
