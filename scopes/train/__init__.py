"""Training. Optimizers and schedules are in `compat.v1.train`, as in TensorFlow."""

from scopes.distribute.cluster import ClusterSpec
