"""Random numbers, under TensorFlow 1's names."""

from scopes.ops.random import (
    normal,
    set_seed as set_random_seed,
    truncated_normal,
    uniform,
)
