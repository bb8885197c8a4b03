"""Checks and logs."""

from __future__ import annotations

from scopes.core.eager import EAGER
from scopes.ops.basic import Assert

__all__ = ["Assert", "get_log_device_placement", "set_log_device_placement"]


def set_log_device_placement(enabled: bool) -> None:
    """Prints the device of each op that runs eagerly or is compiled.

    >>> tf.debugging.set_log_device_placement(True)
    >>> x = tf.square(3)
    Executing op Square in device /job:localhost/replica:0/task:0/device:CPU:0
    >>> tf.debugging.set_log_device_placement(False)
    """
    EAGER.configure(log_placement=bool(enabled))


def get_log_device_placement() -> bool:
    """Returns what `set_log_device_placement` last set."""
    return EAGER.environment.log_placement
