import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import here


@pytest.fixture(params=[True, False], ids=["resource", "ref"])
def make(request):
    return lambda *args, **kwargs: v1.Variable(
        *args, use_resource=request.param, **kwargs
    )


@pytest.mark.parametrize("size", [2, 100_000])
def test_a_read_is_a_snapshot(size):
    v = tf.Variable(tf.zeros([size]))
    before, view = v.read_value(), v[1:]
    v.assign_add(tf.ones([size]))
    v[1].assign(7.0)
    assert (before[1], view[0], v[0], v[1]) == (0, 0, 1, 7)


def test_a_large_variable_is_updated_in_place_when_no_one_reads_it():
    v = tf.Variable(tf.zeros([100_000]))
    address = v.handle.array.read().ctypes.data
    v.assign_add(tf.ones([100_000]))
    assert v.handle.array.read().ctypes.data == address


def test_a_step_gives_the_old_loss_and_the_new_global_step(session, make):
    w, step = make(3.0), make(0, trainable=False)
    loss = w * w
    train = v1.train.GradientDescentOptimizer(0.5).minimize(loss, step)
    session.run(v1.global_variables_initializer())
    assert session.run([train, loss, step, w]) == [None, 9, 1, 0]


def test_edges_order_reads_and_writes(session, make):
    v = make(1)
    before = v.read_value()
    with tf.control_dependencies([before]):
        write = v.assign_add(1)
    with tf.control_dependencies([write]):
        after, used = v.read_value(), v * 10
    session.run(v.initializer)
    assert session.run([after, used, before]) == [2, 20, 1]


def test_initializers_may_read_other_variables(session, make):
    chain = [make(1)]
    for _ in range(3):
        chain.append(make(chain[-1] * 2))
    chain.append(make(chain[-1].initialized_value() * 2))
    session.run(v1.variables_initializer(chain[::-1]))
    assert session.run(chain) == [1, 2, 4, 8, 16]


def test_an_uninitialized_variable(session, make):
    v = make(1, name="culprit")
    y = v + 1
    with pytest.raises(
        tf.errors.FailedPreconditionError, match=r"test_variable.py.*culprit"
    ):
        session.run(y)
    v.load(4)
    assert session.run(y) == 5


def test_sessions_do_not_share_values(graph, make):
    v, first, second = make(1), v1.Session(), v1.Session()
    first.run(v.initializer)
    second.run(v.assign(2))
    assert (first.run(v), second.run(v)) == (1, 2)


def test_a_failed_update_changes_nothing(session, make):
    v, delta = make([1.0, 2.0]), v1.placeholder(tf.float32)
    session.run(v.initializer)
    for update in [v.assign_add(delta), v.assign(delta), v[:1].assign(delta)]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(update, {delta: [1, 2, 3]})
    assert session.run(v).tolist() == [1, 2]


def test_a_misshapen_eager_assignment():
    v = tf.Variable([1, 2])
    with pytest.raises(ValueError, match=here(1)):
        v.assign([1])
    free = tf.Variable([1, 2], shape=tf.TensorShape(None))
    assert free.assign([[1]]).numpy().tolist() == [[1]]


def test_an_initial_value_is_lifted_out_of_a_loop(session, make):
    def body(i):
        return [i + make(tf.constant(2) * 2)]

    loop = v1.while_loop(lambda i: i < 10, body, [0])
    session.run(v1.global_variables_initializer())
    assert session.run(loop) == 12
    with pytest.raises(ValueError, match="loop variable"):
        v1.while_loop(lambda i: i < 10, lambda i: [i + make(i)], [0])


def test_v1_behaviour_chooses_the_op_type(graph):
    assert v1.Variable(0).op.type == "VarHandleOp"
    v1.disable_v2_behavior()
    v = v1.Variable(np.zeros(3))
    assert (v.op.type, v.initializer.type, v.shape[0].value) == (
        "VariableV2",
        "Assign",
        3,
    )
