"""Optimizers, the global step and learning-rate schedules."""

from scopes.distribute.device_setter import replica_device_setter
from scopes.train import ClusterSpec
from scopes.train.optimizer import Optimizer
from scopes.train.optimizers import AdamOptimizer, GradientDescentOptimizer
from scopes.train.schedules import (
    create_global_step,
    exponential_decay,
    get_global_step,
    get_or_create_global_step,
)
