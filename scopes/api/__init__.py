"""The top-level names that TensorFlow 1 and 2 share, with the same arguments.

`common` is what nearly every program needs. `wide` loads on first use.
"""
