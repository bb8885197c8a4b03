"""Sparse tensors, with TensorFlow 1's arguments."""

from scopes.sparse import *

# isort: split
from scopes.compat.v1.wide_adapters import sparse_reduce_sum as reduce_sum
from scopes.ops.sparse import placeholder, sparse_dense_matmul as matmul
