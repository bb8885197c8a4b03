"""The devices that ops run on."""

from runtime.devices.base import Device
from runtime.devices.cpu import HOST, cpu_devices

__all__ = ["HOST", "Device", "cpu_devices"]
