from typing import Any

from runtime.devices.base import Device

BLOCK = 128


class Gpu(Device):
    kernel: Any
    constant: Any
