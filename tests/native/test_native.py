"""Native kernels against the NumPy kernels, which are the reference."""

import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import scopes as tf
from runtime.native import chains, instructions, jit, loops
from runtime.native.builder import TYPES
from runtime.ops import find
from scopes.compat import v1
from scopes.core.apply import apply
from tests.helpers import output_of

EDGES = [0, 1, -1, 2, 7, -7, 100, 2**31 - 1, -(2**31)]
FLOAT_EDGES = [
    *EDGES,
    -0.0,
    0.5,
    2.5,
    -1.5,
    1e-40,
    88.5,
    -103,
    3e38,
    np.inf,
    -np.inf,
    np.nan,
]


@pytest.fixture
def both_ways(monkeypatch):
    """Runs a fetch with NumPy and natively. Returns both, and the native launches."""
    launches = []
    for owner, name in [
        (chains.Launch, "__call__"),
        (loops.ScalarLoop, "_run_natively"),
    ]:

        def counted(*args, original=getattr(owner, name)):  # noqa: B008
            launches.append(1)
            return original(*args)

        monkeypatch.setattr(owner, name, counted)

    def run(fetch, feeds):
        launches.clear()
        results = []
        for setting in ["0", "always"]:
            monkeypatch.setenv("SCOPES_NATIVE", setting)
            session = v1.Session()
            results.append([session.run(fetch, feed) for feed in feeds])
        return *results, len(launches)

    return run


def assert_same(want, got, rtol=2e-6, atol=1e-37):
    assert (np.asarray(got).dtype, np.shape(got)) == (
        np.asarray(want).dtype,
        np.shape(want),
    )
    np.testing.assert_allclose(got, want, rtol, atol)


def signatures():
    """Yields each native rule with each combination of dtypes that its op takes."""
    for name in instructions.RULES:
        op = find(name)
        count = 3 if name == "AddN" else len(op.signature.inputs)
        for types in itertools.product(TYPES, repeat=count):
            try:
                op.with_type_attrs(types, {})
            except TypeError:
                continue
            for attrs in [{"DstT": t} for t in TYPES] if name == "Cast" else [{}]:
                yield pytest.param(op, types, attrs, id=f"{name}{types}{attrs}")


