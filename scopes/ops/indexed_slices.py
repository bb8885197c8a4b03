"""`IndexedSlices`: some rows of a tensor, as the gradient of `gather` is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from runtime import shapes
from runtime.ir import Spec
from runtime.ops import indexing as ops
from runtime.ops.registry import listed_shape
from scopes.core import nest
from scopes.core.apply import apply, convert_to_tensor
from scopes.core.tensor import Operand, Tensor
from scopes.ops import array, math


class IndexedSlicesValue(NamedTuple):
    """What a Session gives for an `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any = None


class IndexedSlices(Operand, nest.Composite):
    """A tensor that is zero but for rows `indices`, to which `values` are added.

    Optimizers and clipping keep it sparse. Any other op makes it dense.

    >>> rows = tf.IndexedSlices([1, 2], [0, 0], [2])
    >>> tf.convert_to_tensor(rows).numpy()
    array([3, 0], dtype=int32)
    """

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices = map(convert_to_tensor, (values, indices))
        self.dense_shape = (
            None if dense_shape is None else convert_to_tensor(dense_shape)
        )
        self.dtype, self.owner = self.values.dtype, self.values.owner
        shape = self.values.spec.shape
        shape = shape and (None, *shape[1:])
        if self.dense_shape is not None:
            shape = shapes.merge(shape, listed_shape(self.dense_shape.spec))
        self.spec = Spec(self.values.spec.dtype, shape)

    name = property(lambda self: self.values.name)
    op = property(lambda self: self.values.op)
    graph = property(lambda self: self.values.graph)
    device = property(lambda self: self.values.device)

    def as_graph_element(self) -> Tensor:
        return self.values

    def as_tensor(self) -> Tensor:
        if self.dense_shape is None:
            raise ValueError(
                "an IndexedSlices without a dense_shape cannot be made dense"
            )
        rows = self.dense_shape[0]
        return apply(ops.UNSORTED_SEGMENT_SUM, (self.values, self.indices, rows))

    def with_values(self, values: Any) -> IndexedSlices:
        return IndexedSlices(values, self.indices, self.dense_shape)

    def components(self) -> list[Tensor]:
        parts = (self.values, self.indices, self.dense_shape)
        return [part for part in parts if part is not None]

    def rebuilt(self, components: Sequence[Any]) -> IndexedSlices:
        return IndexedSlices(*components)

    def fetched(self, values: Sequence[Any]) -> IndexedSlicesValue:
        return IndexedSlicesValue(*values)

    def __neg__(self) -> IndexedSlices:  # type: ignore[override]
        return self.with_values(-self.values)

    def __repr__(self) -> str:
        return f"IndexedSlices(indices={self.indices}, values={self.values})"


def values_of(x: Any) -> Tensor:
    """Returns the numbers that a tensor or an `IndexedSlices` stores."""
    return x.values if isinstance(x, IndexedSlices) else convert_to_tensor(x)


def map_values(function: Callable[[Tensor], Tensor], x: Any) -> Any:
    result = function(values_of(x))
    return x.with_values(result) if isinstance(x, IndexedSlices) else result


def total(terms: Sequence[Any]) -> Any:
    """Returns the sum of gradients, which is sparse if they all are."""
    if len(terms) == 1:
        return terms[0]
    if not all(isinstance(term, IndexedSlices) for term in terms):
        return math.add_n(terms)
    widest = max((term.indices.dtype for term in terms), key=lambda dtype: dtype.size)
    return IndexedSlices(
        array.concat([term.values for term in terms], 0),
        array.concat([math.cast(term.indices, widest) for term in terms], 0),
        terms[0].dense_shape,
    )
