"""Initializers: callables that return a first value for a shape and a dtype."""

from __future__ import annotations

import math
from typing import Any

from runtime import dtypes
from scopes.core.apply import from_array
from scopes.core.arrays import to_array
from scopes.core.tensor import Tensor
from scopes.core.tensor_shape import TensorShape
from scopes.ops import basic, random


class Initializer:
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.base(dtype)

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None
    ) -> Tensor:
        return self.make(TensorShape(shape).as_list(), dtypes.base(dtype or self.dtype))

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        raise NotImplementedError


class Zeros(Initializer):
    """Gives zeros.

    >>> tf.zeros_initializer()([2]).numpy()
    array([0., 0.], dtype=float32)
    """

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        return basic.zeros(shape, dtype)


class Ones(Initializer):
    """Gives ones.

    >>> tf.ones_initializer()([2], tf.int32).numpy()
    array([1, 1], dtype=int32)
    """

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        return basic.ones(shape, dtype)


class Constant(Initializer):
    """Gives `value`. If it has too few elements, the last is repeated.

    >>> tf.constant_initializer([1, 2])([3]).numpy()
    array([1., 2., 2.], dtype=float32)
    """

    def __init__(
        self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False
    ) -> None:
        super().__init__(dtype)
        self.value, self._verify_shape = value, verify_shape

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        array = to_array(self.value, dtype)
        return from_array(basic.fit(array, tuple(shape), True, self._verify_shape))


class RandomNormal(Initializer):
    """Gives samples from a normal distribution.

    >>> v1.random_normal_initializer(mean=5.0, stddev=0.0)([1]).numpy()
    array([5.], dtype=float32)
    """

    def __init__(
        self,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(dtype)
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(RandomNormal):
    """Gives samples from a truncated normal distribution.

    >>> v1.truncated_normal_initializer(stddev=0.1)([2, 3]).shape
    TensorShape([2, 3])
    """

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class RandomUniform(Initializer):
    """Gives samples from a uniform distribution.

    >>> v1.random_uniform_initializer(3, 4)([1], tf.int32).numpy()
    array([3], dtype=int32)
    """

    def __init__(
        self,
        minval: Any = 0.0,
        maxval: Any = None,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(dtype)
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class GlorotUniform(Initializer):
    """Gives uniform samples whose variance is one over the mean of the fans in and out.

    >>> bool(tf.reduce_max(v1.glorot_uniform_initializer()([3, 3])) < 1)
    True
    """

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(dtype)
        self.seed = seed

    def make(self, shape: list[Any], dtype: dtypes.DType) -> Tensor:
        sides = (shape or [1])[-2:]
        mean_fan = math.prod(shape[:-2]) * sum(sides) / len(sides)
        limit = math.sqrt(3 / max(1, mean_fan))
        return random.uniform(shape, -limit, limit, dtype, self.seed)


class SmallRandomNormal(RandomNormal):
    """`RandomNormal`, with the narrower default of TensorFlow 2.

    >>> tf.random_normal_initializer().stddev
    0.05
    """

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None
    ) -> None:
        super().__init__(mean, stddev, seed)


class SmallRandomUniform(RandomUniform):
    """`RandomUniform`, with the narrower default of TensorFlow 2.

    >>> tf.random_uniform_initializer().minval
    -0.05
    """

    def __init__(
        self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None
    ) -> None:
        super().__init__(minval, maxval, seed)
