"""TensorFlow 1's ways to create and to update variables."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from typing import Any

from runtime import dtypes
from runtime.ops import state as ops
from scopes.core import behavior, modes
from scopes.core.apply import apply
from scopes.core.graph import GraphKeys
from scopes.core.tensor import Tensor
from scopes.core.tensor_shape import TensorShape
from scopes.scoping.init_scope import init_scope
from scopes.scoping.name_scope import NameScope
from scopes.variables import initializers, variable

_STORE = ("__variable_store",)  # the collection of the names that get_variable has used


class _AnyVariable(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return (
            isinstance(instance, variable.Variable)
            if cls is Variable
            else super().__instancecheck__(instance)
        )


class Variable(variable.Variable, metaclass=_AnyVariable):
    """A `Variable` with TensorFlow 1's arguments. Any variable is an instance of it.

    >>> with tf.Graph().as_default():
    ...     v1.Variable(1.0, use_resource=False).dtype
    tf.float32_ref
    """

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Iterable[Any] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: Any = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
    ) -> None:
        if variable_def is not None or import_scope is not None:
            raise NotImplementedError(
                "scopes cannot make a Variable from a variable_def"
            )
        as_ref = not (
            behavior.resource_variables if use_resource is None else use_resource
        )
        self._create(initial_value, name, dtype, shape, validate_shape, as_ref)
        self._register(trainable, constraint, collections)


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Iterable[Any] | None = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
) -> Variable:
    """Creates a variable whose name ignores name scopes, and is used only once a graph.

    `initializer` is a value, or a callable of the shape. By default floats get
    `glorot_uniform_initializer`, and other dtypes zeros.

    >>> with tf.Graph().as_default(), tf.name_scope("ignored"):
    ...     v1.get_variable("w", [2, 3])
    <tf.Variable 'w:0' shape=(2, 3) dtype=float32>
    """
    if partitioner is not None or custom_getter is not None:
        raise NotImplementedError("scopes lacks partitioners and custom getters")
    initial = _initial_value(name, TensorShape(shape), dtype, initializer)
    with init_scope():
        used = (
            []
            if modes.executing_eagerly()
            else modes.get_default_graph().get_collection_ref(_STORE)
        )
    if name in used:
        raise ValueError(f"get_variable has already made a variable named {name!r}")
    with NameScope(None):
        made = Variable(
            initial,
            trainable,
            collections,
            validate_shape,
            name=name,
            dtype=dtype,
            constraint=constraint,
            use_resource=use_resource,
        )
    used.append(name)
    if regularizer is not None and made.owner is not None:
        with init_scope(), NameScope(f"{made.op.name}/Regularizer/"):
            if (loss := regularizer(made)) is not None:
                made.graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return made


def _initial_value(name: str, shape: TensorShape, dtype: Any, initializer: Any) -> Any:
    dtype = dtypes.base(dtype or dtypes.float32)
    if initializer is None:
        initializer = (
            initializers.GlorotUniform if dtype.is_floating else initializers.Zeros
        )
    if not callable(initializer):
        if shape:
            raise ValueError(
                f"variable {name!r} has an initial value, so give it no shape"
            )
        return initializer
    make = initializer() if isinstance(initializer, type) else initializer
    parameters = inspect.signature(make).parameters
    if not parameters:
        return make
    if not shape.is_fully_defined():
        raise ValueError(f"variable {name!r} needs a fully defined shape, not {shape}")
    extra = {"partition_info": None} if "partition_info" in parameters else {}
    return lambda: make(shape.as_list(), dtype=dtype, **extra)


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """Replaces a variable's value, and returns the updated variable.

    >>> int(v1.assign(tf.Variable(0), 5))
    5
    """
    if isinstance(ref, Tensor) and hasattr(ref, "assign"):  # a slice of a variable
        return ref.assign(value, name=name)
    attrs = {"validate_shape": validate_shape is not False}
    if isinstance(ref, Tensor):
        return apply(ops.ASSIGN.ref, (ref, value), attrs, name)
    if validate_shape is False and ref.is_ref:
        return ref.update(ops.ASSIGN, [value], attrs, name)
    return ref.assign(value, use_locking, name)


def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Adds to a variable, and returns the updated variable.

    >>> int(v1.assign_add(tf.Variable(1), 5))
    6
    """
    if isinstance(ref, Tensor):
        return apply(ops.ASSIGN_ADD.ref, (ref, value), None, name)
    return ref.assign_add(value, use_locking, name)


def assign_sub(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Subtracts from a variable, and returns the updated variable.

    >>> int(v1.assign_sub(tf.Variable(1), 5))
    -4
    """
    if isinstance(ref, Tensor):
        return apply(ops.ASSIGN_SUB.ref, (ref, value), None, name)
    return ref.assign_sub(value, use_locking, name)


def is_variable_initialized(variable: variable.Variable) -> Tensor:
    """Tells whether a variable has a value.

    >>> with tf.Graph().as_default(), v1.Session():
    ...     bool(v1.is_variable_initialized(tf.Variable(0)).eval())
    False
    """
    return variable.is_initialized()
