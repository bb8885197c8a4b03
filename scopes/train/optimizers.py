"""Gradient descent and Adam."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from runtime.ops import state as ops
from scopes.core.tensor import Tensor
from scopes.ops import basic, math
from scopes.scoping.control_dependencies import control_dependencies
from scopes.train.optimizer import Optimizer
from scopes.variables.variable import Variable


class GradientDescentOptimizer(Optimizer):
    """Subtracts `learning_rate` times the gradient.

    >>> x = tf.Variable(4.0)
    >>> v1.train.GradientDescentOptimizer(0.25).minimize(lambda: x * x)
    >>> float(x)
    2.0
    """

    def __init__(
        self,
        learning_rate: Any,
        use_locking: bool = False,
        name: str = "GradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        self._rate_for = self._setting(self._learning_rate, "learning_rate")

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        attrs = {"use_locking": bool(self._use_locking)}
        return var.update(ops.GRADIENT_DESCENT, [self._rate_for(var), grad], attrs)


class AdamOptimizer(Optimizer):
    """Adam (Kingma and Ba, 2015), with `epsilon` added after the bias correction.

    >>> x = tf.Variable(4.0)
    >>> v1.train.AdamOptimizer(0.5).minimize(lambda: x * x)
    >>> round(float(x), 3)
    3.5
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = (
            learning_rate,
            beta1,
            beta2,
            epsilon,
        )

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._powers = [
            self._shared_variable("beta1_power", self._beta1, first),
            self._shared_variable("beta2_power", self._beta2, first),
        ]
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _prepare(self) -> None:
        self._settings = [
            self._setting(self._lr, "learning_rate"),
            self._setting(self._beta1, "beta1"),
            self._setting(self._beta2, "beta2"),
            self._setting(self._epsilon, "epsilon"),
        ]

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        moments = [self._zeros_slot(var, slot, self._name).handle for slot in "mv"]
        powers = [math.cast(power, var.dtype) for power in self._powers]
        operands = [*moments, *powers, *(each(var) for each in self._settings), grad]
        return var.update(ops.ADAM, operands, {"use_locking": bool(self._use_locking)})

    def _finish(self, update_ops: Sequence[Any], name_scope: str | None) -> Any:
        with control_dependencies(update_ops):
            decays = [
                power.assign(power * beta(power), read_value=False)
                for power, beta in zip(self._powers, self._settings[1:3], strict=True)
            ]
        return basic.group(update_ops, decays, name=name_scope)
