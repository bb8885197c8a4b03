"""Training. Optimizers and schedules are in `compat.v1.train`, as in TensorFlow."""

from scopes import _namespaces

__getattr__, __dir__ = _namespaces.attach(
    __name__,
    "",
    "scopes.api.train",
    _namespaces.messages("ClusterDef JobDef ServerDef"),
)
