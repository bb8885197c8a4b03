"""Draws the graph in the README: `python picture.py scopes.svg`."""

import sys

import scopes.compat.v1 as tf

tf.disable_v2_behavior()


def shrink():
    with tf.init_scope():
        rate = tf.constant(0.5, name="rate")
    return tf.multiply(hidden, rate, name="shrunk")


x = tf.placeholder(tf.float32, [None, 4], name="x")
training = tf.placeholder(tf.bool, [], name="training")
with tf.name_scope("encoder"), tf.device("/cpu:0"):
    ready = tf.no_op("ready")
    with tf.name_scope("layer"), tf.control_dependencies([ready]):
        hidden = tf.tanh(tf.square(x))
with tf.name_scope("head"), tf.device("/gpu:0"):
    tf.cond(training, shrink, lambda: -hidden)

tf.draw(tf.get_default_graph()).save(sys.argv[1])
print("wrote", sys.argv[1])
