"""Every public op and its gradient against TensorFlow's, in every dtype that it takes."""

import inspect
import pickle
import re
import types

import numpy as np
import pytest

import scopes as tf
from docs.api import public_names
from tests.helpers import in_tensorflow
from tests.ops import reference, table

CASES = table.all_cases()
DIFFERENT = {
    # TensorFlow repeats the last value in a graph, as we do, but refuses to eagerly.
    "v1.constant([1.0, 2.0], shape=[3])": "float32",
    # It has no gradient for the value that fills, and we have.
    "v1.pad(x, [[1, 2]], constant_values=y)": "gradients",
    "x * 2": "bool",  # it takes 2 for True
    # Its CPU kernels lack this layout, unless oneDNN is on.
    "tf.nn.conv2d(x, w, [1, 1, 2, 1], 'SAME', 'NCHW')": "float32",
    "tf.nn.max_pool2d(x, 2, 2, 'SAME', 'NCHW')": "float32",
    # In float16 it gives NaN where a sample is the label.
    "tf.nn.sampled_softmax_loss(": "float16",
    "v1.nn.sampled_softmax_loss(": "float16",
    # It subtracts booleans here, though nowhere else.
    "v1.scatter_nd_sub(": "bool",
    # It has kernels for these only in graphs of old versions.
    "tf.raw_ops.TopK(": "float32",
    "tf.raw_ops.BatchNormWithGlobalNormalization(": "float32",
    "tf.raw_ops.ClipByValue(": "complex64 complex128",  # we order no complex numbers
}
WITHOUT_EAGER_RESULT = set(
    "get_static_value hessians no_op placeholder print set_seed".split()
)
TOLERANCES = {"float16": 2e-2, "float32": 3e-4, "complex64": 3e-4}


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    path = tmp_path_factory.mktemp("tensorflow") / "results"
    in_tensorflow("-m", "tests.ops.reference", path)
    return pickle.loads(path.read_bytes())


def difference(got, want, dtype):
    """Returns what is wrong with `got`, if anything."""
    if isinstance(got, str):
        return got
    kinds = [[(y.dtype, y.shape) for y in each] for each in (got, want)]
    if kinds[0] != kinds[1]:
        return f"gives {kinds[0]}, not {kinds[1]}"
    for a, b in zip(got, want, strict=True):
        if b.dtype.kind in "fc":
            tolerance = max(
                TOLERANCES.get(each, 1e-6) for each in (dtype, b.dtype.name)
            )
            scale = np.abs(b[np.isfinite(b)]).max(initial=1)
            is_same = np.allclose(a, b, tolerance, tolerance * scale, equal_nan=True)
        else:
            is_same = np.array_equal(a, b)
        if not is_same:
            return f"gives {a.ravel()[:9]}, not {b.ravel()[:9]}"
    return None


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda i: str(CASES[i]))
def test_results_and_gradients_are_tensorflows(index, theirs):
    wanted = {key: y for key, y in theirs[index].items() if not isinstance(y, str)}
    call = CASES[index].call
    excused = next(
        (key for start, key in DIFFERENT.items() if call.startswith(start)), ""
    )
    assert wanted or excused, theirs[index]
    ours = reference.results(tf, CASES[index])
    wrong = {
        key: difference(ours[key], want, "float32" if key == "gradients" else key)
        for key, want in wanted.items()
    }
    assert {
        key: why for key, why in wrong.items() if why and key not in excused.split()
    } == {}


class Recorder:
    def __init__(self, module, seen):
        self._module, self._seen = module, seen

    def __getattr__(self, name):
        value = getattr(self._module, name)
        if isinstance(value, types.ModuleType):
            return Recorder(value, self._seen)
        self._seen.append(value)
        return value


def test_no_public_op_is_left_out():
    seen = []
    for case in CASES:
        reference.outputs(Recorder(tf, seen), case, case.draw("float32"))
    is_op = re.compile(
        r"scopes\.(ops\.(?!raw)|higher_order|compat\.v1\.wide_adapters)"
    ).match
    public = {
        f for _, f in public_names() if inspect.isfunction(f) and is_op(f.__module__)
    }
    left = public - set(filter(inspect.isfunction, seen))
    assert {f.__name__ for f in left} == WITHOUT_EAGER_RESULT