def edge_grid(op, types):
    pools = [
        [True, False] if t.is_bool else FLOAT_EDGES if t.is_floating else EDGES
        for t in types
    ]
    rows = list(itertools.product(*(pool[:: len(pools) // 3 + 1] for pool in pools)))
    if op.name in ("FloorDiv", "FloorMod") and types[0].is_integer:
        rows = [row for row in rows if row[1]]
    if op.name == "Pow":  # NumPy takes a square root for 0.5, which is NaN at -inf
        rows = [row for row in rows if row != (-np.inf, 0.5)]
        rows = [row for row in rows if row[1] >= 0 or types[0].is_floating]
    return [
        np.array(column, t.numpy)
        for column, t in zip(zip(*rows, strict=True), types, strict=True)
    ]


@pytest.mark.parametrize(("op", "types", "attrs"), list(signatures()))
def test_each_rule_on_edge_values(graph, both_ways, op, types, attrs):
    columns = edge_grid(op, types)
    inputs = [v1.placeholder(t) for t in types]
    y = apply(op, inputs, attrs)
    chained = tf.where(v1.placeholder_with_default(True, []), y, y)
    want, got, launches = both_ways(chained, [dict(zip(inputs, columns, strict=True))])
    assert_same(want, got)
    if op.name != "BiasAdd":
        loop = v1.while_loop(
            lambda _: True,
            lambda _: apply(op, inputs, attrs),
            [v1.placeholder_with_default(tf.zeros([], y.dtype), None)],
            maximum_iterations=1,
        )
        feeds = [
            dict(zip(inputs, row, strict=True)) for row in zip(*columns, strict=True)
        ]
        want, got, turns = both_ways(loop, feeds)
        assert_same(want, got)
        launches += turns
    assert launches or (op.name == "Pow" and types[0].is_integer)


@pytest.mark.parametrize("name", ["exp", "log", "tanh"])
def test_approximations_are_within_4_ulp(graph, both_ways, name):
    bits = np.arange(0, 2**32, 2039, dtype=np.uint64).astype(np.uint32)
    values = bits.view(np.float32)[np.isfinite(bits.view(np.float32))]
    x = v1.placeholder(tf.float32, [None])
    _, (got,), launches = both_ways(-getattr(tf.math, name)(x), [{x: values}])
    with np.errstate(all="ignore"):
        exact = -getattr(np, name)(values.astype(np.float64))
        rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(got[~finite], rounded[~finite])
    assert (
        launches
        and max(abs(got[finite] - exact[finite]) / np.spacing(abs(rounded[finite])))
        <= 4
    )


STEPS = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: tf.maximum(a, 0.5) - b,
    lambda a, b: tf.where(a > 0, a, -b),
    lambda a, _: tf.tanh(a),
    lambda a, _: tf.transpose(tf.transpose(a) * 2),
    lambda a, _: tf.reduce_sum(a, -1, keepdims=True),
    lambda a, _: a[..., ::-1],
]


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.sampled_from([0, 1, 2, 3, 16, 37]), min_size=1, max_size=3),
    st.lists(
        st.tuples(st.sampled_from(STEPS), st.integers(0, 9), st.integers(0, 9)),
        max_size=9,
    ),
    st.sampled_from([np.float32, np.float64]),
    st.integers(0, 999),
)
def test_random_graphs(both_ways, shape, steps, dtype, seed):
    rng, feed = np.random.default_rng(seed), {}
    with tf.Graph().as_default():
        for _ in range(3):
            sizes = [n if rng.random() < 0.7 else 1 for n in shape][
                rng.integers(len(shape)) :
            ]
            feed[v1.placeholder(dtype, [None] * len(sizes))] = rng.uniform(-1, 1, sizes)
        values = list(feed)
        for step, i, j in steps:
            values.append(step(values[-1 - i % len(values)], values[j % len(values)]))
        (wanted,), (found,), _ = both_ways(values[-1:] + values[::3], [feed])
    for want, got in zip(wanted, found, strict=True):
        assert_same(want, got, 1e-4, 1e-4)


@pytest.mark.parametrize("shape", [(2000, 1001), (1, 2_000_003)])
def test_large_work_is_shared_among_threads(graph, both_ways, monkeypatch, shape):
    monkeypatch.setattr(chains.pool, "cpu_count", lambda: 3)
    x = v1.placeholder(tf.float32, [None, None])
    feed = {x: np.random.default_rng(0).random(shape)}
    for y in [x * x + 1, tf.reduce_sum(x * x + 1, 1)]:
        want, got, launches = both_ways(y, [feed])
        assert_same(want, got, 1e-5)
        assert launches == 1


def test_nested_loops_and_branches_are_one_native_call(graph, both_ways):
    def steps_to_one(n):
        def step(n, count):
            return tf.cond(
                tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1
            ), count + 1

        return tf.while_loop(lambda n, _: n > 1, step, (n, 0))[1]

    n = v1.placeholder(tf.int32, [])
    total = tf.while_loop(
        lambda i, _: i <= n, lambda i, s: (i + 1, s + steps_to_one(i)), (1, 0)
    )
    assert both_ways(total[1], [{n: 10}]) == ([67], [67], 1)


def test_a_fault_in_a_native_loop_is_reported(session, monkeypatch):
    monkeypatch.setenv("SCOPES_NATIVE", "always")
    loop = tf.while_loop(
        lambda i, _: i > -5,
        lambda i, _: (i - 1, tf.math.floordiv(9, i, "culprit")),
        (5, 0),
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"culprit.*by zero"):
        session.run(loop)


def test_a_wrong_shape_hint_cannot_mislead_a_kernel(graph, both_ways):
    x = v1.placeholder(tf.float32)
    y = tf.identity(x)
    y.set_shape([1000])
    want, got, _ = both_ways(y * y + 1, [{x: [1, 2]}])
    assert want[0].tolist() == got[0].tolist() == [2, 5]


def test_one_kernel_serves_every_batch_size(graph, both_ways):
    x = v1.placeholder(tf.float32, [None, 7])
    y = tf.sqrt(x * x + tf.ones([7])) - x
    both_ways(y, [{x: np.ones((2, 7))}])
    before = jit.compile_kernel.cache_info().misses
    both_ways(y, [{x: np.ones((n, 7))} for n in range(3, 60)])
    assert jit.compile_kernel.cache_info().misses == before


def test_heavy_libraries_wait_until_they_are_needed():
    program = """
import sys, scopes as tf
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    n = tf.compat.v1.placeholder(tf.int32, [])
    loop = tf.while_loop(lambda i: i < n, lambda i: [i + 1], [0])
    for turns in (10, 100_000):
        session.run(loop, {n: turns})
        print("llvmlite" in sys.modules, "google.protobuf" in sys.modules)
"""
    assert output_of(program, SCOPES_NATIVE="1").split() == [
        "False",
        "False",
        "True",
        "False",
    ]


def test_kernels_in_garbage_cycles_are_freed_safely():
    program = """
import gc
from runtime.native import builder, jit
for status in range(20):
    b = builder.Builder()
    b.do(f"ret i32 {status}")
    cycle = [jit.Kernel(b.text())]
    cycle.append(cycle)
    assert cycle[0].call(cycle[0].header(False, [], b""), None) == status
    del cycle
    gc.collect()
print(len(jit._retired))
"""
    assert output_of(program) == "1"
