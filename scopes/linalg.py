"""Linear algebra."""

from scopes.ops.linalg import matmul, norm
