"""The eager context: it runs each op at once."""

from __future__ import annotations

import functools
import operator
import random
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from runtime import device_spec, errors, sites
from runtime.cache import BoundedCache
from runtime.compiler.place import Placer
from runtime.devices import HOST, Device, cpu_devices
from runtime.dtypes import DType, resource
from runtime.executor import Environment, Plan, never_stop
from runtime.formats import protos
from runtime.ir import Attrs, Function
from runtime.ops import OpDef
from runtime.ops.registry import KERNEL_ERRORS, quiet
from runtime.store import Store
from scopes.core.operation import public_attr
from scopes.core.stacks import EMPTY, Stacks
from scopes.core.tensor import EagerHandle, EagerTensor

_dtype_of, _array_of = operator.attrgetter("dtype"), operator.attrgetter("array")


class EagerOp:
    """An op that runs eagerly, as device functions and gradient functions see it."""

    __slots__ = ("attrs", "definition", "device", "inputs", "name", "outputs", "type")

    def __init__(
        self,
        definition: OpDef,
        inputs: Sequence[Any],
        attrs: Attrs,
        outputs: Sequence[Any] = (),
        device: str = "",
    ) -> None:
        self.definition, self.attrs, self.device = definition, attrs, device
        self.inputs, self.outputs = inputs, outputs
        self.name = self.type = definition.name

    @property
    def node_def(self) -> Any:
        return protos.message("NodeDef")(
            name=self.name, op=self.type, device=self.device
        )

    def get_attr(self, name: str) -> Any:
        given = tuple(x.dtype for x in self.inputs)
        return public_attr(self.definition.with_type_attrs(given, self.attrs), name)


class EagerContext:
    building_function = False
    base_stacks = EMPTY

    def __init__(self) -> None:
        # Each seeded op has a stream, and eager code may make ops for ever.
        store = Store(max_streams=4096)
        self.environment = Environment(Placer(cpu_devices(1), soft=True), store)
        self.seed: int | None = None
        self.soft_was_set = False  # if not, soft placement is for eager mode alone
        self.op_seeds = random.Random()
        self._kernels: BoundedCache[tuple[Any, tuple[DType, ...]]] = BoundedCache(8192)
        self._plans: weakref.WeakKeyDictionary[Function, dict[Device, Plan]]
        self._plans = weakref.WeakKeyDictionary()

    def configure(self, **changes: Any) -> None:
        self.environment = self.environment._replace(**changes)
        self._kernels.clear()
        self._plans.clear()

    def device_for(
        self, op: OpDef, inputs: Sequence[Any], attrs: Attrs | None, stacks: Stacks
    ) -> Device:
        return self.locate(op, inputs, attrs, stacks)[0] if stacks.devices else HOST

    def locate(
        self, op: OpDef, inputs: Sequence[Any], attrs: Attrs | None, stacks: Stacks
    ) -> tuple[Device, Stacks]:
        def ask(function: Callable[[EagerOp], Any], device: str) -> Any:
            return function(EagerOp(op, inputs, op.complete(attrs), device=device))

        name = stacks.plain_device()
        if name is None:
            name, stacks = stacks.choose_device(ask)
        wanted = device_spec.parse(name)
        placer = self.environment.placer
        if device := placer.match(wanted, placer.devices):
            return device, stacks
        raise errors.InvalidArgumentError(
            None,
            None,
            f"cannot run {op.name} at {sites.describe(sites.user_site())}: no device "
            f"matches {wanted.to_string()}, as asked by "
            f"{stacks.account_for_device()}. {placer.advice(wanted)}",
        )

    def execute(
        self, op: OpDef, inputs: Sequence[Any], attrs: Attrs | None, device: Device
    ) -> Any:
        """Returns the output of an op that has just one, and otherwise a list."""
        key: tuple[Any, ...]
        arrays: tuple[Any, ...]
        if len(inputs) == 2:  # worth a case of its own, being so common
            x, y = inputs
            key, arrays = (op, device, x.dtype, y.dtype), (x.array, y.array)
        else:
            key, arrays = (
                (op, device, *map(_dtype_of, inputs)),
                (*map(_array_of, inputs),),
            )
        if attrs:
            key += tuple(attrs.items())
        try:
            kernel, types = self._kernels.get(key) or self._bind(
                key, op, inputs, attrs, device
            )
            result = quiet().run(kernel, *arrays)
        except KERNEL_ERRORS as error:
            given = [x.dtype for x in inputs]
            kind, cause = op.diagnose(error, given, arrays, op.complete(attrs))
            where = sites.describe(sites.user_site())
            raise kind(None, None, f"{op.name} at {where} failed: {cause}") from None
        if op.single:
            return EagerTensor(result, types[0], device)
        return [EagerTensor(result[i], dtype, device) for i, dtype in enumerate(types)]

    def _bind(
        self,
        key: Hashable,
        op: OpDef,
        inputs: Sequence[Any],
        attrs: Attrs | None,
        device: Device,
    ) -> tuple[Any, tuple[DType, ...]]:
        attrs = op.with_type_attrs(tuple(x.dtype for x in inputs), op.complete(attrs))
        if not op.has_kernel or op.ref_inputs:
            raise ValueError("this op works only in a graph")
        kernel = op.bind(device.xp, attrs, self.environment.store, op.name)
        if self.environment.log_placement:
            kernel = functools.partial(_announce, op, device, kernel)
        return self._kernels.add(key, (kernel, op.signature.output_dtypes(attrs)))

    def call(
        self, function: Function, inputs: Sequence[Any], device: Device
    ) -> list[EagerTensor]:
        plans = self._plans.get(function) or self._plans.setdefault(function, {})
        plan = plans.get(device) or plans.setdefault(
            device, Plan(function, self.environment, device, (function.name,))
        )
        arrays = plan.run(never_stop, [x.array for x in inputs])
        return [
            EagerHandle(array, spec, place)
            if spec.dtype is resource
            else EagerTensor(array, spec.dtype, place)
            for array, spec, place in zip(arrays, plan.specs, plan.devices, strict=True)
        ]


def _announce(
    op: OpDef, device: Device, kernel: Callable[..., Any], *arrays: Any
) -> Any:
    print(f"Executing op {op.name} in device {device.name}")
    return kernel(*arrays)


EAGER = EagerContext()
