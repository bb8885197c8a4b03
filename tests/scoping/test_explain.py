import json

import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import here, trace


def summary(aspect):
    return [(reason.scope, reason.contributed) for reason in aspect.reasons]


def test_devices_that_contributed_and_were_overridden(graph):
    with (
        tf.device("/replica:1"),
        tf.device(None),
        tf.device("/job:a"),
        tf.device("/cpu:0"),
    ):
        with tf.device("/gpu:1"):
            account, line = tf.explain(tf.no_op()).device, here(-1)
    assert account.value == "/job:a/device:GPU:1"
    assert summary(account) == [
        ("device('/gpu:1')", True),
        ("device('/cpu:0')", False),
        ("device('/job:a')", True),
        ("device(None)", True),
        ("device('/replica:1')", False),
    ]
    assert line in str(account.reasons[0])


def test_a_function_overrides_inner_names_and_is_not_asked_again(graph):
    calls = []

    def chooser(op):
        calls.append(op)
        return "/job:ps"

    with tf.device(chooser), tf.device("/gpu:1"):
        op = tf.no_op()
    account = tf.explain(op).device
    assert summary(account) == [("device('/gpu:1')", False), ("device(chooser)", True)]
    assert len(calls) == 1


def test_a_function_that_clears_the_device(graph):
    with tf.device(lambda op: ""), tf.device("/gpu:1"):
        account = tf.explain(tf.no_op()).device
    assert [reason.contributed for reason in account.reasons] == [False, True]


def test_colocation_names_and_control_inputs(graph):
    with tf.device("/cpu:1"):
        anchor = tf.constant(0, name="anchor")
    gate = tf.no_op("gate")
    with tf.name_scope("lost"), tf.name_scope("a/"), tf.name_scope("b"):
        with tf.device("/cpu:0"), tf.colocate_with(anchor):
            with tf.control_dependencies([anchor]), tf.control_dependencies([gate]):
                account = tf.explain(tf.identity(anchor, "x"))
    assert (account.name.value, account.colocation.value) == ("a/b/x", ("anchor",))
    assert [reason.contributed for reason in account.name.reasons] == [
        True,
        True,
        False,
    ]
    assert summary(account.device) == [
        ("colocate_with('anchor')", True),
        ("device('/cpu:0')", False),
    ]
    assert summary(account.control_inputs) == [
        ("control_dependencies(['gate'])", True),
        ("control_dependencies(['anchor'])", False),
    ]
    assert json.loads(json.dumps(account.as_dict()))["control_inputs"]["value"] == [
        "gate"
    ]


@pytest.mark.parametrize("is_eager", [True, False])
def test_a_lifted_variable(is_eager):
    made = []

    def layer():
        with tf.name_scope("dense"), tf.device("/cpu:0"), tf.init_scope():
            made[:] = made or [tf.Variable(1.0, name="w"), here(-1)]

    with tf.init_scope() if is_eager else tf.Graph().as_default():
        trace(layer)
    text = str(tf.explain(made[0]))
    assert f"{made[1]} lifted it out of __inference_layer" in text
    assert f"{made[1]} made the prefix 'dense/'" in text
    assert f"{made[1]} made it /device:CPU:0" in text


def test_lifting_overrides_control_dependencies(graph):
    made = []

    def body():
        with tf.control_dependencies([tf.no_op("gate")]), tf.init_scope():
            made.append(tf.no_op())

    trace(body)
    (reason,) = tf.explain(made[0]).control_inputs.reasons
    assert reason.effect.startswith("was overridden by init_scope()")


@pytest.mark.parametrize(
    ("soft", "told"), [(True, "soft placement"), (False, "cannot place")]
)
def test_a_session_adds_the_placement(graph, soft, told):
    with tf.device("/gpu:3"):
        x = tf.constant(0)
    with v1.Session(config=v1.ConfigProto(allow_soft_placement=soft)) as session:
        placement = tf.explain(x, session).placement
    assert told in placement.note
    assert placement.value == (
        "/job:localhost/replica:0/task:0/device:CPU:0" if soft else None
    )


def test_other_subjects(graph):
    with pytest.raises(TypeError, match="an op, a tensor or a variable"):
        tf.explain("x:0")
    op = tf.no_op()
    op._set_device("/job:late")
    assert "_set_device" in tf.explain(op).device.note
