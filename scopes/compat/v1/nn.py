"""Neural network ops, with TensorFlow 1's arguments."""

from scopes.compat.v1.adapters import (
    avg_pool,
    conv2d,
    depth_to_space,
    log_softmax,
    max_pool,
    moments,
    softmax,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    space_to_depth,
)
from scopes.ops.convolution import avg_pool2d, max_pool2d
from scopes.ops.math import sigmoid, tanh
from scopes.ops.nn import (
    bias_add,
    elu,
    l2_loss,
    relu,
    softplus,
    sparse_softmax_cross_entropy_with_logits,
)
