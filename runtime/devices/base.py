"""The interface between a kind of device and the placer, the plans and eager mode."""

from __future__ import annotations

import abc
from types import ModuleType
from typing import Any

from runtime.device_spec import DeviceSpec
from runtime.ir import Node


class Device(abc.ABC):
    device_type: str
    xp: ModuleType  # the NumPy-like module that kernels compute with
    runs_host_code: bool  # whether code compiled for this process can reach its arrays

    def __init__(self, index: int) -> None:
        self.spec = DeviceSpec("localhost", 0, 0, self.device_type, index)
        self.name = self.spec.to_string()

    @abc.abstractmethod
    def supports(self, node: Node) -> bool:
        """Tells whether the placer may put `node` here."""

    @abc.abstractmethod
    def from_host(self, array: Any) -> Any:
        """Returns a NumPy array as an array of this device. It may share memory."""

    @abc.abstractmethod
    def to_host(self, array: Any) -> Any:
        """Returns a NumPy copy of an array of this device."""

    def __repr__(self) -> str:
        return f"<Device {self.name}>"
