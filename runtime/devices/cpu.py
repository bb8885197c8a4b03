"""The CPU. Its logical devices are names for the same cores and the same memory."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from runtime.devices.base import Device
from runtime.ir import Node


class CpuDevice(Device):
    device_type = "CPU"
    xp = np
    runs_host_code = True

    def supports(self, node: Node) -> bool:
        return True

    def from_host(self, array: Any) -> Any:
        return array

    def to_host(self, array: Any) -> Any:
        return array.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return _cpu, (self.spec.device_index,)


@functools.cache
def _cpu(index: int) -> CpuDevice:
    return CpuDevice(index)


def cpu_devices(count: int) -> tuple[Device, ...]:
    return tuple(_cpu(index) for index in range(count))


HOST: Device = _cpu(0)
