"""Random numbers."""

from scopes.ops.random import normal, set_seed, truncated_normal, uniform
