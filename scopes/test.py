"""What hardware there is."""

from scopes.settings import gpu_device_name, is_gpu_available
