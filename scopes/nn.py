"""Neural network ops."""

from scopes.ops.activations import (
    crelu,
    dropout,
    gelu,
    leaky_relu,
    relu6,
    selu,
    silu,
    silu as swish,
    softsign,
)
from scopes.ops.convolution import (
    atrous_conv2d,
    conv1d,
    conv1d_transpose,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    depth_to_space,
    depthwise_conv2d,
    separable_conv2d,
    space_to_depth,
)
from scopes.ops.embedding import (
    embedding_lookup,
    embedding_lookup_sparse,
    nce_loss,
    sampled_softmax_loss,
)
from scopes.ops.math import sigmoid, tanh
from scopes.ops.nn import (
    bias_add,
    elu,
    l2_loss,
    log_softmax,
    moments,
    relu,
    sigmoid_cross_entropy_with_logits,
    softmax,
    softmax_cross_entropy_with_logits,
    softplus,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from scopes.ops.normalization import (
    batch_normalization,
    local_response_normalization,
    local_response_normalization as lrn,
)
from scopes.ops.pooling import (
    avg_pool,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    pool,
)
from scopes.ops.search import in_top_k, top_k
from scopes.ops.statistics import l2_normalize, zero_fraction
