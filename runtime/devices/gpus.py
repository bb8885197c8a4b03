"""Finds the GPUs."""

from __future__ import annotations

from runtime.devices.base import Device


def gpu_devices() -> tuple[Device, ...]:
    return ()
