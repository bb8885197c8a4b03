import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import here, in_threads

pytestmark = pytest.mark.usefixtures("session")


def test_making_a_variable_twice_names_the_first_place():
    first = v1.get_variable("w", [1]), here()
    with pytest.raises(ValueError, match="already exists") as caught:
        v1.get_variable("w", [1])
    assert first[1] in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": "absent"}, "does not exist"),
        ({"name": "w", "shape": [3]}, "shape"),
        ({"name": "w", "dtype": tf.int32}, "int32"),
    ],
)
def test_what_cannot_be_reused(arguments, cause):
    w = v1.get_variable("w", [2])
    with v1.variable_scope(v1.get_variable_scope(), reuse=True):
        with pytest.raises(ValueError, match=cause):
            v1.get_variable(**arguments)
        assert v1.get_variable("w") is w


def test_reuse_is_inherited_and_ends_with_its_scope():
    with v1.variable_scope("a") as scope:
        scope.reuse_variables()
        with v1.variable_scope("b", reuse=False) as inner:
            assert inner.reuse is True
    with v1.variable_scope("a") as again:
        assert not again.reuse


def test_a_shape_is_needed_and_the_name_stays_free():
    with pytest.raises(ValueError, match="shape"):
        v1.get_variable("w")
    assert v1.get_variable("w", []).name == "w:0"


def test_variables_leave_loops_and_control_dependencies(session):
    def body(x):
        with v1.variable_scope("a", reuse=v1.AUTO_REUSE):
            return x * v1.get_variable("w", [], initializer=tf.constant_initializer(2))

    with tf.control_dependencies([v1.placeholder(tf.float32)]):
        v1.get_variable("other", [])
    y = tf.while_loop(lambda _: True, body, [1.0], maximum_iterations=3)
    session.run(v1.global_variables_initializer())
    assert np.ravel(
        session.run([y, tf.gradients(y, v1.trainable_variables("a"))])
    ).tolist() == [8, 12]


def test_threads_that_ask_for_one_name_share_one_variable(graph, switching_often):
    def get():
        with graph.as_default(), v1.variable_scope("a", reuse=v1.AUTO_REUSE):
            return [v1.get_variable(f"w{i}", [2]) for i in range(20)]

    found = in_threads(*[get] * 8)
    assert len({id(v) for each in found for v in each}) == 20
    assert len(v1.global_variables()) == 20


def test_default_names_differ_between_threads(graph, switching_often):
    def build():
        with graph.as_default():
            return [v1.layers.dense(tf.ones([1, 1]), 1) for _ in range(10)]

    in_threads(*[build] * 8)
    assert len({v.name for v in v1.global_variables()}) == 160


def test_a_template_refuses_a_new_variable_on_a_later_call():
    names = iter("ab")
    template = v1.make_template("t", lambda: v1.get_variable(next(names), []))
    assert template().name == "t/a:0"
    with pytest.raises(ValueError, match="t/b"):
        template()


def test_creators_nest_and_see_get_variable():
    def suffix(text):
        return lambda create, **kw: create(**{**kw, "name": kw["name"] + text})

    with tf.variable_creator_scope(suffix("_outer")):
        with tf.variable_creator_scope(suffix("_inner")):
            made = [v1.get_variable("a", []), tf.Variable(0, name="b")]
    assert [v.name for v in made] == ["a_inner_outer:0", "b_inner_outer:0"]


def test_arg_scope_refuses_a_function_that_would_ignore_it():
    with pytest.raises(ValueError, match="add_arg_scope"):
        with v1.contrib.framework.arg_scope([lambda x: x], x=1):
            pass


def test_a_variable_has_the_shape_asked_for_though_its_initializer_does_not_say(graph):
    def vague(shape, dtype):
        return v1.placeholder(dtype)

    assert v1.get_variable("w", [2], initializer=vague).shape == [2]
    assert [tf.range(2.0).shape, tf.range(3, dtype=tf.float64).shape] == [[2], [3]]
