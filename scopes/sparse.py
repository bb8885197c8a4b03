"""Sparse tensors."""

from scopes.ops.sparse import (
    SparseTensor,
    add,
    from_dense,
    reduce_sum,
    reorder,
    retain,
    softmax,
    sparse_dense_matmul,
    to_dense,
    transpose,
)
