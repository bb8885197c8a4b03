import pytest

import scopes as tf


def anchor(name, device=None):
    with tf.device(device):
        return tf.constant(0, name=name)


def test_groups_are_the_sorted_union_and_the_innermost_device_wins(graph):
    b, a, plain = anchor("b", "/cpu:1"), anchor("a", "/cpu:2"), anchor("plain")
    with tf.colocate_with(b), tf.colocate_with(a), tf.colocate_with(plain):
        op = tf.no_op()
    assert op.colocation_groups() == [b"loc:@a", b"loc:@b", b"loc:@plain"]
    assert op.device == "/device:CPU:2"


def test_groups_pass_through_an_anchor(graph):
    with tf.colocate_with(anchor("first")):
        second = tf.constant(0)
    with tf.colocate_with(second):
        assert tf.no_op().colocation_groups() == [b"loc:@first"]


def test_outer_devices_are_hidden_until_it_ends(graph):
    plain = anchor("plain")
    with tf.device("/job:a"):
        with tf.colocate_with(plain):
            assert tf.no_op().device == ""
        assert tf.no_op().device == "/job:a"


def test_ignore_existing(graph):
    a, b = anchor("a"), anchor("b")
    with tf.colocate_with(a):
        with graph.colocate_with(b, ignore_existing=True):
            assert tf.no_op().colocation_groups() == [b"loc:@b"]
        with tf.colocate_with(None, True):
            assert tf.no_op("free").colocation_groups() == [b"loc:@free"]
        with pytest.raises(ValueError, match="ignore_existing"), tf.colocate_with(None):
            pass


def test_an_eager_value_lends_its_device(three_cpus):
    with tf.device("CPU:2"):
        v = tf.Variable(1)
    with tf.colocate_with(v):
        assert tf.constant(0).device.endswith("CPU:2")


def test_an_anchor_of_another_graph_is_refused(graph):
    with tf.Graph().as_default():
        stranger = anchor("stranger")
    with pytest.raises(ValueError, match="stranger"), tf.colocate_with(stranger):
        pass
