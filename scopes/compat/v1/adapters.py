"""The functions whose TensorFlow 1 arguments differ from TensorFlow 2's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from runtime import dtypes
from runtime.ops import math as math_ops
from scopes import control_flow
from scopes.autodiff.symbolic import differentiate
from scopes.core import apply as core
from scopes.core.arrays import to_array
from scopes.core.tensor import Operand, Tensor
from scopes.core.tensor_shape import as_shape
from scopes.ops import array, basic, convolution, indexing, linalg, nn, reduction
from scopes.scoping.name_scope import NameScope, OpScope


def _either(**spellings: Any) -> Any:
    """Returns the value of an argument that has a new and an old name."""
    given = [value for value in spellings.values() if value is not None]
    if len(given) > 1:
        raise ValueError(f"pass only one of {' and '.join(spellings)}")
    return given[0] if given else None


def name_scope(
    name: str | None,
    default_name: str | None = None,
    values: Iterable[Any] | None = None,
) -> NameScope:
    """Like `tf.name_scope`, but `None` clears the prefix, and `values` choose the graph.

    >>> with tf.name_scope("outer"), v1.name_scope(None) as prefix:
    ...     prefix
    ''
    """
    name = default_name if name is None else name
    return NameScope(name) if values is None else OpScope(name, values)


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """Like `tf.constant`, but repeats the last value to fill `shape`.

    >>> v1.constant([1, 2], shape=[3]).numpy()
    array([1, 2, 2], dtype=int32)
    """
    if shape is None:
        return basic.constant(value, dtype, name=name)
    given = to_array(value, dtype and dtypes.base(dtype))
    return core.from_array(
        basic.fit(given, as_shape(shape) or (), True, verify_shape), name
    )


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    """See `tf.convert_to_tensor`."""
    hint = _either(dtype_hint=dtype_hint, preferred_dtype=preferred_dtype)
    return core.convert_to_tensor(value, dtype, hint, name)


def shape(input: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """See `tf.shape`."""
    return basic.shape(input, out_type, name)


def size(input: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """See `tf.size`."""
    return basic.size(input, out_type, name)


def zeros_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """See `tf.zeros_like`."""
    return basic.zeros_like(tensor, dtype, name)


def ones_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """See `tf.ones_like`."""
    return basic.ones_like(tensor, dtype, name)


def expand_dims(
    input: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    """See `tf.expand_dims`."""
    return array.expand_dims(input, _either(axis=axis, dim=dim), name)


def squeeze(
    input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None
) -> Tensor:
    """See `tf.squeeze`."""
    return array.squeeze(input, _either(axis=axis, squeeze_dims=squeeze_dims), name)


def transpose(
    a: Any, perm: Any = None, name: str = "transpose", conjugate: bool = False
) -> Tensor:
    """See `tf.transpose`."""
    return array.transpose(a, perm, conjugate, name)


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: Any = 0,
) -> Tensor:
    """See `tf.pad`."""
    return array.pad(tensor, paddings, mode, constant_values, name)


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """See `tf.gather`."""
    return indexing.gather(params, indices, validate_indices, axis, batch_dims, name)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns `x / y`, rounded down for integers.

    >>> int(v1.div(7, 2)), float(v1.div(7.0, 2))
    (3, 3.5)
    """
    model = core.convert_to_tensor(
        y if isinstance(y, Operand) and not isinstance(x, Operand) else x
    )
    op = math_ops.FLOOR_DIV if model.dtype.is_integer else math_ops.REAL_DIV
    return core.apply(op, (x, y), None, name or "div")


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def adapted(
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis = _either(axis=axis, reduction_indices=reduction_indices)
        return reduce(
            input_tensor, axis, _either(keepdims=keepdims, keep_dims=keep_dims), name
        )

    return _named_after(reduce, adapted)


def _position(find: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def adapted(
        input: Any,
        axis: Any = None,
        name: str | None = None,
        dimension: Any = None,
        output_type: Any = dtypes.int64,
    ) -> Tensor:
        return find(input, _either(axis=axis, dimension=dimension), output_type, name)

    return _named_after(find, adapted)


def _normalizer(normalize: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def adapted(
        logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
    ) -> Tensor:
        return normalize(logits, _either(axis=axis, dim=dim), name)

    return _named_after(normalize, adapted)


def _pooling(pool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def adapted(
        value: Any = None,
        ksize: Any = None,
        strides: Any = None,
        padding: Any = None,
        data_format: str = "NHWC",
        name: str | None = None,
        input: Any = None,
    ) -> Tensor:
        return pool(
            _either(input=input, value=value),
            ksize,
            strides,
            padding,
            data_format,
            name,
        )

    return _named_after(pool, adapted)


def _named_after(model: Any, adapted: Any) -> Any:
    adapted.__name__ = adapted.__qualname__ = model.__name__
    adapted.__doc__ = f"`{model.__name__}`, with TensorFlow 1's arguments."
    return adapted


reduce_sum, reduce_mean = (
    _reduction(reduction.reduce_sum),
    _reduction(reduction.reduce_mean),
)
reduce_max, reduce_min = (
    _reduction(reduction.reduce_max),
    _reduction(reduction.reduce_min),
)
reduce_all, reduce_any = (
    _reduction(reduction.reduce_all),
    _reduction(reduction.reduce_any),
)
reduce_prod = _reduction(reduction.reduce_prod)
argmax, argmin = _position(reduction.argmax), _position(reduction.argmin)
softmax, log_softmax = _normalizer(nn.softmax), _normalizer(nn.log_softmax)
max_pool, avg_pool = _pooling(convolution.max_pool2d), _pooling(convolution.avg_pool2d)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """See `tf.norm`."""
    return linalg.norm(
        tensor, ord, axis, _either(keepdims=keepdims, keep_dims=keep_dims), name
    )


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """See `tf.nn.moments`."""
    return nn.moments(
        x, axes, shift, _either(keepdims=keepdims, keep_dims=keep_dims), name
    )


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """See `tf.nn.conv2d`."""
    kernel = _either(filters=filters, filter=filter)
    return convolution.conv2d(
        input, kernel, strides, padding, data_format, dilations, name
    )


def depth_to_space(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """See `tf.nn.depth_to_space`."""
    return convolution.depth_to_space(input, block_size, data_format, name)


def space_to_depth(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """See `tf.nn.space_to_depth`."""
    return convolution.space_to_depth(input, block_size, data_format, name)


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    """See `tf.nn.softmax_cross_entropy_with_logits`."""
    axis = _either(axis=axis, dim=dim)
    return nn.softmax_cross_entropy_with_logits(
        labels, logits, -1 if axis is None else axis, name
    )


def softmax_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    dim: Any = None,
    name: str | None = None,
    axis: Any = None,
) -> Tensor:
    """Like the `_v2` function, but no gradient flows to `labels`."""
    if isinstance(labels, Operand):
        labels = basic.stop_gradient(labels)
    return softmax_cross_entropy_with_logits_v2(labels, logits, axis, name, dim)


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = "none",
) -> list[Tensor | None]:
    """Like `tf.gradients`, and can colocate each gradient with the op that it is of."""
    return differentiate(
        ys,
        xs,
        grad_ys,
        name,
        stop_gradients,
        unconnected_gradients,
        colocate_gradients_with_ops,
    )


def _unwrapped(result: Any) -> Any:
    return result[0] if type(result) in (list, tuple) and len(result) == 1 else result


def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    """Like `tf.cond`, but unless `strict`, a list of one result gives that result.

    >>> v1.cond(tf.constant(True), lambda: [1], lambda: [2])
    1
    """
    result = control_flow.cond(
        pred,
        _either(true_fn=true_fn, fn1=fn1),
        _either(false_fn=false_fn, fn2=fn2),
        name,
    )
    return result if strict else _unwrapped(result)


def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Like `tf.while_loop`, but by default one loop variable gives one result.

    >>> int(v1.while_loop(lambda i: i < 3, lambda i: i + 1, [0]))
    3
    """
    result = control_flow.while_loop(
        cond,
        body,
        loop_vars,
        shape_invariants,
        parallel_iterations,
        back_prop,
        swap_memory,
        maximum_iterations,
        name,
    )
    return result if return_same_structure else _unwrapped(result)
