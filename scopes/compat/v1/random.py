"""Random numbers, under TensorFlow 1's names."""

from scopes.compat.v1.wide_adapters import multinomial, random_poisson as poisson
from scopes.ops.random import (
    normal,
    set_seed as set_random_seed,
    truncated_normal,
    uniform,
)
from scopes.ops.sampling import (
    categorical,
    gamma,
    log_uniform_candidate_sampler,
    shuffle,
    uniform_candidate_sampler,
)
