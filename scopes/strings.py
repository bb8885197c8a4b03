"""Operations on strings."""

from scopes.ops.python import format
