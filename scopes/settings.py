"""The devices and the settings of eager mode, which Sessions without a config share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from runtime.devices import Device, cpu_devices
from scopes.core import behavior
from scopes.core.eager import EAGER


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    memory_limit: float | None = None


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")
_configurations: dict[PhysicalDevice, list[LogicalDeviceConfiguration]] = {}


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """Returns the hardware that ops can run on.

    >>> tf.config.list_physical_devices("CPU")
    [PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')]
    """
    return [_CPU] if device_type in (None, _CPU.device_type) else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """Returns the devices that `device` can name in eager mode.

    >>> tf.config.list_logical_devices()[0]
    LogicalDevice(name='/device:CPU:0', device_type='CPU')
    """
    return [
        LogicalDevice(
            each.name if each.is_remote else each.name.removeprefix(each.task),
            each.device_type,
        )
        for each in EAGER.environment.placer.devices
        if device_type in (None, each.device_type)
    ]


def _require_known(device: PhysicalDevice) -> None:
    if device != _CPU:
        raise ValueError(f"{device!r} is not one of list_physical_devices()")


def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Splits the CPU into one logical device for each item of `logical_devices`.

    >>> (cpu,) = tf.config.list_physical_devices("CPU")
    >>> one = tf.config.LogicalDeviceConfiguration()
    >>> tf.config.set_logical_device_configuration(cpu, [one, one])
    >>> with tf.device("CPU:1"):
    ...     tf.constant(0).device
    '/job:localhost/replica:0/task:0/device:CPU:1'
    """
    _require_known(device)
    if not logical_devices or any(x.memory_limit is not None for x in logical_devices):
        raise ValueError(
            "the CPU needs one or more logical devices, with no memory_limit"
        )
    _configurations[device] = list(logical_devices)
    others = [x for x in EAGER.environment.placer.devices if x.is_gpu or x.is_remote]
    use_devices([*cpu_devices(len(logical_devices)), *others])


def use_devices(devices: Sequence[Device]) -> None:
    EAGER.configure(placer=EAGER.environment.placer._replace(devices=tuple(devices)))


def get_logical_device_configuration(
    device: PhysicalDevice,
) -> list[LogicalDeviceConfiguration] | None:
    """Returns what `set_logical_device_configuration` was last given, if anything."""
    _require_known(device)
    return _configurations.get(device)


def get_soft_device_placement() -> bool:
    """Tells whether a request for an absent type or number of device falls back.

    >>> tf.config.get_soft_device_placement()
    True
    """
    return EAGER.environment.placer.soft


def set_soft_device_placement(enabled: bool) -> None:
    """Chooses between falling back to another device and raising an error.

    >>> tf.config.set_soft_device_placement(True)
    >>> with tf.device("GPU:7"):
    ...     tf.constant(0).device.endswith("CPU:0")
    True
    """
    EAGER.soft_was_set = True
    EAGER.configure(placer=EAGER.environment.placer._replace(soft=bool(enabled)))


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Has each `function` run its Python without tracing, for debugging.

    >>> tf.config.run_functions_eagerly(True)
    >>> tf.function(tf.executing_eagerly)()
    True
    >>> tf.config.run_functions_eagerly(False)
    """
    behavior.functions_run_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """Returns what `run_functions_eagerly` last set."""
    return behavior.functions_run_eagerly


def is_gpu_available(
    cuda_only: bool = False, min_cuda_compute_capability: Any = None
) -> bool:
    """Tells whether ops can run on a GPU.

    >>> tf.test.is_gpu_available()
    False
    """
    return bool(list_physical_devices("GPU"))


def gpu_device_name() -> str:
    """Returns the name of the first GPU, or nothing if there is none.

    >>> tf.test.gpu_device_name()
    ''
    """
    return next((each.name for each in list_logical_devices("GPU")), "")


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
