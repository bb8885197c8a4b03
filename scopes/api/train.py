"""The names of `train`, which load on first use."""

from scopes.distribute.cluster import ClusterSpec
from scopes.distribute.server import Server
from scopes.saving.checkpoints import (
    get_checkpoint_state,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
from scopes.train.coordinator import Coordinator
from scopes.train.moving_averages import ExponentialMovingAverage
