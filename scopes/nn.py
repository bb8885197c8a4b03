"""Neural network ops."""

from scopes.ops.convolution import (
    avg_pool2d,
    avg_pool2d as avg_pool,
    conv2d,
    depth_to_space,
    max_pool2d,
    max_pool2d as max_pool,
    space_to_depth,
)
from scopes.ops.math import sigmoid, tanh
from scopes.ops.nn import (
    bias_add,
    elu,
    l2_loss,
    log_softmax,
    moments,
    relu,
    softmax,
    softmax_cross_entropy_with_logits,
    softplus,
    sparse_softmax_cross_entropy_with_logits,
)
