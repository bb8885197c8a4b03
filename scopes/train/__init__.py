"""Training: optimizers and schedules. TensorFlow has these under `compat.v1.train`."""
