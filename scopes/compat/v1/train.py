"""Optimizers, schedules, checkpoints, and Sessions that manage training."""

from scopes import _namespaces
from scopes.api.train import *
from scopes.distribute.device_setter import replica_device_setter
from scopes.saving.checkpoints import (
    CheckpointReader as NewCheckpointReader,
    checkpoint_exists,
    remove_checkpoint,
    update_checkpoint_state,
)
from scopes.saving.meta_graph import export_meta_graph, write_graph
from scopes.saving.saver import Saver, import_meta_graph, init_from_checkpoint
from scopes.summary.writer import summary_iterator
from scopes.train.coordinator import LooperThread
from scopes.train.hooks import (
    CheckpointSaverHook,
    CheckpointSaverListener,
    FeedFnHook,
    FinalOpsHook,
    LoggingTensorHook,
    NanLossDuringTrainingError,
    NanTensorHook,
    SecondOrStepTimer,
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
    StepCounterHook,
    StopAtStepHook,
    SummarySaverHook,
)
from scopes.train.monitored_session import (
    ChiefSessionCreator,
    MonitoredSession,
    MonitoredTrainingSession,
    SingularMonitoredSession,
    WorkerSessionCreator,
)
from scopes.train.optimizer import Optimizer
from scopes.train.optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    FtrlOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    ProximalAdagradOptimizer,
    ProximalGradientDescentOptimizer,
    RMSPropOptimizer,
)
from scopes.train.schedules import (
    cosine_decay,
    cosine_decay_restarts,
    exponential_decay,
    inverse_time_decay,
    linear_cosine_decay,
    natural_exp_decay,
    piecewise_constant,
    piecewise_constant as piecewise_constant_decay,
    polynomial_decay,
)
from scopes.train.session_manager import Scaffold, SessionManager
from scopes.train.steps import (
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)
from scopes.train.supervisor import Supervisor

__getattr__, __dir__ = _namespaces.attach(
    __name__, "", computed=_namespaces.messages("ClusterDef JobDef SaverDef ServerDef")
)
