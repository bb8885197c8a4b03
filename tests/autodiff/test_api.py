import pytest

import scopes as tf


def test_weights_stops_and_unconnected_sources(session):
    x, other, whole = tf.constant(2.0), tf.constant([1.0, 1.0]), tf.constant(1)
    square = x * x
    y = square * x
    assert session.run(tf.gradients(y, x, grad_ys=10.0)) == [120]
    assert session.run(tf.gradients(y, x, stop_gradients=[square])) == [4]
    assert tf.gradients(y, [other, whole]) == [None, None]
    (zeros,) = tf.gradients(y, other, unconnected_gradients="zero")
    assert session.run(zeros).tolist() == [0, 0]


def test_a_missing_gradient_names_the_op(graph):
    x = tf.constant(1.0)
    with tf.gradient_override_map({"Neg": "Absent"}):
        y = tf.negative(x, "culprit")
    with pytest.raises(LookupError, match=r"culprit.*Absent"):
        tf.gradients(y, x)


def test_a_tape_answers_once_unless_persistent():
    x = tf.Variable(3.0)
    with tf.GradientTape() as once, tf.GradientTape(persistent=True) as often:
        y = x * x
    assert [once.gradient(y, x), often.gradient(y, x), often.gradient(y, {"x": x})] == [
        6,
        6,
        {"x": 6},
    ]
    with pytest.raises(RuntimeError, match="persistent=True"):
        once.gradient(y, x)


def test_what_a_tape_watches():
    trained, fixed, constant = (
        tf.Variable(1.0),
        tf.Variable(2.0, False),
        tf.constant(3.0),
    )
    with tf.GradientTape() as tape:
        y = trained * fixed * constant
        with tape.stop_recording():
            unseen = trained * trained
        y += unseen
    assert tape.gradient(y, [trained, fixed, constant]) == [6, None, None]


def test_a_tape_sees_the_value_that_was_read():
    v = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = v * v
    v.assign(100)
    assert tape.gradient(y, v) == 6


def test_effects_of_a_call_under_a_tape_happen_once():
    calls, v = tf.Variable(0), tf.Variable(3.0)

    @tf.function
    def square():
        calls.assign_add(1)
        return v * v

    with tf.GradientTape() as tape:
        y = square()
    assert (tape.gradient(y, v), calls) == (6, 1)
