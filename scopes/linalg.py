"""Linear algebra."""

from scopes.ops.linalg import matmul, norm

__all__ = ["matmul", "norm"]
